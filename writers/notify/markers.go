package notify

import (
	"context"
	"slices"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/txn"
)

// MarkRead marks some of the viewer's notifications, or none if any id is not theirs.
func (w Inboxes) MarkRead(ctx context.Context, ids []social.NotificationID) error {
	if len(ids) > maxListed {
		return fault.BadInput("ids", "at most %d notifications can be marked at once", maxListed)
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	return w.changeOwn(ctx, func(in *inbox) error {
		own, err := in.queries.CountOwn(ctx, in.owner, ids)
		if err != nil {
			return err
		}
		if own < len(ids) {
			return fault.NotFound("ids", "notification")
		}
		marked, err := in.queries.MarkRead(ctx, in.next(), in.owner, ids)
		if err != nil {
			return err
		}
		return in.logRead(ctx, marked)
	})
}

// MarkAllRead marks whatever had arrived by a revision of the viewer's inbox.
func (w Inboxes) MarkAllRead(ctx context.Context, upTo int64) error {
	return w.changeOwn(ctx, func(in *inbox) error {
		marked, err := in.queries.MarkReadUpTo(ctx, in.next(), in.owner, upTo)
		if err != nil {
			return err
		}
		return in.logRead(ctx, marked)
	})
}

func (in *inbox) logRead(ctx context.Context, marked []social.NotificationID) error {
	in.unread -= len(marked)
	return in.log(ctx, social.Read, marked...)
}

func (w Inboxes) changeOwn(ctx context.Context, work func(*inbox) error) error {
	return txn.AsViewer(ctx, w.DB, func(tx *txn.Tx) error { return w.change(ctx, tx, tx.Viewer, work) })
}
