package writers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// Reactions writes likes and reposts. Taking one back needs no permission to read the post.
type Reactions struct{ DB *pg.DB }

var (
	errNoSuchPost = fault.NotFound("postId", "post")
	errNotPublic  = fault.Forbidden("only a post that everyone may see can be reposted")
)

// reaction describes adding or removing a like or a repost.
type reaction struct {
	name   event.Name
	change func(*db.Queries, context.Context, social.UserID, social.PostID) (int64, error)
	counts db.CountParams
	// check is nil for taking a reaction back.
	check func(context.Context, *txn.Tx, social.PostID) error
}

func (w Reactions) SetLiked(ctx context.Context, post social.PostID, liked bool) error {
	if liked {
		return w.react(ctx, post, reaction{event.PostLiked, (*db.Queries).InsertLike, db.CountParams{Likes: 1}, checkTakingPart})
	}
	return w.react(ctx, post, reaction{event.PostUnliked, (*db.Queries).DeleteLike, db.CountParams{Likes: -1}, nil})
}

func (w Reactions) SetReposted(ctx context.Context, post social.PostID, reposted bool) error {
	if reposted {
		return w.react(ctx, post, reaction{event.PostReposted, (*db.Queries).InsertRepost, db.CountParams{Reposts: 1}, checkPublic})
	}
	return w.react(ctx, post, reaction{event.PostUnreposted, (*db.Queries).EndRepost, db.CountParams{Reposts: -1}, nil})
}

func (w Reactions) react(ctx context.Context, post social.PostID, r reaction) error {
	return txn.Undoing(r.check == nil)(ctx, w.DB, func(tx *txn.Tx) error {
		if post == 0 {
			return errNoSuchPost
		}
		if r.check != nil {
			if err := r.check(ctx, tx, post); err != nil {
				return err
			}
		}
		if changed, err := r.change(db.New(tx), ctx, tx.Viewer, post); err != nil || changed == 0 {
			return err
		}
		r.counts.PostID, r.counts.UserID = post, tx.Viewer
		version, err := db.New(tx).Count(ctx, r.counts)
		tx.Emit(event.Reactions.New(r.name, ident.Post.Format(post), version).WithUser(tx.Viewer))
		return err
	})
}

func checkTakingPart(ctx context.Context, tx *txn.Tx, post social.PostID) error {
	_, err := postToTakePartIn(ctx, tx, "postId", post)
	return err
}

// checkPublic asks whether an anonymous viewer could see the post, too.
func checkPublic(ctx context.Context, tx *txn.Tx, post social.PostID) error {
	if err := checkTakingPart(ctx, tx, post); err != nil {
		return err
	}
	public, err := judgePost(ctx, tx, 0, post)
	if err == nil && public.HiddenAs != "" {
		return errNotPublic
	}
	return err
}

// countReply adds a reply to its parent's count, or subtracts it.
func countReply(ctx context.Context, tx *txn.Tx, parent social.PostID, author social.UserID, published bool) error {
	_, err := db.New(tx).Count(ctx, db.CountParams{PostID: parent, UserID: author, Replies: lo.Ternary(published, 1, -1)})
	return err
}
