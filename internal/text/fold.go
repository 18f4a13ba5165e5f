package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// variants are written in place of each other, though Unicode does not decompose them.
var variants = map[rune]string{
	'ø': "o", 'ł': "l", 'đ': "d", 'ħ': "h", 'ı': "i", 'æ': "ae", 'œ': "oe",
	'\u0640': "",                 // the tatweel, which only stretches an Arabic word
	'\u0671': "\u0627",           // alef wasla
	'\u06a9': "\u0643",           // the Persian kaf
	'\u06cc': "\u064a",           // the Persian yeh
	'\u0649': "\u064a",           // the dotless yeh
	'\u05f3': "'", '\u05f4': `"`, // geresh and gershayim
	'\u2019': "'", '\u02bc': "'", // apostrophes
	'\u2010': "-", '\u05be': "-", // hyphen and maqaf
	'\u301c': "~", // the wave dash, which some keyboards type as a full-width tilde
}

// looseLetters are often written without their mark: Cyrillic ё, ѐ and ѝ, and alef with a hamza or a madda.
const looseLetters = "ёѐѝ\u0622\u0623\u0625"

const (
	blackFlag = '\U0001f3f4'
	keycap    = '\u20e3'
)

// Fold returns the form in which texts are compared. It ignores case, width, accents, the vowel
// marks of Arabic and Hebrew, and invisible characters. Marks that make another letter stay.
//
// Folded text is stored. A change here needs a new Shape for the projections that hold it, and a
// migration that fills bills_to_refold and folds muted_words and screened_terms again.
func Fold(value string) string {
	if !strings.ContainsFunc(value, needsTables) {
		return strings.ToLower(value)
	}
	var folded strings.Builder
	folded.Grow(len(value))
	var base rune
	for _, r := range cases.Fold().String(norm.NFKD.String(value)) {
		switch plain, isVariant := variants[r]; {
		case !needsTables(r):
			folded.WriteRune(r)
			base = r
		case isVariant:
			if folded.WriteString(plain); plain != "" {
				base, _ = utf8.DecodeLastRuneInString(plain)
			}
		case isInvisible(r):
			// Tag characters after a black flag say which region's flag it is.
			if base == blackFlag && '\U000e0020' <= r && r <= '\U000e007f' {
				folded.WriteRune(r)
			}
		case unicode.IsMark(r):
			if !isAccent(base, r) {
				folded.WriteRune(r)
			}
		default:
			base = plainForm(r)
			folded.WriteRune(base)
		}
	}
	return norm.NFC.String(folded.String())
}

// needsTables is false for ASCII and the common Chinese characters, which have no other form.
func needsTables(r rune) bool { return r >= utf8.RuneSelf && (r < '\u4e00' || r > '\u9fff') }

// isAccent reports whether a mark leaves its base the same letter.
func isAccent(base, mark rune) bool {
	switch {
	case mark == '\u3099', mark == '\u309a', mark == keycap: // the first two voice a kana
		return false
	case !unicode.In(mark, unicode.Inherited, unicode.Arabic, unicode.Hebrew, unicode.Syriac):
		return false // a script's own mark, such as an Indic or Thai vowel
	case unicode.In(base, unicode.Latin, unicode.Greek):
		return true
	}
	// Elsewhere, Unicode has one character for a pair that is a letter of its own, such as й.
	pair := norm.NFC.String(string([]rune{base, mark}))
	return utf8.RuneCountInString(pair) > 1 || strings.Contains(looseLetters, pair)
}

// plainForm gives any script's digit as an ASCII one.
func plainForm(r rune) rune {
	switch {
	case unicode.IsDigit(r):
		// Each script's digits are ten code points in a row, from zero.
		first := r
		for unicode.IsDigit(first - 1) {
			first--
		}
		return '0' + (r-first)%10
	case unicode.Is(unicode.Cherokee, r):
		// cases.Fold swaps the two cases of Cherokee, so they would never compare equal.
		return unicode.ToUpper(r)
	}
	return r
}
