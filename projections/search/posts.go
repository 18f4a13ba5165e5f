package search

import (
	"context"
	"slices"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/cards"
	"github.com/refract/refract/projections/search/db"
)

// words is text that Go has split. No score comes from the engine's statistics, so it keeps none that it can do without.
var words = object{"type": "text", "analyzer": "whitespace", "norms": false}

var postIndex = object{
	"settings": object{"refresh_interval": "400ms"}, // people look for what they have just posted
	"mappings": object{"dynamic": false, "properties": object{
		"id":          object{"type": "long"},
		"author":      object{"type": "keyword"},
		"rootAuthor":  object{"type": "keyword"},
		"community":   object{"type": "keyword"},
		"audience":    object{"type": "keyword"},
		"privateAt":   object{"type": "long"},
		"publishedAt": object{"type": "long"},
		"hashtags":    object{"type": "keyword"},
		"hasMedia":    object{"type": "boolean"},
		"brevity":     object{"type": "float"},
		// Pairs of words are indexed too, which makes a Chinese phrase as quick as a word.
		"text": lo.Assign(words, object{"index_phrases": true}), "stems": words, "repeated": words,
	}},
}

func postDocument(post *cards.Post, judged facts.Judged) (body any, revision int64) {
	split := text.Words(post.Text)
	stems := xslices.Map(split, func(w text.Word) string { return text.Stem(w.Folded) })
	return object{
		"id": post.ID, "stamp": post.Stamp, "author": post.AuthorID, "rootAuthor": judged.Root.AuthorID, "community": lo.FromPtrOr(post.CommunityID, 0),
		"audience": audienceKeyOf(judged), "privateAt": lo.Ternary(judged.Audience.PrivateAt == rule.Never, 0, int64(judged.Audience.PrivateAt)),
		"publishedAt": post.PublishedAt.UnixMicro(), "text": joined(split), "hasMedia": slices.ContainsFunc(post.Media, social.Media.IsReady),
		"stems": strings.Join(lo.Uniq(stems), " "), "repeated": strings.Join(lo.FindDuplicates(stems), " "), "brevity": brevity(len(split)),
		// Parsed again, since the stored hashtags are not folded, and may follow an earlier release's rules.
		"hashtags": social.FoldedHashtags(post.Text),
	}, audienceRevision(judged)
}

func postAudiences(ctx context.Context, conn pg.Conn, ids []social.PostID) (map[social.PostID]facts.Judged, error) {
	return facts.Load(ctx, conn, func(v *facts.View) map[social.PostID]facts.Judged {
		return lo.SliceToMap(ids, func(id social.PostID) (social.PostID, facts.Judged) { return id, v.Judge(0, id) })
	})
}

// Posts is the index of published posts.
type Posts struct {
	index *docstore.Index
	main  *pg.DB
	cache *cache.Cache
	Lag   *projections.Lag
}

func NewPosts(stores projections.Stores) *Posts {
	index := stores.Elastic.Index(docstore.Layout{Name: "post_search", Shape: 3, ServesOlder: true}, postIndex)
	return &Posts{index, stores.Main, stores.Cache, &projections.Lag{
		Outbox: stores.Main, Topic: event.Posts, Index: index, Behind: db.New(stores.Main).IsBeingSwept,
		Sample: func(e event.Event) docstore.Doc {
			return docstore.Doc{ID: e.AggregateID, Version: e.AggregateVersion << revisionBits}
		},
	}}
}

// Projection follows a change to a post by its event, and a change to its audience by a sweep.
func (p *Posts) Projection() projections.Projection[int64] {
	projection := indexed(cards.Posts, p.index, p.main, postAudiences, postDocument)
	projection.Behind = p.Lag.Behind
	return projection
}

type Order string

const (
	Relevance Order = "RELEVANCE"
	Newest    Order = "NEWEST"
)

var newestFirst = []any{object{"publishedAt": "desc"}, object{"id": "desc"}}

// Find returns the posts that meet every part of a query. Authors holds the people behind its handles.
func (p *Posts) Find(ctx context.Context, viewer social.UserID, query PostQuery, authors map[string]social.UserID, order Order) (page.Fetch[Hit], error) {
	visible, err := visibleTo(ctx, db.New(p.main), viewer)
	if err != nil {
		return nil, err
	}
	filters := query.wanted.clauses(authors)
	if query.wanted.empty() {
		filters = []object{{"match_none": object{}}}
	}
	match, sort := object{"filter": append(filters, visible)}, newestFirst
	if !query.unwanted.empty() {
		match["must_not"] = query.unwanted.clauses(authors)
	}
	if order == Relevance {
		match["should"], sort = relevance(query.wanted.phrases), append([]any{object{"_score": "desc"}}, sort...)
	}
	return hits(p.index, ident.Post, object{"bool": match}, sort...), nil
}
