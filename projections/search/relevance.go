package search

import (
	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/text"
)

// A post's score depends on nothing but the post and the query. With the statistics of the whole
// index, as in BM25, every new post would shift all scores, and a cursor would repeat or skip hits.

// brevity is what BM25 makes of one match in a text of so many words. It is below 1.
func brevity(words int) float64 { return 1 / (1.3 + 0.03*float64(words)) }

// relevance adds up to a post's brevity, raised by up to half for the phrases that it repeats. Each word in its exact form outweighs that.
func relevance(phrases []phrase) (clauses []object) {
	if len(phrases) == 0 {
		return []object{}
	}
	weights := []object{scored(1, object{"match_all": object{}})}
	for _, p := range phrases {
		repeats := xslices.Map(p.words, func(w text.Word) object { return term("repeated", text.Stem(w.Folded)) })
		weights = append(weights, scored(0.5/float64(len(phrases)), object{"bool": object{"filter": repeats}}))
		if p.stem != "" {
			clauses = append(clauses, scored(2, p.exactly()))
		}
	}
	return append(clauses, object{"function_score": object{"query": anyOf(weights...), "field_value_factor": object{"field": "brevity", "missing": brevity(20)}}})
}
