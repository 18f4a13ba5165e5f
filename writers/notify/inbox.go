// Package notify writes inboxes. Every change locks the recipient's inbox row,
// and commits the notification, the unread count and the change log together,
// which is why the badge always equals the list. It may import other writers and internal, less docstore.
package notify

import (
	"context"
	"encoding/json"

	"github.com/refract/refract/internal/cache"
	"github.com/refract/refract/internal/each"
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
	logged   []logEntry
}

// logEntry is a row of inbox_changes.
type logEntry struct {
	Owner    social.UserID           `json:"user_id"`
	Revision int64                   `json:"revision"`
	Kind     social.InboxChangeKind  `json:"kind"`
	IDs      []social.NotificationID `json:"notification_ids"`
	Unread   int                     `json:"unread"`
}

type inboxSet = map[social.UserID]*inbox

// lock waits for an inbox only if it wants no other. Of several it takes those that
// are free, so that one which is held for long keeps nobody else out of theirs.
func lock(ctx context.Context, queries *db.Queries, owners []social.UserID) ([]db.Inbox, error) {
	if owners = each.Distinct(owners); len(owners) != 1 {
		return queries.LockFreeInboxes(ctx, owners)
	}
	row, err := queries.LockInbox(ctx, owners[0])
	return []db.Inbox{row}, err
}

// changeAll runs work on the inboxes that it could lock, then saves and announces whatever work logged.
func (w Inboxes) changeAll(ctx context.Context, tx *txn.Tx, owners []social.UserID, work func(inboxSet) error) error {
	queries := db.New(tx)
	rows, err := lock(ctx, queries, owners)
	if err != nil {
		return err
	}
	locked := each.To(rows, func(row db.Inbox) *inbox {
		return &inbox{queries: queries, owner: row.UserID, revision: row.Revision, unread: row.Unread}
	})
	if err := work(each.By(locked, func(in *inbox) social.UserID { return in.owner })); err != nil {
		return err
	}
	var entries []logEntry
	var changed []string
	for _, in := range each.Where(locked, func(in *inbox) bool { return len(in.logged) > 0 }) {
		entries, changed = append(entries, in.logged...), append(changed, ident.User.Format(in.owner))
		tx.Emit(event.Inboxes.New(event.InboxChanged, ident.User.Format(in.owner), in.revision))
	}
	if len(entries) == 0 {
		return nil
	}
	tx.AfterCommit(func() { w.Cache.Publish(ctx, cache.InboxWakeUps, changed...) })
	encoded, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	return queries.LogChanges(ctx, encoded)
}

func (w Inboxes) change(ctx context.Context, tx *txn.Tx, owner social.UserID, work func(*inbox) error) error {
	return w.changeAll(ctx, tx, []social.UserID{owner}, func(locked inboxSet) error { return work(locked[owner]) })
}

// next is the revision to stamp on rows that are about to be logged.
func (in *inbox) next() int64 { return in.revision + 1 }

// log records a change to some notifications, with the unread count as it now stands.
func (in *inbox) log(kind social.InboxChangeKind, ids ...social.NotificationID) {
	if len(ids) == 0 {
		return
	}
	if len(ids) > maxListed {
		kind, ids = social.Sync, []social.NotificationID{}
	}
	in.revision++
	in.logged = append(in.logged, logEntry{in.owner, in.revision, kind, ids, in.unread})
}
