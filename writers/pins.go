package writers

import (
	"cmp"
	"context"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// SetPinned does not mind who may see the post, since the gate checks it for each reader.
func (w People) SetPinned(ctx context.Context, post social.PostID, pinned bool) error {
	return txn.Undoing(!pinned)(ctx, w.DB, func(tx *txn.Tx) error {
		if !pinned {
			return db.New(tx).Unpin(ctx, tx.Viewer, post)
		}
		if changed, err := db.New(tx).Pin(ctx, post, tx.Viewer); err != nil || changed == 0 {
			return cmp.Or(err, fault.NotFound("postId", "published post of yours"))
		}
		return nil
	})
}
