// Package notify writes inboxes. Every change locks the recipient's inbox row,
// and commits the notification, the unread count and the change log together,
// which is why the badge always equals the list. It may import other writers and internal, less docstore.
package notify

import (
	"context"

	"github.com/refract/refract/internal/cache"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
	"github.com/refract/refract/writers/txn"
)

// maxListed is the most notifications that one change names. Past it, clients are told to load afresh.
const maxListed = 100

// Inboxes writes notifications and their read markers.
type Inboxes struct {
	DB    *pg.DB
	Cache *cache.Cache
}

// inbox is one person's locked inbox.
type inbox struct {
	queries  *db.Queries
	owner    social.UserID
	revision int64
	unread   int
}

// change runs work on a locked inbox, and announces whatever work logged.
func (w Inboxes) change(ctx context.Context, tx *txn.Tx, owner social.UserID, work func(*inbox) error) error {
	queries := db.New(tx)
	before, err := queries.LockInbox(ctx, owner)
	if err != nil {
		return err
	}
	in := &inbox{queries, owner, before.Revision, before.Unread}
	if err := work(in); err != nil || in.revision == before.Revision {
		return err
	}
	tx.Emit(event.Inboxes.New(event.InboxChanged, ident.User.Format(owner), in.revision))
	tx.AfterCommit(func() { w.Cache.Publish(ctx, cache.InboxWakeUps, ident.User.Format(owner)) })
	return nil
}

// next is the revision to stamp on rows that are about to be logged.
func (in *inbox) next() int64 { return in.revision + 1 }

// log records a change to some notifications, with the unread count as it now stands.
func (in *inbox) log(ctx context.Context, kind social.InboxChangeKind, ids ...social.NotificationID) error {
	if len(ids) == 0 {
		return nil
	}
	if len(ids) > maxListed {
		kind, ids = social.Sync, []social.NotificationID{}
	}
	in.revision++
	return in.queries.LogChange(ctx, db.LogChangeParams{
		UserID: in.owner, Revision: in.revision, Kind: kind, NotificationIDs: ids, Unread: in.unread,
	})
}
