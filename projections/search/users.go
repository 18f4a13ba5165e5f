package search

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/cards"
	"github.com/refract/refract/projections/search/db"
)

var userIndex = object{
	"settings": object{"analysis": object{
		"filter":   object{"starts": object{"type": "edge_ngram", "min_gram": 1, "max_gram": 30, "preserve_original": true}},
		"analyzer": object{"starts": object{"tokenizer": "whitespace", "filter": []string{"starts"}}},
	}},
	"mappings": object{"dynamic": false, "properties": object{
		"id":     object{"type": "long"},
		"handle": object{"type": "keyword"},
		// Each word is found by its start too, for search as one types.
		"names": object{"type": "text", "analyzer": "starts", "search_analyzer": "whitespace"},
	}},
}

func userDocument(user *cards.User, audience db.UserAudiencesRow) (body any, revision int64) {
	if audience.IsShownToAnyone {
		body = object{"id": user.ID, "stamp": user.Stamp, "handle": social.FoldHandle(user.Handle), "names": []string{spaced(user.DisplayName), spaced(user.Handle)}}
	}
	return body, int64(audience.AudienceRevision)
}

func userAudiences(ctx context.Context, conn pg.Conn, ids []social.UserID) (map[social.UserID]db.UserAudiencesRow, error) {
	rows, err := db.New(conn).UserAudiences(ctx, ids)
	return lo.KeyBy(rows, func(row db.UserAudiencesRow) social.UserID { return row.ID }), err
}

// Users is the index of people.
type Users struct {
	index *docstore.Index
	main  *pg.DB
}

func NewUsers(stores projections.Stores) *Users {
	return &Users{stores.Elastic.Index(docstore.Layout{Name: "user_search", Shape: 2, ServesOlder: true}, userIndex), stores.Main}
}

func (u *Users) Projection() projections.Runner {
	return indexed(cards.Users, u.index, u.main, userAudiences, userDocument)
}

// Find returns an exact handle first, then handles with that prefix, then matching names.
func (u *Users) Find(ctx context.Context, viewer social.UserID, query string) (page.Fetch[Hit], error) {
	if err := checkQuery(query); err != nil {
		return nil, err
	}
	hidden, err := db.New(u.main).BlockedAndMuted(ctx, viewer, maxIDs)
	if err != nil {
		return nil, err
	}
	ways := []object{{"match_none": object{}}}
	rank := func(score int, match object) {
		ways = append(ways, object{"constant_score": object{"filter": match, "boost": score}})
	}
	if handle := social.FoldHandle(text.Fold(query)); handle != "" {
		rank(3, term("handle", handle))
		rank(2, object{"prefix": object{"handle": handle}})
	}
	var parts []object
	for part := range strings.FieldsSeq(query) {
		if wanted := spaced(part); wanted != "" {
			parts = append(parts, object{"match_phrase": object{"names": wanted}})
		}
	}
	if len(parts) > 0 {
		rank(1, object{"bool": object{"filter": parts}})
	}
	return hits(u.index, ident.User, object{"bool": object{
		"must": object{"dis_max": object{"queries": ways}}, "must_not": terms("id", slices.Concat(hidden.Blocked, hidden.Muted)),
	}},
		object{"_score": "desc"}, object{"handle": "asc"}, object{"id": "asc"}), nil
}
