package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxTag = 100
	// tagSigns count as letters: the geresh, the ditto mark, and the spacing forms of kana voicing.
	tagSigns = "\u05f3〃゛゜"
	// innerSigns occur inside the words of some script, and are punctuation at a word's end.
	innerSigns = "\u00b7\u2027" + // middle dot, hyphenation point
		"\u055a\u055b\u055c\u055e\u058a" + // Armenian apostrophe, emphasis, exclamation, question and hyphen
		"\u05be\u05f4" + // Hebrew maqaf and gershayim
		"\u0f0b\u0f0c" + // Tibetan tshegs
		"〜～・･゠" // Japanese wave dashes, middle dots and double hyphen
)

// Tag is a hashtag, without its #.
type Tag struct {
	// Shown is in lower case, and keeps its accents. After a # it reads as the same Tag.
	Shown string
	// Folded is what tags are compared by.
	Folded string
}

// ReadTag reads the tag that follows a #, and returns its length in bytes. That is 0 if there
// is none, as in #1 or in the keycap emoji, which is a # followed by marks.
func ReadTag(after string) (tag Tag, length int) {
	length = tagLength(after)
	shown := without(keptSigns.Replace(after[:length]), func(r rune) bool { return isInvisible(r) && r != joiner && r != nonJoiner })
	// A small letter may compose where its capital does not, so it is normalized twice.
	shown = norm.NFKC.String(strings.ToLower(norm.NFKC.String(shown)))
	if first, _ := utf8.DecodeRuneInString(shown); unicode.IsMark(first) || utf8.RuneCountInString(shown) > maxTag {
		return Tag{}, 0
	}
	// ½ has been normalized into a slash, which would end the tag.
	for end := tagLength(shown); end < len(shown); end = tagLength(shown) {
		_, width := utf8.DecodeRuneInString(shown[end:])
		shown = shown[:end] + "_" + shown[end+width:]
	}
	if suffix := nameSuffix([]byte(shown), after[length:]); suffix != "" {
		shown, length = shown+foldSuffix(suffix), length+len(suffix)
	}
	if tag = (Tag{shown, Fold(shown)}); !strings.ContainsFunc(tag.Folded, unicode.IsLetter) {
		return Tag{}, 0
	}
	return tag, length
}

// keptSigns respells the signs that normalizing would turn into a tilde or a space.
var keptSigns = strings.NewReplacer("～", "〜", "゛", "\u3099", "゜", "\u309a")

// tagLength takes the identifier characters of UAX #31, and the signs between two of them.
func tagLength(value string) (length int) {
	var last rune
	for i, r := range value {
		end := i + utf8.RuneLen(r)
		switch {
		case unicode.IsMark(r) && i > length: // a mark on a sign
		case unicode.IsMark(r):
			length = end
		case unicode.In(r, unicode.L, unicode.N, unicode.Pc) && !isInvisible(r), strings.ContainsRune(tagSigns, r):
			length, last = end, r
		case length == 0:
			return 0
		case isTransparent(r), strings.ContainsRune(innerSigns, r):
		case r != utf8.RuneError && isInnerQuote(last, r, value[end:]):
		default:
			return length
		}
	}
	return length
}

// isInnerQuote is true for Ukrainian м’ята, and for the quotes that Hebrew is typed with in place of geresh and gershayim.
func isInnerQuote(last, quote rune, after string) bool {
	next, _ := utf8.DecodeRuneInString(after)
	between := func(script *unicode.RangeTable) bool { return unicode.Is(script, last) && unicode.Is(script, next) }
	apostrophe := quote == '\'' || quote == '’'
	return apostrophe && between(unicode.Cyrillic) || (apostrophe || quote == '"') && between(unicode.Hebrew)
}
