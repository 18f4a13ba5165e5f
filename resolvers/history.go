package resolvers

import (
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/lists"
)

func (r query) History(ctx context.Context, from, to *time.Time, first *int, after *string) (*page.Of[*lists.HistoryEntry], error) {
	return lists.History(ctx, r.read.Gate, from, to, page.NewRequest(first, after))
}

func (r mutation) RecordPostView(ctx context.Context, postID string) (*graph.PostPayload, error) {
	id := ident.Post.Parse(postID)
	if err := r.write.History.Record(ctx, id); err != nil {
		return nil, err
	}
	post, err := r.read.Gate.WrittenPost(ctx, id)
	return &graph.PostPayload{Post: post}, stillThere(post, err, "post")
}

func (r mutation) RemoveFromHistory(ctx context.Context, postIDs []string) (*graph.HistoryPayload, error) {
	removed, err := r.write.History.Remove(ctx, xslices.Map(postIDs, ident.Post.Parse))
	return &graph.HistoryPayload{RemovedCount: int(removed)}, err
}

func (r mutation) ClearHistory(ctx context.Context) (*graph.HistoryPayload, error) {
	removed, err := r.write.History.Clear(ctx)
	return &graph.HistoryPayload{RemovedCount: int(removed)}, err
}
