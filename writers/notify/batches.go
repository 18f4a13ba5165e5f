package notify

import (
	"context"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
)

// The scopes of the sweeps that this package adds. Until a WITHDRAWAL or a READ is done, inbox_of shows its outcome.
const (
	SweepWithdrawal = "WITHDRAWAL"
	SweepRead       = "READ"
	SweepMuted      = "MUTED"
	SweepRecipient  = "RECIPIENT"
)

// WithdrawBatch continues a block or a mute that had too many notifications for one transaction.
func (w Inboxes) WithdrawBatch(ctx context.Context, recipient, actor social.UserID, upTo int64) (more bool, err error) {
	return w.continueChange(ctx, recipient, func(in *inbox) (int, error) {
		done, err := in.shutOut(ctx, actor, upTo, sweptAtOnce)
		return done.causes, err
	})
}

// MarkReadBatch continues "mark all read" likewise.
func (w Inboxes) MarkReadBatch(ctx context.Context, recipient social.UserID, upTo int64) (more bool, err error) {
	return w.continueChange(ctx, recipient, func(in *inbox) (int, error) {
		marked, err := in.markUpTo(ctx, upTo, sweptAtOnce)
		return len(marked), err
	})
}

// continueChange tells subscribers only of the last batch, when the badge is exact again.
func (w Inboxes) continueChange(ctx context.Context, recipient social.UserID, batch func(*inbox) (changed int, err error)) (more bool, err error) {
	err = w.changeEach(ctx, []social.UserID{recipient}, func(in *inbox) error {
		changed, err := batch(in)
		if more = changed >= sweptAtOnce; more {
			in.append(social.Silent, nil)
		} else {
			in.append(social.Sync, nil)
		}
		return err
	})
	return more, err
}

// LapseReceivedBy marks the lapsed ones in a batch of a person's unread notifications, and returns where any next batch begins.
func (w Inboxes) LapseReceivedBy(ctx context.Context, recipient social.UserID, after page.Position) (*page.Position, error) {
	rows, err := db.New(w.DB).UnreadOfRecipient(ctx, db.UnreadOfRecipientParams{RecipientID: recipient, AfterKey: after.Key, AfterID: after.ID, Most: sweptAtOnce})
	if err != nil {
		return nil, err
	}
	return w.lapseAmong(ctx, xslices.Map(rows, func(row db.UnreadOfRecipientRow) page.Position { return page.Position(row) }))
}

// LapseSentBy does the same for the notifications that a person has caused.
func (w Inboxes) LapseSentBy(ctx context.Context, actor social.UserID, after page.Position) (*page.Position, error) {
	rows, err := db.New(w.DB).NotificationsOfActor(ctx, db.NotificationsOfActorParams{ActorID: actor, AfterKey: after.Key, AfterID: after.ID, Most: sweptAtOnce})
	if err != nil {
		return nil, err
	}
	return w.lapseAmong(ctx, xslices.Map(rows, func(row db.NotificationsOfActorRow) page.Position { return page.Position(row) }))
}

func (w Inboxes) lapseAmong(ctx context.Context, batch []page.Position) (*page.Position, error) {
	if err := w.markLapsed(ctx, page.IDs(batch)); err != nil || len(batch) < sweptAtOnce {
		return nil, err
	}
	return &batch[len(batch)-1], nil
}
