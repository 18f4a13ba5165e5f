// Package graph holds gqlgen's output, and the schema's scalars. It also writes the plain fields of posts and people.
package graph

import (
	"errors"
	"io"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/99designs/gqlgen/graphql"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/social"
)

const dateTimeLayout = "2006-01-02T15:04:05.000Z"

// MarshalDateTime always writes UTC and milliseconds, so an instant reads the same from every store.
func MarshalDateTime(t time.Time) graphql.Marshaler {
	return graphql.MarshalString(t.UTC().Format(dateTimeLayout))
}

func UnmarshalDateTime(value any) (time.Time, error) {
	text, _ := value.(string)
	// RFC 3339 allows a lower-case t and z, and the parser does not.
	t, err := time.Parse(time.RFC3339Nano, strings.ToUpper(text))
	if err != nil {
		return t, errors.New("a DateTime is a string with an offset, such as 2026-05-01T08:30:00Z")
	}
	return t, nil
}

func MarshalDate(date billing.Date) graphql.Marshaler {
	return graphql.MarshalString(date.Format(time.DateOnly))
}

func UnmarshalDate(value any) (billing.Date, error) {
	text, _ := value.(string)
	t, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return billing.Date{}, errors.New("a Date is a string such as 2026-05-01")
	}
	return billing.Date{Time: t}, nil
}

func MarshalDecimal(number billing.Decimal) graphql.Marshaler {
	return graphql.MarshalString(string(number))
}

// UnmarshalDecimal takes any string, so that a bad amount fails its own bill and not the
// batch. It takes no JSON number, which the client has probably held in a float.
func UnmarshalDecimal(value any) (billing.Decimal, error) {
	text, ok := value.(string)
	if !ok {
		return "", errors.New(`a Decimal is a string, such as "-12.50"`)
	}
	return billing.Decimal(text), nil
}

func MarshalAttributes(spelling string) graphql.Marshaler {
	return graphql.WriterFunc(func(w io.Writer) { _, _ = io.WriteString(w, spelling) })
}

func UnmarshalAttributes(value any) (string, error) {
	return social.SpellAttributes(withEmptyLists(value))
}

// withEmptyLists mends a literal [], which the parser gives as a nil slice, and which would be spelt null.
func withEmptyLists(value any) any {
	switch value := value.(type) {
	case []any:
		return lo.Map(value, func(item any, _ int) any { return withEmptyLists(item) })
	case map[string]any:
		return lo.MapValues(value, func(item any, _ string) any { return withEmptyLists(item) })
	default:
		return value
	}
}
