package notify

import (
	"context"
	"slices"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
	"github.com/refract/refract/writers/txn"
)

// Withdraw takes an actor out of a recipient's inbox, as part of a block or a mute.
func (w Inboxes) Withdraw(ctx context.Context, tx *txn.Tx, recipient, actor social.UserID) error {
	return w.change(ctx, tx, recipient, func(in *inbox) error {
		done, err := in.shutOut(ctx, actor, in.revision, changedAtOnce)
		if err == nil && done.causes == changedAtOnce {
			return in.leaveToSweep(ctx, SweepWithdrawal, actor, in.revision)
		}
		in.logWithdrawal(done)
		return err
	})
}

// withdrawal is one batch of an actor's causes, and the notifications that were removed or lost an actor.
type withdrawal struct {
	causes          int
	removed, shrunk []social.NotificationID
}

// shutOut withdraws an actor whose causes may have been the last live ones of a group, which then lapses.
func (in *inbox) shutOut(ctx context.Context, actor social.UserID, upTo int64, most int) (withdrawal, error) {
	done, err := in.withdraw(ctx, actor, upTo, most)
	if err == nil && len(done.shrunk) > 0 && in.unread > 0 {
		err = in.queries.AddSweep(ctx, db.AddSweepParams{Scope: SweepRecipient, SubjectID: in.owner})
	}
	return done, err
}

// withdraw takes the causes that had arrived by a revision. Later ones are from after the block or the mute was undone.
func (in *inbox) withdraw(ctx context.Context, actor social.UserID, upTo int64, most int) (withdrawal, error) {
	ids, err := in.queries.DetachCauses(ctx, db.DetachCausesParams{ActorID: actor, RecipientID: in.owner, UpTo: upTo, Most: most})
	if err != nil || len(ids) == 0 {
		return withdrawal{}, err
	}
	touched, err := in.queries.Recount(ctx, ids, slices.Repeat([]int{-1}, len(ids)), slices.Repeat([]int64{in.next()}, len(ids)))
	done := withdrawal{causes: len(ids)}
	var removed []db.RemoveRow
	for _, notification := range touched {
		if notification.ActorCount > 0 {
			done.shrunk = append(done.shrunk, notification.ID)
		} else {
			removed = append(removed, db.RemoveRow{ID: notification.ID, IsRead: notification.IsRead})
		}
	}
	done.removed = in.uncount(removed)
	return done, err
}

func (in *inbox) logWithdrawal(done withdrawal) {
	in.log(social.Removed, done.removed...)
	if len(done.shrunk) > maxListed {
		in.log(social.Sync, done.shrunk...)
		return
	}
	for _, id := range done.shrunk {
		in.log(social.Upserted, id)
	}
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
		if err := w.change(ctx, tx, recipient, func(in *inbox) error {
			done, err := in.withdraw(ctx, user, in.revision, most)
			forgotten += int64(done.causes)
			in.logWithdrawal(done)
			return err
		}); err != nil {
			return 0, err
		}
	}
	if len(recipients) > 0 {
		return max(1, forgotten), nil // a sweep may have taken these, and left others
	}
	if forgotten, err = queries.DeleteCausesBy(ctx, user, most); err != nil || forgotten > 0 {
		return forgotten, err
	}
	if forgotten, err = queries.DeleteCausesFor(ctx, user, most); err != nil || forgotten > 0 {
		return forgotten, err
	}
	err = w.change(ctx, tx, user, func(in *inbox) error {
		removed, err := queries.RemoveSome(ctx, in.next(), user, most)
		forgotten = int64(len(removed))
		in.log(social.Removed, in.uncount(xslices.Map(removed, func(row db.RemoveSomeRow) db.RemoveRow { return db.RemoveRow(row) }))...)
		return err
	})
	return forgotten, err
}
