package statement

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const formulaStarts = "=+-@\t\r＝＋－＠"

// escape puts an apostrophe before text that a spreadsheet would run as a formula.
func escape(text string) string {
	if needsEscape(text) {
		return "'" + text
	}
	return text
}

func unescape(cell string) string {
	if text, escaped := strings.CutPrefix(cell, "'"); escaped && needsEscape(text) {
		return text
	}
	return cell
}

// needsEscape ignores leading apostrophes, so that text which only looks escaped gets one more and survives a round trip.
// An id that really is 4.2E+27 gets one too, or an import would take it for a number that a spreadsheet has rounded or respelled.
func needsEscape(text string) bool {
	text = strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '\'' || unicode.IsSpace(r) && r != '\t' && r != '\r'
	})
	first, _ := utf8.DecodeRuneInString(text)
	trimmed := strings.TrimSpace(text)
	return text != "" && strings.ContainsRune(formulaStarts, first) || isScientific(trimmed) || spellID(trimmed) != trimmed
}
