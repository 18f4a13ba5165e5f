package facts

import (
	"crypto/sha256"
	"encoding/binary"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"
)

// use says how long a kind of fact may be used.
type use int

const (
	// decisive facts decide what a viewer may see, so all of them in a view are from one snapshot.
	decisive use = iota
	// fresh facts, such as counts, need only be no older than the request. A change to one restarts no verdict.
	fresh
	// once facts are fresh ones that are seldom asked for twice. They are not remembered, so no trigger logs them.
	once
)

// key names a fact: its kind's index in kinds, and up to three numbers.
type key struct{ kind, id, other, third int64 }

func (k key) isDecisive() bool { return kinds[k.kind].use == decisive }

// wants holds keys to be loaded, each with its name if it has one.
type wants map[key]string

func (w wants) hasLarge() bool {
	for k := range w {
		if kinds[k.kind].isLarge {
			return true
		}
	}
	return false
}

// definition says how one kind of fact is loaded.
type definition struct {
	name string
	use  use
	// isLarge keeps a fact that can cost much out of the rounds that requests share.
	isLarge bool
	// query selects the fact of the key k as one value for its Go type, such as a ROW of its fields, or nothing.
	query string
	// split optionally moves other facts out of what was loaded, and returns the rest.
	split func(k key, loaded any, into map[key]any) any

	columns []column
	// statement loads this kind alone.
	statement string
	// decode reads the statement's result.
	decode func([]byte) []any
	bytes  func(fact any) int
}

var kinds []*definition

// kind is the index of a definition whose facts are of type V.
type kind[V any] int64

// define adds a kind. listBytes is the memory of a fact's slices, or nil if it has none.
func define[V any](d definition, listBytes func(*V) int) kind[V] {
	d.columns = lo.Filter(columns, func(c column, _ int) bool { return strings.Contains(d.query, "k."+c.name) })
	d.statement = "SELECT " + d.expression(1)
	decode := decoderOf(reflect.TypeFor[[]*V]())
	d.decode = func(encoded []byte) []any {
		var rows []*V
		decode(encoded, 0, reflect.ValueOf(&rows).Elem())
		return lo.ToAnySlice(rows)
	}
	size := int(reflect.TypeFor[V]().Size())
	d.bytes = func(fact any) int {
		if value := fact.(*V); value != nil && listBytes != nil {
			return size + listBytes(value)
		}
		return size
	}
	kinds = append(kinds, &d)
	return kind[V](len(kinds) - 1)
}

// queryFor is the kind's query for another id than its key's.
func (k kind[V]) queryFor(id string) string { return strings.ReplaceAll(kinds[k].query, "k.id", id) }

func (k kind[V]) key(id, other int64) key { return key{kind: int64(k), id: id, other: other} }

// of is nil for a fact that has no row, or is not loaded yet. Facts are shared, so nobody may change one.
func (k kind[V]) of(v *View, id int64) *V { return k.under(v, k.key(id, 0), "") }

func (k kind[V]) ofPair(v *View, id, other int64) *V { return k.under(v, k.key(id, other), "") }

// named looks up a text by its digest, so that the change log holds no subject or handle.
func (k kind[V]) named(v *View, id int64, name string) *V {
	// PostgreSQL would refuse such a text, and with it the round of every other request.
	if !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return nil
	}
	digest := sha256.Sum256([]byte(name))
	return k.under(v, key{int64(k), id, int64(binary.BigEndian.Uint64(digest[:])), int64(binary.BigEndian.Uint64(digest[8:]))}, name)
}

func (k kind[V]) under(v *View, key key, name string) *V {
	fact, _ := v.lookUp(key, name).(*V)
	return fact
}
