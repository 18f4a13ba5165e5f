package search

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/text"
)

// PostQuery is a parsed search for posts. None of its text reaches the engine's own query parser.
type PostQuery struct {
	wanted, unwanted criteria
}

// criteria are a query's wanted parts, or its excluded ones.
type criteria struct {
	phrases  []phrase
	hashtags []string
	// handles are folded. An invalid one is empty.
	handles []string
	media   bool
}

// phrase is words in a row. A lone word outside quotes has a stem, by which its other forms are found too.
type phrase struct {
	words []text.Word
	stem  string
}

func (p phrase) exactly() object { return object{"match_phrase": object{"text": joined(p.words)}} }

// clause also names the exact form, since an index of an earlier shape can lack stems.
func (p phrase) clause() object {
	if p.stem == "" {
		return p.exactly()
	}
	return anyOf(p.exactly(), term("stems", p.stem))
}

func (p phrase) matches(span []text.Word) bool {
	if p.stem != "" {
		return text.Stem(span[0].Folded) == p.stem
	}
	return slices.EqualFunc(span, p.words, func(a, b text.Word) bool { return a.Folded == b.Folded })
}

// A part is a quoted phrase, whose closing quote may be missing, or anything up to a space or a quote.
// A space after from: does not end it, and neither does the quote inside a Hebrew abbreviation.
// Pasting may bring invisible characters (Cf) around the -.
var queryPart = regexp.MustCompile(`\p{Cf}*([-－]?)\p{Cf}*(?:["“”＂]([^"“”＂]*)["“”＂]?|((?:(?i:from)[:：][\s\p{Z}\p{Cf}]*)?(?:\p{Hebrew}"\p{Hebrew}|[^\s\p{Z}"“”＂])+))`)

// ParsePostQuery understands "exact phrases", #hashtag, from:handle and has:media, and a - before any of them.
func ParsePostQuery(query string) (q PostQuery, err error) {
	if err := checkQuery(query); err != nil {
		return q, err
	}
	for _, part := range queryPart.FindAllStringSubmatch(query, -1) {
		into := &q.wanted
		if part[1] != "" {
			into = &q.unwanted
		}
		into.add(part[2], part[3])
	}
	if q.wanted.empty() && !q.unwanted.empty() {
		return q, fault.BadInput("query", "the query needs something to look for, besides what to leave out")
	}
	return q, nil
}

func (c *criteria) add(quoted, bare string) {
	operator, operand, _ := strings.Cut(strings.ToLower(text.Pasted(bare)), ":")
	hashtags := social.FoldedHashtags(bare)
	switch {
	case operator == "from" && operand != "":
		c.handles = append(c.handles, social.FoldHandle(operand))
	case operator == "has" && operand == "media":
		c.media = true
	case len(hashtags) > 0 && strings.HasPrefix(operator, "#"):
		c.hashtags = append(c.hashtags, hashtags...)
	default:
		if words := text.Words(quoted + bare); len(words) == 1 && quoted == "" {
			c.phrases = append(c.phrases, phrase{words, text.Stem(words[0].Folded)})
		} else if len(words) > 0 {
			c.phrases = append(c.phrases, phrase{words: words})
		}
	}
}

func (c criteria) empty() bool { return len(c.phrases)+len(c.hashtags)+len(c.handles) == 0 && !c.media }

// Handles lists the authors that the query names, for the caller to look up.
func (q PostQuery) Handles() []string { return slices.Concat(q.wanted.handles, q.unwanted.handles) }

// clauses are either all required or all excluded. Several authors mean any one of them.
func (c criteria) clauses(authors map[string]social.UserID) []object {
	filters := xslices.Map(c.phrases, phrase.clause)
	for _, hashtag := range c.hashtags {
		filters = append(filters, term("hashtags", hashtag))
	}
	if len(c.handles) > 0 {
		filters = append(filters, object{"terms": object{"author": xslices.Map(c.handles, func(handle string) int64 { return authors[handle] })}})
	}
	if c.media {
		filters = append(filters, term("hasMedia", true))
	}
	return filters
}
