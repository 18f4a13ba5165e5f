package writers

import (
	"context"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/files"
	"github.com/refract/refract/internal/store/pg"
	billwriter "github.com/refract/refract/writers/bills"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// Delete hides everything of the viewer's at once, and leaves the rest to the erasure job. It
// frees their token's subject unless they are suspended, and holds their handle for 30 days.
func (w People) Delete(ctx context.Context) (id social.UserID, err error) {
	err = txn.EvenIfSuspended(ctx, w.DB, func(tx *txn.Tx) error {
		id = tx.Viewer
		// This waits for the person's other writes, and no later one finds a profile, so the erasure misses nothing.
		version, err := db.New(tx).DeleteUser(ctx, id)
		if err != nil {
			return err
		}
		tx.Emit(event.Users.New(event.UserDeleted, ident.User.Format(id), version))
		if err := billwriter.LeaveAll(ctx, tx); err != nil {
			return err
		}
		communities, err := db.New(tx).CommunitiesOf(ctx, id)
		for _, community := range communities {
			if err := leaveOnDeletion(ctx, tx, community); err != nil {
				return err
			}
		}
		return err
	})
	return id, err
}

// leaveOnDeletion appoints a successor if the viewer was the last owner, or closes the community if nobody is left.
func leaveOnDeletion(ctx context.Context, tx *txn.Tx, id social.CommunityID) error {
	c, err := lockCommunity(ctx, tx, "", id)
	if fault.Is(err, fault.CodeNotFound) {
		return nil // it has just closed
	}
	if err != nil {
		return err
	}
	viewer, err := membershipOf(ctx, tx, id, tx.Viewer)
	if err != nil {
		return err
	}
	if err := c.remove(ctx, tx.Viewer, viewer); err != nil {
		return err
	}
	if owned, err := c.queries.CommunityHasOwner(ctx, id); err != nil || owned {
		return err
	}
	successor, err := c.queries.Successor(ctx, id)
	if pg.NoRows(err) {
		return c.queries.CloseCommunity(ctx, false, id)
	}
	if err != nil {
		return err
	}
	return c.setRole(ctx, successor, social.Owner)
}

// Export has a job build a file of the viewer's data, in place of any earlier one. If one is being built, it returns that.
func (w People) Export(ctx context.Context) (id int64, err error) {
	err = txn.EvenIfSuspended(ctx, w.DB, func(tx *txn.Tx) error {
		if w.Files == nil {
			return files.ErrNotSet
		}
		if err := db.New(tx.Deferred()).EndFinishedExport(ctx, tx.Viewer); err != nil {
			return err
		}
		export, err := db.New(tx).BeginExport(ctx, tx.Viewer)
		if id = export.ID; err != nil || !export.IsNew {
			return err
		}
		return w.Limits.Exports.Take(ctx)
	})
	return id, err
}
