package notify

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
	"github.com/refract/refract/writers/txn"
)

// WithdrawMuted removes the notifications about what a person has just muted. Readers hide those that it leaves to a sweep.
func (w Inboxes) WithdrawMuted(ctx context.Context, tx *txn.Tx, recipient social.UserID) error {
	return w.change(ctx, tx, recipient, func(in *inbox) error {
		next, err := in.withdrawMuted(ctx, page.Top, changedAtOnce)
		if err != nil || next == nil {
			return err
		}
		return in.leaveToSweep(ctx, SweepMuted, 0, in.revision)
	})
}

// WithdrawMutedBatch continues that, and returns where any next batch begins.
func (w Inboxes) WithdrawMutedBatch(ctx context.Context, recipient social.UserID, after page.Position) (next *page.Position, err error) {
	err = w.changeEach(ctx, []social.UserID{recipient}, func(in *inbox) (err error) {
		next, err = in.withdrawMuted(ctx, lo.CoalesceOrEmpty(after, page.Top), sweptAtOnce)
		return err
	})
	return next, err
}

// withdrawMuted looks at some notifications, the latest first.
func (in *inbox) withdrawMuted(ctx context.Context, after page.Position, most int) (next *page.Position, err error) {
	rows, err := in.queries.Latest(ctx, db.LatestParams{RecipientID: in.owner, At: after.Time(), ID: after.ID, Most: most})
	if err != nil {
		return nil, err
	}
	muted, err := facts.Load(ctx, in.conn, func(v *facts.View) []social.NotificationID {
		return lo.FilterMap(rows, func(n db.LatestRow, _ int) (social.NotificationID, bool) {
			return n.ID, n.Kind.Target() == ident.Post && v.Muting(v.Judge(in.owner, n.TargetID)).HidesFromInbox()
		})
	})
	if err != nil {
		return nil, err
	}
	if len(rows) == most {
		next = new(page.At(rows[most-1].OccurredAt, rows[most-1].ID))
	}
	return next, in.remove(ctx, muted...)
}
