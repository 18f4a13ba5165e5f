package search

import (
	"cmp"
	"slices"

	"github.com/refract/refract/internal/social"
)

// Highlights finds a query's matches in a text, in order, with overlaps merged. It
// splits the text as the index did, so the two agree without the engine being asked.
func (q PostQuery) Highlights(text string) []social.Range {
	var found []social.Range
	textWords := words(text)
	for _, phrase := range q.wanted.phrases {
		for start := 0; start+len(phrase) <= len(textWords); start++ {
			if span := textWords[start : start+len(phrase)]; slices.EqualFunc(span, phrase, func(a, b word) bool { return a.folded == b.folded }) {
				found = append(found, social.Range{Start: span[0].at.Start, End: span[len(span)-1].at.End})
			}
		}
	}
	for mark := range social.Markup(text) {
		if slices.Contains(q.wanted.hashtags, mark.Hashtag) {
			found = append(found, mark.Range)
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
