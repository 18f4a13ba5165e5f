// Package search projects posts, people and communities into Elasticsearch, and finds
// candidates there. A hit names a version: only the gate can say whether that
// is still the current one, and whether the viewer may see it.
package search

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/cards"
)

const maxQuery = 200

type object = docstore.Object

// Hit is a candidate. Its sort values are its position.
type Hit struct {
	ID int64 `json:"-"`
	// Stamp is that of the version which was indexed.
	Stamp int64             `json:"-"`
	Sort  []json.RawMessage `json:"s"`
	// author is set for a post.
	author int64
}

func checkQuery(query string) error {
	if text.IsBlank(query) {
		return fault.BadInput("query", "the query is empty")
	}
	return text.Check("query", query, maxQuery)
}

// hits pages through a query's matches.
func hits(index *docstore.Index, kind ident.Kind, query object, sort ...any) page.Fetch[Hit] {
	return func(ctx context.Context, after *Hit, limit int) ([]Hit, error) {
		request := object{"query": query, "sort": sort, "size": limit, "_source": []string{"stamp", "author"}, "track_total_hits": false}
		if after != nil {
			request["search_after"] = after.Sort
		}
		type stamped struct{ Stamp, Author int64 }
		found, err := docstore.Search[stamped](ctx, index, request)
		return xslices.Map(found.Hits, func(hit docstore.Hit[stamped]) Hit {
			return Hit{kind.Parse(hit.ID), hit.Source.Stamp, hit.Sort, hit.Source.Author}
		}), err
	}
}

// revisionBits is the room below a card's version for its audience's revision. Both only rise, so the version check works for both.
const revisionBits = 24

// indexed projects each card into an index, together with what is read of its audience in the same snapshot.
func indexed[C cards.Card, A any](
	source cards.Source[C], index *docstore.Index, main *pg.DB,
	audiences func(context.Context, pg.Conn, []int64) (map[int64]A, error), shape func(C, A) (body any, revision int64),
) projections.Projection[int64] {
	projection := source.Into(index, main, nil)
	projection.Build = func(ctx context.Context, ids []int64, put projections.Put) error {
		var found []C
		var audienceOf map[int64]A
		if err := main.Snapshot(ctx, func(conn pg.Conn) (err error) {
			if found, err = source.Build(ctx, conn, ids); err == nil {
				audienceOf, err = audiences(ctx, conn, ids)
			}
			return err
		}); err != nil {
			return err
		}
		return put(xslices.Map(found, func(card C) docstore.Doc {
			var revision int64
			doc := source.Doc(card, func(card C) (body any) {
				body, revision = shape(card, audienceOf[card.CardKey().ID])
				return body
			})
			doc.Version = doc.Version<<revisionBits + revision
			return doc
		}))
	}
	return projection
}

// spaced is a text as the engine takes it: its words, with a space between them. That
// leaves the engine nothing to analyse, so it needs no plugin.
func spaced(source string) string { return joined(text.Words(source)) }

func joined(phrase []text.Word) string {
	return strings.Join(xslices.Map(phrase, func(w text.Word) string { return w.Folded }), " ")
}

func term(field string, value any) object { return object{"term": object{field: value}} }

// terms matches nothing if there are no values.
func terms[T any](field string, values []T) object {
	return object{"terms": object{field: append([]T{}, values...)}}
}

func anyOf(clauses ...object) object { return object{"bool": object{"should": clauses}} }

func bestOf(clauses ...object) object { return object{"dis_max": object{"queries": clauses}} }

func scored[N int | float64](score N, match object) object {
	return object{"constant_score": object{"filter": match, "boost": score}}
}
