package gate

import (
	"context"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/internal/telemetry"
)

// OpenPost returns a post by its id, or nil if it is hidden or does not exist. Authors can open
// their own in any status, and admins and moderators what they may review.
func (g *Gate) OpenPost(ctx context.Context, id social.PostID) (*Post, error) {
	return open(ctx, g.PostByID, g.reviewedPost, id)
}

// OpenUser is OpenPost for a person.
func (g *Gate) OpenUser(ctx context.Context, id social.UserID) (*User, error) {
	return open(ctx, g.user, g.reviewedUser, id)
}

func open[T any](ctx context.Context, asAnyone, asReviewer *load.Loader[int64, Result[T]], id int64) (*T, error) {
	if id == 0 {
		return nil, nil
	}
	thing, err := asAnyone.Load(ctx, id)
	if err == nil && thing.mayReview {
		thing, err = asReviewer.Load(ctx, id)
	}
	return thing.Visible, err
}

func (g *Gate) postsToReview(ctx context.Context, ids []social.PostID) (map[social.PostID]Result[Post], error) {
	posts, err := g.PostsWith(ctx, ids, func(_ *facts.View, post *facts.Judged) {
		if mayReview(ctx, post.Verdict) {
			post.HiddenAs = ""
		}
	})
	logAdminReads(ctx, ident.Post, posts)
	return posts, err
}

func (g *Gate) usersToReview(ctx context.Context, ids []social.UserID) (map[social.UserID]Result[User], error) {
	users, err := g.UsersWith(ctx, ids, func(person judgedUser) bool { return person.mayReview(ctx) })
	logAdminReads(ctx, ident.User, users)
	return users, err
}

func mayReview(ctx context.Context, post rule.Verdict) bool {
	return post.MayBeReviewed && (post.Moderates || isAdmin(ctx))
}

func isAdmin(ctx context.Context) bool { return auth.From(ctx).Has(auth.Admin) }

func logAdminReads[T any](ctx context.Context, kind ident.Kind, things map[int64]Result[T]) {
	for id, thing := range things {
		if thing.Visible != nil && isAdmin(ctx) {
			telemetry.Audit(ctx, "an admin opened something hidden", "admin", auth.From(ctx).Subject, "id", kind.Format(id))
		}
	}
}
