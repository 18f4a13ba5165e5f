package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/text/unicode/norm"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/text"
)

// word is one searchable unit of a text.
type word struct {
	folded string
	at     social.Range
}

// gap stands between two characters of an unspaced script that something
// separates, so that 热。力学 is not found as 热力学.
const gap = "|"

// words splits a text for the index and for queries alike, which leaves the
// engine nothing to analyse and so needs no plugin. Letters and digits form runs.
// In scripts without spaces each character is a word, and is found by phrase.
// An emoji is a word. All else separates.
func words(source string) (found []word) {
	var inRun, afterUnspaced bool
	state, offset := -1, 0
	for source != "" {
		var character string
		character, source, _, state = uniseg.FirstGraphemeClusterInString(source, state)
		at := social.Range{Start: offset, End: offset + social.UTF16Length(character)}
		offset = at.End
		folded := fold(character)
		// A symbol is told before it is folded, since ™ folds into letters.
		written, _ := utf8.DecodeRuneInString(character)
		first, _ := utf8.DecodeRuneInString(folded)
		symbol := unicode.Is(unicode.So, written) && folded != ""
		alphanumeric := !symbol && (unicode.IsLetter(first) || unicode.IsDigit(first))
		unspaced := alphanumeric && social.IsUnspaced(first)
		switch {
		case !alphanumeric && !symbol:
			inRun = false
			continue
		case inRun && alphanumeric && !unspaced:
			last := &found[len(found)-1]
			last.folded, last.at.End = last.folded+folded, at.End
			continue
		case unspaced && afterUnspaced && found[len(found)-1].at.End < at.Start:
			found = append(found, word{folded: gap})
		}
		found = append(found, word{folded, at})
		inRun, afterUnspaced = alphanumeric && !unspaced, unspaced
	}
	return found
}

// Decomposition does not take these apart.
var plainLetters = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ı", "i", "æ", "ae", "œ", "oe")

// fold drops a character's case, width and accents. Marks stay in scripts where they make another letter.
func fold(character string) string {
	if len(character) == 1 {
		return strings.ToLower(character)
	}
	folded := text.Fold(character)
	first, _ := utf8.DecodeRuneInString(folded)
	accented := unicode.In(first, unicode.Latin, unicode.Greek)
	if accented {
		folded = plainLetters.Replace(norm.NFD.String(folded))
	}
	return strings.Map(func(r rune) rune {
		if accented && unicode.IsMark(r) || unicode.Is(unicode.Variation_Selector, r) || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, folded)
}

// spaced is a text as the engine takes it: its words, with a space between them.
func spaced(source string) string { return joined(words(source)) }

func joined(phrase []word) string {
	return strings.Join(each.To(phrase, func(w word) string { return w.folded }), " ")
}
