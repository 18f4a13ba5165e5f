package notify

import (
	"context"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
	"github.com/refract/refract/writers/txn"
)

// SetPreference applies to what happens from now on, and to the pushes that are still waiting.
func (w Inboxes) SetPreference(ctx context.Context, p social.NotificationPreference) error {
	return txn.EvenIfSuspended(ctx, w.DB, func(tx *txn.Tx) error {
		return db.New(tx).SetPreference(ctx, db.SetPreferenceParams{UserID: tx.Viewer, Kind: p.Kind, Inbox: p.Inbox, Push: p.Push, OnlyFollowed: p.OnlyFromFollowed})
	})
}
