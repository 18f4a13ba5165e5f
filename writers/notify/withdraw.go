package notify

import (
	"context"
	"slices"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
	"github.com/refract/refract/writers/txn"
)

// Withdraw takes an actor out of a recipient's inbox, as part of a block, a mute or an erasure.
func (w Inboxes) Withdraw(ctx context.Context, tx *txn.Tx, recipient, actor social.UserID) error {
	return w.change(ctx, tx, recipient, func(in *inbox) error {
		ids, err := in.queries.DetachCauses(ctx, recipient, actor)
		if err != nil || len(ids) == 0 {
			return err
		}
		touched, err := in.queries.Recount(ctx, ids, slices.Repeat([]int{-1}, len(ids)), slices.Repeat([]int64{in.next()}, len(ids)))
		if err != nil {
			return err
		}
		var removed []db.RemoveRow
		var shrunk []social.NotificationID
		for _, notification := range touched {
			if notification.ActorCount > 0 {
				shrunk = append(shrunk, notification.ID)
			} else {
				removed = append(removed, db.RemoveRow{ID: notification.ID, IsRead: notification.IsRead})
			}
		}
		in.logRemoved(removed)
		if len(shrunk) > maxListed {
			in.log(social.Sync, shrunk...)
			return nil
		}
		for _, id := range shrunk {
			in.log(social.Upserted, id)
		}
		return nil
	})
}

// Forget removes one batch of a deleted person's notifications: first those that
// they caused, then those that they received. It returns 0 when there are none left.
func (w Inboxes) Forget(ctx context.Context, tx *txn.Tx, user social.UserID, most int) (forgotten int64, err error) {
	queries := db.New(tx)
	// Each recipient takes several statements under their inbox's lock, so fewer go into a batch.
	recipients, err := queries.RecipientsOf(ctx, user, most/10)
	if err != nil {
		return 0, err
	}
	for _, recipient := range recipients {
		if err := w.Withdraw(ctx, tx, recipient, user); err != nil {
			return 0, err
		}
	}
	if len(recipients) > 0 {
		return queries.DeleteCausesBy(ctx, user, recipients)
	}
	if forgotten, err = queries.DeleteCausesFor(ctx, user, most); err != nil || forgotten > 0 {
		return forgotten, err
	}
	err = w.change(ctx, tx, user, func(in *inbox) error {
		removed, err := queries.RemoveSome(ctx, in.next(), user, most)
		forgotten = int64(len(removed))
		in.logRemoved(each.To(removed, func(row db.RemoveSomeRow) db.RemoveRow { return db.RemoveRow(row) }))
		return err
	})
	return forgotten, err
}
