package sites

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/text"
)

const maxKey = 500

// key is one of the old site's, written as a string or as a whole number.
type key string

func (k *key) UnmarshalJSON(value []byte) error {
	var written string
	if len(bytes.Trim(value, "-0123456789")) == 0 {
		written = string(value)
	} else if err := json.Unmarshal(value, &written); err != nil {
		return fmt.Errorf("a key is a string or a whole number, and not %s", text.Start(string(value), 40))
	}
	*k = key(written)
	return text.Check("a key", written, maxKey)
}

// moment is a time in the past, with its offset. Its zero value is one that was left out.
type moment time.Time

func (m *moment) UnmarshalText(written []byte) error {
	spelt := strings.ToUpper(strings.Replace(string(written), " ", "T", 1))
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05.999999999Z07", "2006-01-02T15:04:05.999999999Z0700"} {
		if t, err := time.Parse(layout, spelt); err == nil {
			if *m = moment(t); t.Unix() <= 0 || t.After(time.Now()) {
				return fmt.Errorf("the time %s is not after the start of 1970 and before now", written)
			}
			return nil
		}
	}
	return fmt.Errorf("%q is not a time with its offset, such as 2019-03-02T10:00:00Z", text.Start(string(written), 40))
}

func (m moment) isGiven() bool { return !time.Time(m).IsZero() }

func (m moment) orNow() time.Time { return lo.Ternary(m.isGiven(), time.Time(m), time.Now()) }

// oneOf reads a word in any case. What is left out is empty.
func oneOf[T ~string](field string, written *string, known ...T) (T, error) {
	if written == nil {
		return "", nil
	}
	if word := T(strings.ToUpper(*written)); slices.Contains(known, word) {
		return word, nil
	}
	return "", fmt.Errorf("%s is one of %v, and not %q", field, known, text.Start(*written, 40))
}

func attributesOf(value any) (*string, error) {
	if value == nil {
		return nil, nil
	}
	spelling, err := social.SpellAttributes(value)
	return &spelling, err
}

// decode refuses a field that it does not know, since that could be the one which kept a post private.
func decode(line []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:]
		wanted := map[reflect.Kind]string{reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.Slice: "a list"}[mismatch.Type.Kind()]
		if mismatch.Type.Kind() == reflect.Struct && mismatch.Type != reflect.TypeFor[moment]() {
			wanted = "a list of objects"
		}
		return fmt.Errorf("%s is %s, and cannot be a JSON %s", lo.CamelCase(field), cmp.Or(wanted, "a string"), mismatch.Value)
	}
	if err != nil {
		return errors.New(text.Start(strings.TrimPrefix(err.Error(), "json: "), 200))
	}
	return nil
}
