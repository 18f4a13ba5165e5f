package search

import (
	"cmp"
	"slices"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/text"
)

// Highlights finds a query's matches in a text, in order, with overlaps merged. It
// splits the text as the index did, so the two agree without the engine being asked.
func (q PostQuery) Highlights(source string) []social.Range {
	var found []social.Range
	textWords := text.Words(source)
	for _, phrase := range q.wanted.phrases {
		for start := 0; start+len(phrase.words) <= len(textWords); start++ {
			if span := textWords[start : start+len(phrase.words)]; phrase.matches(span) {
				found = append(found, social.Range{Start: span[0].Start, End: span[len(span)-1].End})
			}
		}
	}
	if len(q.wanted.hashtags) > 0 {
		for entity := range social.Markup(source) {
			if slices.Contains(q.wanted.hashtags, entity.Hashtag.Folded) {
				found = append(found, entity.Range)
			}
		}
	}
	slices.SortFunc(found, func(a, b social.Range) int { return cmp.Compare(a.Start, b.Start) })
	var merged []social.Range
	for _, next := range found {
		if last := len(merged) - 1; last >= 0 && next.Start < merged[last].End {
			merged[last].End = max(merged[last].End, next.End)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}
