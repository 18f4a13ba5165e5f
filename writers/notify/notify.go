package notify

import (
	"cmp"
	"context"
	"time"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
	"github.com/refract/refract/writers/txn"
)

// notify rereads a cause under the inbox's lock. A block or a mute takes the same
// lock, so it is either seen here or withdraws what is written here.
func (w Inboxes) notify(ctx context.Context, c cause, at time.Time) error {
	return txn.Run(ctx, w.DB, func(tx *txn.Tx) error {
		// Once either is deleted nothing is written, so an erasure leaves nothing behind.
		parties := each.Distinct([]social.UserID{cmp.Or(c.actor, c.recipient), c.recipient})
		if present, err := db.New(tx).LockParties(ctx, parties); err != nil || len(present) < len(parties) {
			return err
		}
		return w.change(ctx, tx, c.recipient, func(in *inbox) error {
			now, err := in.queries.RereadCause(ctx, db.RereadCauseParams{Kind: c.kind, RecipientID: c.recipient, ActorID: c.actor, TargetID: c.target})
			if err != nil || now.Occasion < 0 {
				return err
			}
			// A cause is recorded even when it notifies nobody, so that no replay notifies
			// after an unmute or a new follow. Only an edit of a hidden post gives it another chance.
			record := db.InsertCauseParams{
				RecipientID: c.recipient, ActorID: c.actor, Kind: c.kind, TargetID: c.target, Occasion: now.Occasion, OccurredAt: at,
			}
			if c.kind.Target() == ident.Post {
				post, err := in.queries.GateTarget(ctx, c.recipient, c.target)
				if err != nil {
					return err
				}
				if record.Version = post.Version; !post.Visible && !now.Silenced {
					record.HiddenAtVersion = &post.Version
				}
			}
			fresh, err := in.queries.InsertCause(ctx, record)
			if err != nil || fresh == 0 || now.Silenced || record.HiddenAtVersion != nil {
				return err
			}
			return in.add(ctx, c, now.Occasion)
		})
	})
}

func (in *inbox) add(ctx context.Context, c cause, occasion int64) error {
	id, err := in.notificationFor(ctx, c)
	if err != nil {
		return err
	}
	if err := in.queries.AttachCause(ctx, db.AttachCauseParams{
		NotificationID: id, RecipientID: c.recipient, ActorID: c.actor, Kind: c.kind, TargetID: c.target, Occasion: occasion,
	}); err != nil {
		return err
	}
	if _, err := in.queries.Recount(ctx, 1, in.next(), []int64{id}); err != nil {
		return err
	}
	return in.log(ctx, social.Upserted, id)
}

// notificationFor returns the unread group that a cause joins, or a new notification.
func (in *inbox) notificationFor(ctx context.Context, c cause) (social.NotificationID, error) {
	if c.kind.Groups() {
		if id, err := in.queries.UnreadGroup(ctx, c.recipient, c.kind, c.target); !pg.NoRows(err) {
			return id, err
		}
	}
	in.unread++
	return in.queries.InsertNotification(ctx, c.recipient, c.kind, c.target)
}
