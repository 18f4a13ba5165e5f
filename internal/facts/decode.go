package facts

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"reflect"
	"time"
	"unique"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/social/rule"
)

// Facts arrive as PostgreSQL's binary form of arrays and rows. pgx would work out anew how to read each field of each
// row, which cost more than judging it. Here a Go type says so once: a struct takes a ROW, field by field.

// decoder sets a value from bytes that are not null. It panics if they do not fit, which is a mistake in a query.
type decoder func(encoded []byte, oid uint32, into reflect.Value)

// packed is a list that comes as one bytea, which PostgreSQL makes faster than a long array.
type packed interface{ unpack([]byte) }

func decoderOf(t reflect.Type) decoder {
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[packed]()):
		return func(encoded []byte, _ uint32, into reflect.Value) { into.Addr().Interface().(packed).unpack(encoded) }
	case t == reflect.TypeFor[rule.Instant]():
		return func(encoded []byte, _ uint32, into reflect.Value) { into.SetInt(int64(instantIn(encoded))) }
	case t == reflect.TypeFor[time.Time]():
		return func(encoded []byte, _ uint32, into reflect.Value) {
			*into.Addr().Interface().(*time.Time) = time.UnixMicro(int64(instantIn(encoded)))
		}
	}
	switch t.Kind() {
	case reflect.Bool:
		return func(encoded []byte, _ uint32, into reflect.Value) { into.SetBool(encoded[0] == 1) }
	case reflect.Int, reflect.Int64:
		return func(encoded []byte, _ uint32, into reflect.Value) { into.SetInt(integerIn(encoded)) }
	case reflect.Uint64:
		return func(encoded []byte, _ uint32, into reflect.Value) { into.SetUint(binary.BigEndian.Uint64(encoded)) }
	case reflect.String:
		if t != reflect.TypeFor[string]() { // an enum, whose copies would be a quarter of the objects that the collector visits
			return func(encoded []byte, _ uint32, into reflect.Value) {
				into.SetString(unique.Make(string(encoded)).Value())
			}
		}
		return func(encoded []byte, _ uint32, into reflect.Value) { into.SetString(string(encoded)) }
	case reflect.Pointer:
		decode := decoderOf(t.Elem())
		return func(encoded []byte, oid uint32, into reflect.Value) {
			into.Set(reflect.New(t.Elem()))
			decode(encoded, oid, into.Elem())
		}
	case reflect.Slice:
		return listDecoder(t)
	case reflect.Struct:
		return rowDecoder(t)
	}
	panic(fmt.Sprintf("a fact cannot hold a %s", t))
}

// rowDecoder reads the number of fields, and then each one's type and value.
func rowDecoder(t reflect.Type) decoder {
	var fields []decoder
	for field := range t.Fields() {
		fields = append(fields, decoderOf(field.Type))
	}
	return func(encoded []byte, _ uint32, into reflect.Value) {
		if count := integerIn(encoded[:4]); count != int64(len(fields)) {
			panic(fmt.Sprintf("a row of %d fields is no %s", count, t))
		}
		encoded = encoded[4:]
		for i, decode := range fields {
			encoded = decode.next(encoded[4:], binary.BigEndian.Uint32(encoded), into.Field(i))
		}
	}
}

// listDecoder reads JSON, or an array: its dimensions, a flag and its type, and then unless it is empty its length, first index and values.
func listDecoder(t reflect.Type) decoder {
	decode := decoderOf(t.Elem())
	return func(encoded []byte, oid uint32, into reflect.Value) {
		switch {
		case oid == pgtype.JSONBOID:
			if list := encoded[1:]; string(list) != "[]" { // after its version
				lo.Must0(json.Unmarshal(list, into.Addr().Interface()))
			}
		case integerIn(encoded[:4]) > 0:
			length, values := int(integerIn(encoded[12:16])), encoded[20:]
			into.Grow(length)
			into.SetLen(length)
			for i := range length {
				values = decode.next(values, binary.BigEndian.Uint32(encoded[8:]), into.Index(i))
			}
		}
	}
}

// next reads a length and a value, and returns what follows. A null leaves the zero value, except in an Instant.
func (decode decoder) next(encoded []byte, oid uint32, into reflect.Value) (rest []byte) {
	length := integerIn(encoded[:4])
	if length >= 0 {
		decode(encoded[4:4+length], oid, into)
	} else if into.Type() == reflect.TypeFor[rule.Instant]() {
		into.SetInt(int64(rule.Never))
	}
	return encoded[4+max(length, 0):]
}

// integerIn reads an integer or a bigint.
func integerIn(encoded []byte) int64 {
	if len(encoded) == 4 {
		return int64(int32(binary.BigEndian.Uint32(encoded)))
	}
	return int64(binary.BigEndian.Uint64(encoded))
}

// instantIn counts from the year 2000, as PostgreSQL does. Its infinities are our Always and Never.
func instantIn(encoded []byte) rule.Instant {
	const year2000 = 946_684_800e6
	at := rule.Instant(binary.BigEndian.Uint64(encoded))
	if at == rule.Always || at == rule.Never {
		return at
	}
	return at + year2000
}
