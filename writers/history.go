package writers

import (
	"context"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// History writes what people have opened. Nothing is derived from it, so it emits no events.
type History struct{ DB *pg.DB }

// Record moves a post to the top of the viewer's history. Their own drafts and trash are not recorded.
func (w History) Record(ctx context.Context, id social.PostID) error {
	return txn.EvenIfSuspended(ctx, w.DB, func(tx *txn.Tx) error {
		post, err := visiblePost(ctx, tx, "postId", id)
		if err != nil || post.Post.Status != social.Published {
			return err
		}
		return db.New(tx).RecordVisit(ctx, tx.Viewer, id)
	})
}

// Remove needs no permission to read the posts. It returns how many were in the history.
func (w History) Remove(ctx context.Context, posts []social.PostID) (removed int64, err error) {
	if len(posts) > page.MaxSize {
		return 0, fault.BadInput("postIds", "at most %d posts can be removed at once", page.MaxSize)
	}
	err = txn.EvenIfSuspended(ctx, w.DB, func(tx *txn.Tx) error {
		removed, err = db.New(tx).DeleteVisits(ctx, tx.Viewer, posts)
		return err
	})
	return removed, err
}

func (w History) Clear(ctx context.Context) (removed int64, err error) {
	err = txn.EvenIfSuspended(ctx, w.DB, func(tx *txn.Tx) error {
		removed, err = db.New(tx).DeleteAllVisits(ctx, tx.Viewer)
		return err
	})
	return removed, err
}
