package social

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/refract/refract/internal/text"
)

const (
	// MaxMentions is how many people one post can mention. Further handles stay plain text.
	MaxMentions = 50
	maxHashtags = 50
)

// Range is half-open, in UTF-16 code units.
type Range struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Mention links a range of text to whoever held the handle when it was written.
type Mention struct {
	Range  Range  `json:"range"`
	Handle string `json:"handle"`
	UserID UserID `json:"userId"`
}

// MentionList is a post's mentions, as its row holds them.
type MentionList = []Mention

const (
	mentionSigns = "@＠﹫"
	hashtagSigns = "#＃﹟"
	// maskingSigns replace letters inside a word, as in h!@ck.
	maskingSigns = "!#$%&*@"
)

var (
	webScheme   = regexp.MustCompile(`^(?i)https?://[^/]`)
	bareHost    = regexp.MustCompile(`^[^/:@]+\.[^/:@]+(?::\d+)?(?:/|$)`)
	handleStart = regexp.MustCompile(`^\w+`)
	// addressRest follows a handle that only begins an address, as in @ben@example.org or @ben.x@intranet.
	addressRest = regexp.MustCompile(`^(?:[.+-]+\w+)*[@＠]`)
)

// Entity is a mention or a hashtag, with its range in a text. Either Handle or Hashtag is empty.
type Entity struct {
	Range Range
	// Handle is folded.
	Handle  string
	Hashtag text.Tag
}

// Markup yields a text's mentions and hashtags, in order. Nothing inside a link is one.
func Markup(source string) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		links := text.LinksIn(source)
		// The last entity ended at the byte offset lastEnd, which is the UTF-16 offset units.
		lastEnd, units := 0, 0
		for start, sign := range source {
			if start < lastEnd || !strings.ContainsRune(mentionSigns+hashtagSigns, sign) || text.EndsInWord(source[:start]) {
				continue
			}
			var entity Entity
			var length int
			body := start + utf8.RuneLen(sign)
			if strings.ContainsRune(hashtagSigns, sign) {
				entity.Hashtag, length = text.ReadTag(source[body:])
			} else {
				entity.Handle = readHandle(source[lastEnd:start], source[body:])
				length = len(entity.Handle)
			}
			end := body + length
			if length == 0 || links.Cover(start) || entity.Handle != "" && beginsHost(source, end, links) {
				continue
			}
			entity.Range.Start = units + text.UTF16Length(source[lastEnd:start])
			entity.Range.End = entity.Range.Start + text.UTF16Length(source[start:end])
			if lastEnd, units = end, entity.Range.End; !yield(entity) {
				return
			}
		}
	}
}

// readHandle takes the plain text before an @, and all that follows it.
func readHandle(before, after string) string {
	handle := handleStart.FindString(after)
	rest := after[len(handle):]
	if !isHandle(handle) || text.EndsInWord(strings.TrimRight(before, maskingSigns)) || text.ContinuesWord(rest) || addressRest.MatchString(rest) {
		return ""
	}
	return strings.ToLower(handle)
}

// beginsHost is true for the handle in @ben.example.org, which ends at an offset.
func beginsHost(source string, end int, links *text.Links) bool {
	return end < len(source) && (source[end] == '.' || source[end] == '-') && links.Cover(end)
}

// HashtagRange is one use of a hashtag.
type HashtagRange struct {
	Range Range
	Name  string
}

func HashtagRanges(source string) (found []HashtagRange) {
	for entity := range Markup(source) {
		if entity.Handle == "" {
			found = append(found, HashtagRange{entity.Range, entity.Hashtag.Shown})
		}
	}
	return found
}

// Link is a range of text that leads to a web page.
type Link struct {
	Range Range
	URL   string
}

// Links leaves out addresses of people, and every scheme but http and https.
func Links(source string) (found []Link) {
	lastEnd, units := 0, 0
	for start, end := range text.AllLinks(source) {
		at := Range{Start: units + text.UTF16Length(source[lastEnd:start])}
		at.End = at.Start + text.UTF16Length(source[start:end])
		lastEnd, units = end, at.End
		link := source[start:end]
		if !webScheme.MatchString(link) {
			if sign, _ := utf8.DecodeLastRuneInString(source[:start]); !bareHost.MatchString(link) || strings.ContainsRune(mentionSigns, sign) {
				continue
			}
			link = "https://" + link
		}
		found = append(found, Link{at, link})
	}
	return found
}

// ReadMarkup finds a text's mentions, without their user ids, and its hashtags as they are shown.
func ReadMarkup(source string) (mentions []Mention, hashtags []string) {
	mentions, hashtags, _ = readMarkup(source)
	return mentions, hashtags
}

// FoldedHashtags returns a text's hashtags in the form that search and ranking compare.
func FoldedHashtags(source string) []string {
	_, _, folded := readMarkup(source)
	return folded
}

// readMarkup keeps the first spelling of each hashtag.
func readMarkup(source string) (mentions []Mention, shown, folded []string) {
	shown, folded = []string{}, []string{}
	for entity := range Markup(source) {
		switch {
		case entity.Handle != "":
			mentions = append(mentions, Mention{Range: entity.Range, Handle: entity.Handle})
		case len(folded) < maxHashtags && !slices.Contains(folded, entity.Hashtag.Folded):
			shown, folded = append(shown, entity.Hashtag.Shown), append(folded, entity.Hashtag.Folded)
		}
	}
	return mentions, shown, folded
}
