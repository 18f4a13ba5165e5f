package text

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/rivo/uniseg"
)

// Word is one searchable unit of a text.
type Word struct {
	// Folded is not empty, and holds no space.
	Folded string
	// Start and End are in UTF-16 code units, half-open.
	Start, End int
}

// gap is inserted between two characters of an unspaced script that something
// separates, so that 热。力学 is not found as 热力学. It has no position.
var gap = Word{Folded: "|"}

// Words splits a text for an index and for queries alike. Letters and digits form runs. In scripts
// without spaces each character is a word, to be found by phrase. An emoji is a word. Anything else is a separator.
func Words(value string) []Word {
	const usualWordBytes = 4
	s := splitter{words: make([]Word, 0, len(value)/usualWordBytes)}
	for value != "" {
		read := plainLetters(value)
		if read != "" {
			s.extendRun(strings.ToLower(read), s.advance(read))
		} else {
			read = firstCharacter(value)
			s.read(read)
		}
		value = value[len(read):]
		if suffix := nameSuffix(s.run, value); suffix != "" {
			value = value[len(suffix):]
			s.extendRun(foldSuffix(suffix), s.advance(suffix))
			s.endRun()
		}
	}
	s.endRun()
	return s.words
}

// plainLetters returns the ASCII letters and digits that a text starts with, but for one that an accent may follow.
func plainLetters(value string) string {
	end := strings.IndexFunc(value, func(r rune) bool { return r >= utf8.RuneSelf || !isSpacedLetter(r) })
	switch {
	case end < 0:
		return value
	case end > 0 && value[end] >= utf8.RuneSelf:
		end--
	}
	return value[:end]
}

// firstCharacter returns what a reader sees as one, by the grapheme rules of UAX #29.
func firstCharacter(value string) string {
	if len(value) == 1 || value[0] < utf8.RuneSelf && value[1] < utf8.RuneSelf {
		return value[:1]
	}
	character, _, _, _ := uniseg.FirstGraphemeClusterInString(value, -1)
	return character
}

type splitter struct {
	words []Word
	// offset is how much has been read, in UTF-16 code units.
	offset int
	// run holds the folded letters and digits of the word that is being read, and runAt its position.
	run   []byte
	runAt Word
	// afterUnspaced says that the last word is of an unspaced script, and separated that something visible followed it.
	afterUnspaced, separated bool
}

func (s *splitter) read(character string) {
	at, folded := s.advance(character), Fold(character)
	written, _ := utf8.DecodeRuneInString(character)
	first, _ := utf8.DecodeRuneInString(folded)
	// A ligature may fold into several words, and the search engine splits at spaces.
	at.Folded = without(folded, unicode.IsSpace)
	switch {
	case folded == "":
		if isInvisible(written) && !isTransparent(written) {
			s.endRun()
		}
	case isSymbol(written): // asked before folding, since ™ folds into letters
		s.endRun()
		s.words, s.afterUnspaced = append(s.words, at), false
	case isSpacedLetter(first):
		s.extendRun(at.Folded, at)
	case isUnspaced(first) && !unicode.IsPunct(first):
		if s.endRun(); s.afterUnspaced && s.separated {
			s.words = append(s.words, gap)
		}
		s.words, s.afterUnspaced, s.separated = append(s.words, at), true, false
	default:
		s.endRun()
		s.separated = true
	}
}

func (s *splitter) advance(read string) Word {
	start := s.offset
	s.offset += UTF16Length(read)
	return Word{Start: start, End: s.offset}
}

func (s *splitter) extendRun(folded string, at Word) {
	if len(s.run) == 0 {
		s.runAt = at
	}
	s.run, s.runAt.End = append(s.run, folded...), at.End
}

func (s *splitter) endRun() {
	if len(s.run) > 0 {
		s.runAt.Folded = string(s.run)
		s.words, s.run, s.afterUnspaced = append(s.words, s.runAt), s.run[:0], false
	}
}

var suffixPattern = regexp.MustCompile(`^(?:[#＃♯]|[+＋]{2})`)

// nameSuffix returns the signs at the start of rest that make a name of a single letter, as in C#, F♯ and C++.
// A digit may follow them, as in C++17, but not a letter, as in page/a#top.
func nameSuffix(word []byte, rest string) string {
	if len(word) != 1 || !unicode.IsLetter(rune(word[0])) {
		return ""
	}
	suffix := suffixPattern.FindString(rest)
	if next, _ := utf8.DecodeRuneInString(rest[len(suffix):]); isSpacedLetter(next) && !unicode.IsDigit(next) {
		return ""
	}
	return suffix
}

func foldSuffix(suffix string) string { return strings.ReplaceAll(Fold(suffix), "♯", "#") }

// isSymbol includes the emoji that are newer than Go's tables.
func isSymbol(r rune) bool {
	return r >= utf8.RuneSelf && !showsNothing(r) && (unicode.Is(unicode.So, r) || '\U0001f300' <= r && r <= '\U0001faff')
}

// isSpacedLetter reports whether a letter or digit belongs to a script that puts spaces between its words.
func isSpacedLetter(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !isUnspaced(r)
}

// isUnspaced includes Korean, which joins particles to its words.
func isUnspaced(r rune) bool {
	return r >= '\u0e00' && (r == 'ー' || r == 'ｰ' || r == '〆' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// EndsInWord reports whether a sign after this text would be inside a word, as in a@b or C#7.
// That is never so in a script without spaces, where markup follows a letter directly.
func EndsInWord(before string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(before, func(r rune) bool {
		return isTransparent(r) || unicode.IsMark(r) && r != keycap
	}))
	return last == '_' || isSpacedLetter(last)
}

// ContinuesWord reports whether this text would lengthen a Latin word just before it.
func ContinuesWord(after string) bool {
	next, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(after, isTransparent))
	return next == '_' || isSpacedLetter(next) || unicode.IsMark(next)
}

// isTransparent is true for the invisible characters that do not end a word.
func isTransparent(r rune) bool {
	return isInvisible(r) && r != zeroWidthSpace && !unicode.IsLetter(r) // the Hangul fillers are letters that look like a space
}

// Stem returns what the English forms of a folded word share. A word with more than the letters a to z is its own stem.
func Stem(folded string) string {
	if strings.ContainsFunc(folded, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return folded
	}
	word := snowballstem.NewEnv(folded)
	english.Stem(word)
	return word.Current()
}
