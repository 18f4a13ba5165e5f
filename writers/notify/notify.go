package notify

import (
	"context"
	"time"

	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
	"github.com/refract/refract/writers/txn"
)

// notify rereads a cause under the inbox's lock. A block or a mute takes the same
// lock, so it is either seen here or withdraws what is written here.
func (w Inboxes) notify(ctx context.Context, c cause, at time.Time) error {
	return txn.Run(ctx, w.DB, func(tx *txn.Tx) error {
		return w.change(ctx, tx, c.recipient, func(in *inbox) error {
			now, err := in.queries.RereadCause(ctx, db.RereadCauseParams{Kind: c.kind, RecipientID: c.recipient, ActorID: c.actor, TargetID: c.target})
			if err != nil || now.Occasion < 0 {
				return err
			}
			// A post out of sight leaves no record, so it can still notify when it is opened
			// up. A silenced cause leaves one, so that no replay notifies after an unmute.
			if c.kind.TargetsPost() && !now.Silenced {
				if visible, err := in.queries.MaySeePost(ctx, c.recipient, c.target); err != nil || !visible {
					return err
				}
			}
			fresh, err := in.queries.InsertCause(ctx, db.InsertCauseParams{
				RecipientID: c.recipient, ActorID: c.actor, Kind: c.kind, TargetID: c.target, Occasion: now.Occasion, OccurredAt: at,
			})
			if err != nil || fresh == 0 || now.Silenced {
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

// Withdraw takes an actor out of a recipient's inbox, as part of a block or a mute.
func (w Inboxes) Withdraw(ctx context.Context, tx *txn.Tx, recipient, actor social.UserID) error {
	return w.change(ctx, tx, recipient, func(in *inbox) error {
		ids, err := in.queries.DetachCauses(ctx, recipient, actor)
		if err != nil || len(ids) == 0 {
			return err
		}
		touched, err := in.queries.Recount(ctx, -1, in.next(), ids)
		if err != nil {
			return err
		}
		var removed, shrunk []social.NotificationID
		for _, notification := range touched {
			if notification.ActorCount > 0 {
				shrunk = append(shrunk, notification.ID)
				continue
			}
			removed = append(removed, notification.ID)
			if !notification.IsRead {
				in.unread--
			}
		}
		if len(touched) > maxListed {
			return in.log(ctx, social.Sync, ids...)
		}
		for _, id := range shrunk {
			if err := in.log(ctx, social.Upserted, id); err != nil {
				return err
			}
		}
		return in.log(ctx, social.Removed, removed...)
	})
}
