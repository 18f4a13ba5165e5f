package resolvers

import (
	"context"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/optional"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/projections/search"
	"github.com/refract/refract/readers"
)

type postSearchConnection struct{ *Schema }

func (r *Schema) PostSearchConnection() graph.PostSearchConnectionResolver {
	return postSearchConnection{r}
}

func (r query) SearchPosts(ctx context.Context, query string, order *search.Order, first *int, after *string) (*page.Page[*readers.PostSearchEdge], error) {
	return r.read.Search.Posts(ctx, query, optional.Or(order, search.Relevance), page.NewRequest(first, after))
}

func (r postSearchConnection) IndexDelayed(ctx context.Context, _ *page.Page[*readers.PostSearchEdge]) (bool, error) {
	return r.read.Search.PostIndex.Lag.Delayed(ctx), nil
}

func (r query) SearchUsers(ctx context.Context, query string, first *int, after *string) (*page.Of[*readers.User], error) {
	return r.read.Search.Users(ctx, query, page.NewRequest(first, after))
}
