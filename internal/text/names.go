package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"

	"github.com/refract/refract/internal/fault"
)

// CheckName is Check for a single line that is not blank, and cannot change the direction of the text around it.
func CheckName(field, value string, limit int) error {
	switch {
	case IsBlank(value):
		return fault.BadInput(field, "%s is empty", field)
	case strings.ContainsFunc(value, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }):
		return fault.BadInput(field, "%s holds a line break or another control character", field)
	case ShownName(value) != value:
		return fault.BadInput(field, "%s holds an invisible character that changes the direction of text", field)
	}
	return Check(field, value, limit)
}

// ShownName removes what would reorder the text around a name. It is for stored
// names that CheckName has not seen, and returns any other unchanged.
func ShownName(name string) string {
	if !strings.ContainsFunc(name, affectsDirection) {
		return name
	}
	rightToLeft := strings.ContainsFunc(name, func(r rune) bool { return unicode.IsLetter(r) && isRightToLeft(r) })
	return without(name, func(r rune) bool {
		switch r {
		case '\u200e':
			return false
		case '\u200f', '\u061c':
			// These marks act as a right-to-left letter does, so they add nothing to a name that has one.
			return !rightToLeft
		}
		return affectsDirection(r)
	})
}

// affectsDirection includes the paragraph separator, which ends any isolation that a client puts around a name.
func affectsDirection(r rune) bool {
	return r >= '\u061c' && unicode.In(r, unicode.Bidi_Control, unicode.Zp)
}

func isRightToLeft(r rune) bool {
	properties, _ := bidi.LookupRune(r)
	return properties.Class() == bidi.R || properties.Class() == bidi.AL
}
