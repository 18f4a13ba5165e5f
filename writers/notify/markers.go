package notify

import (
	"context"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
	"github.com/refract/refract/writers/txn"
)

// MarkRead marks some of the viewer's notifications, or none if any id is not theirs.
func (w Inboxes) MarkRead(ctx context.Context, ids []social.NotificationID) error {
	if len(ids) > maxListed {
		return fault.BadInput("ids", "at most %d notifications can be marked at once", maxListed)
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	return w.changeOwn(ctx, func(in *inbox) error {
		if err := in.requireOwn(ctx, "ids", ids...); err != nil {
			return err
		}
		return in.markRead(ctx, ids)
	})
}

func (in *inbox) markRead(ctx context.Context, ids []social.NotificationID) error {
	marked, err := in.queries.MarkRead(ctx, in.next(), in.owner, ids)
	in.unread -= len(marked)
	in.log(social.Read, marked...)
	return err
}

// MarkAllRead marks whatever had arrived by a revision of the viewer's inbox.
func (w Inboxes) MarkAllRead(ctx context.Context, upTo int64) error {
	return w.changeOwn(ctx, func(in *inbox) error {
		upTo := min(upTo, in.revision)
		marked, err := in.markUpTo(ctx, upTo, changedAtOnce)
		if err == nil && len(marked) == changedAtOnce {
			return in.leaveToSweep(ctx, SweepRead, 0, upTo)
		}
		in.log(social.Read, marked...)
		return err
	})
}

func (in *inbox) markUpTo(ctx context.Context, upTo int64, most int) ([]social.NotificationID, error) {
	marked, err := in.queries.MarkReadUpTo(ctx, db.MarkReadUpToParams{Revision: in.next(), RecipientID: in.owner, UpTo: upTo, Most: most})
	in.unread -= len(marked)
	return marked, err
}

// Dismiss takes a notification out of the viewer's inbox for good.
func (w Inboxes) Dismiss(ctx context.Context, id social.NotificationID) error {
	return w.changeOwn(ctx, func(in *inbox) error {
		if err := in.requireOwn(ctx, "id", id); err != nil {
			return err
		}
		return in.remove(ctx, id)
	})
}

func (in *inbox) remove(ctx context.Context, ids ...social.NotificationID) error {
	removed, err := in.queries.Remove(ctx, in.next(), ids)
	in.log(social.Removed, in.uncount(removed)...)
	return err
}

func (in *inbox) requireOwn(ctx context.Context, field string, ids ...social.NotificationID) error {
	own, err := in.queries.CountOwn(ctx, in.owner, ids)
	if err == nil && own < len(ids) {
		return fault.NotFound(field, "notification")
	}
	return err
}

// uncount subtracts removed notifications from the unread count, and returns their ids.
func (in *inbox) uncount(removed []db.RemoveRow) []social.NotificationID {
	in.unread -= lo.CountBy(removed, func(row db.RemoveRow) bool { return !row.IsRead })
	return xslices.Map(removed, func(row db.RemoveRow) int64 { return row.ID })
}

func (w Inboxes) changeOwn(ctx context.Context, work func(*inbox) error) error {
	return txn.EvenIfSuspended(ctx, w.DB, func(tx *txn.Tx) error { return w.change(ctx, tx, tx.Viewer, work) })
}
