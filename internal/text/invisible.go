package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	zeroWidthSpace = '\u200b'
	nonJoiner      = '\u200c'
	joiner         = '\u200d'
	// blankGlyphs take up room and draw nothing: the empty Braille cell, the object
	// placeholder, two blank hieroglyphs and the null notehead.
	blankGlyphs = "\u2800\ufffc\U00013441\U00013442\U0001d159"
)

// isInvisible covers Unicode's default ignorable characters and the other format characters.
func isInvisible(r rune) bool {
	return r >= '\u00ad' && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func showsNothing(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || isInvisible(r) || strings.ContainsRune(blankGlyphs, r)
}

// IsBlank reports whether a text shows nothing.
func IsBlank(value string) bool { return Trim(value) == "" }

// Trim removes what shows nothing from both ends.
func Trim(value string) string { return strings.TrimFunc(value, showsNothing) }

// Pasted returns an identifier without what copying adds to it: spaces around it, invisible
// characters anywhere, full-width forms and typographic hyphens. Case and accents stay.
func Pasted(value string) string {
	return Trim(strings.Map(func(r rune) rune {
		switch {
		case isInvisible(r):
			return -1
		case r == '\u2010':
			return '-'
		}
		return r
	}, norm.NFKC.String(value)))
}

// without returns a text without the characters that drop reports.
func without(value string, drop func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if drop(r) {
			return -1
		}
		return r
	}, value)
}
