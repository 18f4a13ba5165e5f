package resolvers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/feed"
	"github.com/refract/refract/readers/gate"
)

type (
	feedConnection struct{ *Schema }
	feedEdge       struct{ *Schema }
)

func (r *Schema) FeedConnection() graph.FeedConnectionResolver { return feedConnection{r} }
func (r *Schema) FeedEdge() graph.FeedEdgeResolver             { return feedEdge{r} }

func (r query) Feed(ctx context.Context, kind *feed.Kind, first *int, after *string) (*feed.FeedConnection, error) {
	if lo.FromPtrOr(kind, feed.FollowingKind) == feed.ForYouKind {
		return r.read.ForYou.Page(ctx, page.NewRequest(first, after))
	}
	return r.read.Feeds.Following(ctx, page.NewRequest(first, after))
}

func (r query) NewPostCount(ctx context.Context, since string) (*int, error) {
	count, err := r.read.Feeds.NewPostCount(ctx, since)
	return &count, err
}

func (r subscription) FeedChanged(ctx context.Context, since *string) (<-chan *feed.FeedChange, error) {
	return r.read.Feeds.Changes(ctx, since)
}

func (r feedConnection) HasNewContent(ctx context.Context, connection *feed.FeedConnection) (bool, error) {
	return r.read.Feeds.HasNewContent(ctx, connection)
}

func (r feedEdge) RepostedBy(ctx context.Context, edge *feed.FeedEdge) (*gate.User, error) {
	return r.read.Gate.User(ctx, edge.ReposterID)
}
