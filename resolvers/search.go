package resolvers

import (
	"context"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers"
)

func (r query) SearchPosts(ctx context.Context, query string, first *int, after *string) (*page.Of[*readers.Post], error) {
	return r.read.Search.Posts(ctx, query, page.NewRequest(first, after))
}

func (r query) SearchUsers(ctx context.Context, query string, first *int, after *string) (*page.Of[*readers.User], error) {
	return r.read.Search.Users(ctx, query, page.NewRequest(first, after))
}
