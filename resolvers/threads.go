package resolvers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists"
)

type unavailablePost struct{ *Schema }

func (r *Schema) UnavailablePost() graph.UnavailablePostResolver { return unavailablePost{r} }

func (r post) Parent(ctx context.Context, p *gate.Post) (gate.PostResult, error) {
	return r.read.Threads.Referenced(ctx, p.ParentID)
}

func (r post) Root(ctx context.Context, p *gate.Post) (gate.PostResult, error) {
	return r.read.Threads.Referenced(ctx, p.RootID)
}

func (r post) Quoted(ctx context.Context, p *gate.Post) (gate.PostResult, error) {
	return r.read.Threads.Referenced(ctx, p.QuotedID)
}

func (r post) Ancestors(ctx context.Context, p *gate.Post) ([]gate.PostResult, error) {
	return r.read.Threads.Ancestors(ctx, p)
}

func (r post) Replies(ctx context.Context, p *gate.Post, order *lists.ReplyOrder, first *int, after *string) (*page.Of[gate.PostResult], error) {
	return r.read.Threads.Replies(ctx, p, lo.FromPtrOr(order, lists.OldestReplies), page.NewRequest(first, after))
}

func (r unavailablePost) Replies(ctx context.Context, p *gate.UnavailablePost, order *lists.ReplyOrder, first *int, after *string) (*page.Of[gate.PostResult], error) {
	return r.read.Threads.RepliesBelow(ctx, p, lo.FromPtrOr(order, lists.OldestReplies), page.NewRequest(first, after))
}

func (r mutation) CreateReply(ctx context.Context, in graph.CreateReplyInput, key *string) (*graph.PostPayload, error) {
	id, err := r.write.Posts.Reply(ctx, ident.Post.Parse(in.ParentID), in.Content, key)
	return r.postPayload(ctx, id, err)
}

func (r post) ReplyPolicy(ctx context.Context, p *gate.Post) (social.ReplyPolicy, error) {
	replying, err := r.read.Gate.Replying.Load(ctx, p.ID)
	return replying.Policy, err
}

func (r post) ViewerCanReply(ctx context.Context, p *gate.Post) (bool, error) {
	replying, err := r.read.Gate.Replying.Load(ctx, p.ID)
	return replying.MayReply, err
}

func (r mutation) SetReplyHidden(ctx context.Context, id string, hidden bool) (*graph.ModerationPayload, error) {
	return &graph.ModerationPayload{SubjectID: id}, r.write.Posts.SetReplyHidden(ctx, ident.Post.Parse(id), hidden)
}
