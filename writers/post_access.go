package writers

import (
	"context"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// visiblePost asks the gate about the post that an argument names.
func visiblePost(ctx context.Context, tx *txn.Tx, field string, id social.PostID) (db.GatePostRow, error) {
	post, err := db.New(tx).GatePost(ctx, tx.Viewer, id)
	if pg.NoRows(err) || post.HiddenBy != "" {
		return post, fault.NotFound(field, "post")
	}
	return post, err
}

// publishedPost also refuses the viewer's own drafts and trash.
func publishedPost(ctx context.Context, tx *txn.Tx, field string, id social.PostID) (db.GatePostRow, error) {
	post, err := visiblePost(ctx, tx, field, id)
	if err == nil && post.Status != social.Published {
		return post, fault.Conflict(field, "the post is not published")
	}
	return post, err
}

// refuseOthersPost says why only if the viewer can see the post.
func refuseOthersPost(ctx context.Context, tx *txn.Tx, id social.PostID, why string) error {
	if _, err := visiblePost(ctx, tx, "id", id); err != nil {
		return err
	}
	return fault.Forbidden("%s", why)
}

// withOwnPost locks one of the viewer's posts.
func (w Posts) withOwnPost(ctx context.Context, id social.PostID, work func(*txn.Tx, db.Post) error) error {
	return txn.AsViewer(ctx, w.DB, func(tx *txn.Tx) error {
		post, err := db.New(tx).LockOwnPost(ctx, id, tx.Viewer)
		if pg.NoRows(err) {
			return refuseOthersPost(ctx, tx, id, "only its author can change a post")
		}
		if err != nil {
			return err
		}
		return work(tx, post)
	})
}
