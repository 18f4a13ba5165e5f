package resolvers

import (
	"context"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/projections/feed"
	"github.com/refract/refract/readers"
)

type feedConnection struct{ *Root }

func (r *Root) FeedConnection() graph.FeedConnectionResolver { return feedConnection{r} }

func (r query) Feed(ctx context.Context, _ *feed.Kind, first *int, after *string) (*readers.FeedConnection, error) {
	return r.read.Feeds.Following(ctx, page.NewRequest(first, after))
}

func (r query) NewPostCount(ctx context.Context, since string) (*int, error) {
	count, err := r.read.Feeds.NewPostCount(ctx, since)
	return &count, err
}

func (r feedConnection) HasNewContent(ctx context.Context, connection *readers.FeedConnection) (bool, error) {
	return r.read.Feeds.HasNewContent(ctx, connection)
}
