package search

import (
	"context"
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/search/db"
)

var communityIndex = nameIndex(object{"description": words})

// Communities is the index of communities.
type Communities struct {
	index *docstore.Index
	main  *pg.DB
}

func NewCommunities(stores projections.Stores) *Communities {
	return &Communities{stores.Elastic.Index(docstore.Layout{Name: "community_search", Shape: 1, ServesOlder: true}, communityIndex), stores.Main}
}

// StampOf changes with a community's words. Its version would not do, since that rises with each new member.
func StampOf(about social.Community) int64 {
	hash := fnv.New64()
	_, _ = fmt.Fprintf(hash, "%q%q%q", about.Slug, about.Name, about.Description) // a hash takes any bytes
	return int64(hash.Sum64() >> 11)                                              // fits a JSON number
}

func (c *Communities) Projection() projections.Runner {
	return projections.Projection[int64]{
		Table: c.index, Topics: []event.Topic{event.Communities}, Affected: projections.ByAggregate(ident.Community), KeysOf: projections.ByID(ident.Community.Parse),
		Scan: db.New(c.main).CommunityIDs,
		Build: func(ctx context.Context, ids []int64, put projections.Put) error {
			rows, err := db.New(c.main).Communities(ctx, ids)
			if err != nil {
				return err
			}
			return put(xslices.Map(rows, communityDocument))
		},
	}
}

func communityDocument(row db.CommunitiesRow) docstore.Doc {
	doc := docstore.Doc{ID: ident.Community.Format(row.ID), Version: row.Version}
	if about := (social.Community{Slug: row.Slug, Name: social.ShownName(row.Name, row.Slug), Description: row.Description}); !row.IsGone {
		doc.Body = object{
			"id": row.ID, "stamp": StampOf(about), "handle": strings.ToLower(row.Slug), "size": row.MemberCount,
			"names": names(about.Name, row.Slug), "description": spaced(row.Description),
		}
	}
	return doc
}

// Find returns matching slugs and names before matching descriptions.
func (c *Communities) Find(query string) (page.Fetch[Hit], error) {
	inDescription := func(part string) object { return object{"match_phrase": object{"description": part}} }
	ways := append(byName(social.FoldSlug(query), query), scored(1, withEveryPart(query, inDescription)))
	return hits(c.index, ident.Community, bestOf(ways...), largestFirst...), checkQuery(query)
}

// All returns the communities that have a weight by that, and then the rest.
func (c *Communities) All(weights map[social.CommunityID]int) page.Fetch[Hit] {
	return hits(c.index, ident.Community, anyOf(append(weighed(weights), scored(1, isNamed))...), largestFirst...)
}
