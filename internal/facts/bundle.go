package facts

import (
	"fmt"
)

// Bundle has a read load the card of a post or a person in the statement that loads their facts. A server that has never
// seen a row must read it for the rule anyway, and its other columns cost far less than a trip to Redis and one to MongoDB.
type Bundle struct {
	// These are kinds. The whole is loaded in place of the other two.
	fact, counts, whole int64
}

type bundled[F, N, C any] struct {
	Fact   *F
	Counts *N
	Card   *C
}

// PostsWith takes the ROW of a card's fields, over the columns of posts. It must be called while the program initialises.
func PostsWith[C any](card string) Bundle {
	return defineBundle[C](post, postCounts, fmt.Sprintf("SELECT ROW(%s, (%s), %s) FROM posts WHERE id = k.id", postRow, kinds[postCounts].query, card))
}

// PeopleWith is PostsWith for the columns of users.
func PeopleWith[C any](card string) Bundle {
	return defineBundle[C](person, personCounts, fmt.Sprintf("SELECT ROW(%s, %s, %s) FROM users WHERE id = k.id", personRow, personCountsRow, card))
}

func defineBundle[C, F, N any](fact kind[F], counts kind[N], query string) Bundle {
	split := func(k key, loaded any, into map[key]any) any {
		parts := loaded.(*bundled[F, N, C])
		if parts == nil {
			into[fact.key(k.id, 0)], into[counts.key(k.id, 0)] = (*F)(nil), (*N)(nil)
			return nil
		}
		into[fact.key(k.id, 0)], into[counts.key(k.id, 0)] = parts.Fact, parts.Counts
		return parts.Card
	}
	whole := define[bundled[F, N, C]](definition{name: kinds[fact].name + "_with_card", use: once, query: query, split: split}, nil)
	return Bundle{int64(fact), int64(counts), int64(whole)}
}

// Card returns the *C that this view has loaded, if any, whatever the rule says of it. It may be of an earlier version than its fact.
func (v *View) Card(b Bundle, id int64) any { return v.held[key{kind: b.whole, id: id}] }

// bundled returns what to load so that a view gets the facts that it has missed.
func (v *View) bundled(missed wants) wants {
	if len(v.bundles) == 0 {
		return missed
	}
	asked := make(wants, len(missed))
	for k, name := range missed {
		for _, b := range v.bundles {
			if _, lacksFact := missed[key{kind: b.fact, id: k.id}]; (k.kind == b.fact || k.kind == b.counts) && lacksFact {
				k.kind = b.whole
			}
		}
		asked[k] = name
	}
	return asked
}
