package erasure

import (
	"context"

	"github.com/refract/refract/jobs/erasure/db"
	"github.com/refract/refract/writers/txn"
)

// expiryBatch is larger than batch, since nothing live waits for these rows.
const expiryBatch = 2000

// Expire removes one batch of each kind of expired row, and reports whether there were any.
func (e Eraser) Expire(ctx context.Context) (worked bool, err error) {
	queries := db.New(e.DB)
	for _, expire := range []func(context.Context, int) (int64, error){
		e.emptyTrash, queries.ExpireIdempotencyKeys, queries.ExpireInboxChanges, queries.ExpireEndedReposts, queries.ExpireErasedLists,
		queries.ExpireTiesToClosedCommunities, queries.ExpireEvidence, queries.ExpireMutedWords, queries.ExpireMutedThreads,
		queries.ExpireHeldHandles, queries.ExpireKeptBans, queries.ExpireExports, queries.ExpireUploads,
	} {
		removed, err := expire(ctx, expiryBatch)
		if err != nil {
			return false, err
		}
		worked = worked || removed > 0
	}
	return worked, nil
}

func (e Eraser) emptyTrash(ctx context.Context, most int) (erased int64, err error) {
	err = txn.Run(ctx, e.DB, func(tx *txn.Tx) error {
		ids, err := db.New(tx).ExpiredTrash(ctx, most)
		if err == nil {
			erased, err = erasePosts(ctx, tx, ids)
		}
		return err
	})
	return erased, err
}
