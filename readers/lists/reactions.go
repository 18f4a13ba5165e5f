package lists

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists/db"
)

// Reactions reads who liked, reposted and quoted a post, the latest first.
type Reactions struct {
	Likes, Reposts reactors
	quotes         indexedPosts
}

func NewReactions(g *gate.Gate) *Reactions {
	queries := db.New(g.Main)
	return &Reactions{
		newReactors(g, "liked by", queries.Likers), newReactors(g, "reposted by", queries.Reposters),
		newGrouped(g, "quotes", newestFirst, queries.Quotes, admitPosts(g, byAuthor)),
	}
}

func (r *Reactions) Quotes(ctx context.Context, post *gate.Post, request page.Request) (*page.Of[*gate.Post], error) {
	return r.quotes.of(ctx, post.ID, request)
}

// reactors shows what a private account did only to its followers, and to the post's author, who was notified of it.
type reactors struct{ toAuthor, toOthers indexedUsers }

func newReactors[P ~indexParams, R ~indexRow](g *gate.Gate, name string, query func(context.Context, P) ([]R, error)) reactors {
	admit := admitUsers(g, gate.NoException)
	return reactors{newIndexed(g, name, newestFirst, query, admit), newIndexed(g, name, newestFirst, query, func(ctx context.Context, entries []entry) ([]page.On[*gate.User], error) {
		viewer, err := g.Viewer(ctx)
		if err != nil {
			return nil, err
		}
		verdicts, err := admit(ctx, entries)
		for i, verdict := range verdicts {
			if verdict.Reason == "" && checkProfile(verdict.Edge.Node, viewer) != nil {
				verdicts[i].Reason = page.Audience
			}
		}
		return verdicts, err
	})}
}

func (r reactors) Of(ctx context.Context, post *gate.Post, request page.Request) (*page.Of[*gate.User], error) {
	viewer, err := r.toAuthor.gate.Viewer(ctx)
	if err != nil {
		return nil, err
	}
	return lo.Ternary(viewer == post.AuthorID, r.toAuthor, r.toOthers).of(ctx, post.ID, request)
}
