package resolvers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/page"
	searchindex "github.com/refract/refract/projections/search"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists"
	"github.com/refract/refract/readers/search"
)

type postSearchConnection struct{ *Schema }

func (r *Schema) PostSearchConnection() graph.PostSearchConnectionResolver {
	return postSearchConnection{r}
}

func (r query) SearchPosts(ctx context.Context, query string, order *searchindex.Order, first *int, after *string) (*page.Page[*search.PostSearchEdge], error) {
	return r.read.Search.Posts(ctx, query, lo.FromPtrOr(order, searchindex.Relevance), page.NewRequest(first, after))
}

func (r postSearchConnection) IndexDelayed(ctx context.Context, _ *page.Page[*search.PostSearchEdge]) (bool, error) {
	return r.read.Search.PostIndex.Lag.Delayed(ctx), nil
}

func (r query) SearchUsers(ctx context.Context, query string, first *int, after *string) (*page.Of[*gate.User], error) {
	return r.read.Search.Users(ctx, query, page.NewRequest(first, after))
}

func (r query) SuggestedUsers(ctx context.Context, first *int, after *string) (*page.Of[*gate.User], error) {
	return r.read.Search.Suggested(ctx, page.NewRequest(first, after))
}

func (r query) SearchCommunities(ctx context.Context, query *string, first *int, after *string) (*page.Of[*lists.Community], error) {
	return r.read.Search.Communities(ctx, lo.FromPtr(query), page.NewRequest(first, after))
}

func (r query) TrendingHashtags(ctx context.Context, prefix *string, first *int) ([]search.Hashtag, error) {
	return r.read.Search.Hashtags(ctx, lo.FromPtr(prefix), lo.FromPtrOr(first, 10))
}
