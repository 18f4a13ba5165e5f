package social

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// MaxMentions is how many people one post can mention. Further handles stay plain text.
	MaxMentions = 50
	maxHashtags = 50
	maxHashtag  = 100
)

// Range is half-open, in UTF-16 code units.
type Range struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Mention ties a stretch of text to whoever held the handle when it was written.
type Mention struct {
	Range  Range  `json:"range"`
	Handle string `json:"handle"`
	UserID UserID `json:"userId"`
}

// MentionList is a post's mentions, as its row holds them.
type MentionList = []Mention

// Links are matched so that an @ or # inside one is passed over.
var markup = regexp.MustCompile(`(?i:https?)://[!-~]+|[@＠]\w+|[#＃][\p{L}\p{M}\p{N}_]+`)

// Mark is a mention or a hashtag, folded, where it stands in a text. One of the two is empty.
type Mark struct {
	Range           Range
	Handle, Hashtag string
}

// Markup yields a text's mentions and hashtags, in order.
func Markup(text string) iter.Seq[Mark] {
	return func(yield func(Mark) bool) {
		offset, units := 0, 0
		for _, match := range markup.FindAllStringIndex(text, -1) {
			start, end := match[0], match[1]
			units, offset = units+UTF16Length(text[offset:start]), start
			mark := readMark(text[:start], text[start:end], text[end:])
			if mark == (Mark{}) {
				continue
			}
			if mark.Range = (Range{units, units + UTF16Length(text[start:end])}); !yield(mark) {
				return
			}
		}
	}
}

func readMark(before, match, after string) Mark {
	previous, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	sign, width := utf8.DecodeRuneInString(match)
	switch word := match[width:]; {
	case continuesWord(previous): // as in a@b.com or C#7
	case (sign == '@' || sign == '＠') && !continuesWord(next) && next != '@':
		return Mark{Handle: FoldHandle(word)}
	case (sign == '#' || sign == '＃') && isHashtag(foldHashtag(word)):
		return Mark{Hashtag: foldHashtag(word)}
	}
	return Mark{}
}

// ReadMarkup finds a text's mentions, as yet without their users, and its distinct hashtags.
func ReadMarkup(text string) (mentions []Mention, hashtags []string) {
	hashtags = []string{}
	for mark := range Markup(text) {
		switch {
		case mark.Handle != "":
			mentions = append(mentions, Mention{Range: mark.Range, Handle: mark.Handle})
		case len(hashtags) < maxHashtags && !slices.Contains(hashtags, mark.Hashtag):
			hashtags = append(hashtags, mark.Hashtag)
		}
	}
	return mentions, hashtags
}

// foldHashtag returns the form in which hashtags are kept and compared, which is itself a hashtag:
// ½ unfolds into a slash, which would end one, and a small letter may compose where its capital does not.
func foldHashtag(tag string) string {
	return norm.NFKC.String(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.M, unicode.N) {
			return unicode.ToLower(r)
		}
		return '_'
	}, norm.NFKC.String(tag)))
}

// isHashtag rules out #1, and the keycap emoji, which is a # followed by marks.
func isHashtag(tag string) bool {
	first, _ := utf8.DecodeRuneInString(tag)
	return !unicode.IsMark(first) && strings.ContainsFunc(tag, unicode.IsLetter) && utf8.RuneCountInString(tag) <= maxHashtag
}

// continuesWord is false for scripts without spaces, where markup follows a letter directly.
func continuesWord(r rune) bool {
	return r == '_' || (unicode.IsLetter(r) || unicode.IsDigit(r)) && !IsUnspaced(r)
}

// IsUnspaced reports whether a letter belongs to a script that does not mark where each word ends.
func IsUnspaced(r rune) bool {
	return r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// UTF16Length measures text as JavaScript does.
func UTF16Length(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}
