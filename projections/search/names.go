package search

import (
	"strings"

	"github.com/samber/lo"
)

// People and communities are both found by a key that is unique, and by the words of their names.

// nameIndex adds an index's own fields to those.
func nameIndex(own object) object {
	return object{"mappings": object{"dynamic": false, "properties": lo.Assign(own, object{
		"id": object{"type": "long"}, "handle": object{"type": "keyword"}, "size": object{"type": "long"}, "names": wordStarts,
	})}}
}

// wordStarts finds each word by its start too, for search as one types. The engine allows no longer prefixes.
var wordStarts = lo.Assign(words, object{"index_prefixes": object{"min_chars": 1, "max_chars": 19}})

// names keeps a phrase from running from one name into the other.
func names(name, key string) string { return spaced(name) + " | " + spaced(key) }

// byName scores an exact key far above the rest, then keys with that prefix, then matching names.
func byName(key, query string) []object {
	ways := []object{scored(2, withEveryPart(query, startOfAName))}
	if key != "" {
		ways = append(ways, scored(100, term("handle", key)), scored(3, object{"prefix": object{"handle": key}}))
	}
	return ways
}

// startOfAName expands little. Only a very long word needs any expansion, or an index of an earlier shape.
func startOfAName(part string) object {
	return object{"match_phrase_prefix": object{"names": object{"query": part, "max_expansions": 5}}}
}

func withEveryPart(query string, match func(part string) object) object {
	parts := lo.FilterMap(strings.Fields(query), func(part string, _ int) (object, bool) {
		return match(spaced(part)), spaced(part) != ""
	})
	return lo.Ternary(len(parts) == 0, object{"match_none": object{}}, object{"bool": object{"filter": parts}})
}

// isNamed matches all but the tombstones, which have no fields and so pass every must_not.
var isNamed = object{"exists": object{"field": "handle"}}

// weighed scores some ids by their weights.
func weighed(weights map[int64]int) []object {
	return lo.MapToSlice(lo.GroupBy(lo.Keys(weights), func(id int64) int { return weights[id] }), func(weight int, ids []int64) object {
		return scored(weight, terms("id", ids))
	})
}

// largestFirst breaks ties by followers or members, which an index of an earlier shape lacks.
var largestFirst = []any{object{"_score": "desc"}, object{"size": object{"order": "desc", "unmapped_type": "long", "missing": 0}}, object{"handle": "asc"}, object{"id": "asc"}}
