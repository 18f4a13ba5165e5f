package writers

import (
	"context"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// Reactions writes likes.
type Reactions struct{ DB *pg.DB }

var errNoSuchPost = fault.NotFound("postId", "post")

// SetLiked needs permission to read the post only to like it, not to take the like back.
func (w Reactions) SetLiked(ctx context.Context, post social.PostID, liked bool) error {
	return txn.AsViewer(ctx, w.DB, func(tx *txn.Tx) error {
		if post == 0 {
			return errNoSuchPost
		}
		queries := db.New(tx)
		name, change, step := event.PostUnliked, queries.DeleteLike, -1
		if liked {
			if _, err := publishedPost(ctx, tx, "postId", post); err != nil {
				return err
			}
			name, change, step = event.PostLiked, queries.InsertLike, 1
		}
		if changed, err := change(ctx, tx.Viewer, post); err != nil || changed == 0 {
			return err
		}
		version, err := queries.CountReaction(ctx, post, tx.Viewer, step)
		tx.Emit(event.Reactions.New(name, ident.Post.Format(post), version).WithUser(tx.Viewer))
		return err
	})
}
