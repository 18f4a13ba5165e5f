// Package notify writes inboxes. Every change locks the recipient's inbox row,
// and commits the notification, the unread count and the change log together. No change touches more than
// a batch of notifications: the rest is left to a sweep.
package notify

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/notify/db"
	"github.com/refract/refract/writers/txn"
)

const (
	// maxListed is the most notifications that one change names. Past it, clients are told to reload.
	maxListed = 100
	// changedAtOnce is the most notifications that a mutation changes itself, and sweptAtOnce the most that a batch of its sweep does.
	changedAtOnce = 200
	sweptAtOnce   = 1000
)

// Inboxes writes notifications and their read markers.
type Inboxes struct {
	DB    *pg.DB
	Cache *cache.Cache
	// HasOwnSender says that a webhook takes every push, for the operator's native apps.
	HasOwnSender bool
}

// inbox is one person's locked inbox.
type inbox struct {
	conn     pg.Conn
	queries  *db.Queries
	owner    social.UserID
	revision int64
	stamp    int64
	unread   int
	logged   []logEntry
}

// logEntry is a row of inbox_changes.
type logEntry struct {
	Owner         social.UserID           `json:"user_id"`
	Revision      int64                   `json:"revision"`
	Kind          social.InboxChangeKind  `json:"kind"`
	IDs           []social.NotificationID `json:"notification_ids"`
	Unread        int                     `json:"unread"`
	Stamp         int64                   `json:"stamp"`
	PreviousStamp int64                   `json:"previous_stamp"`
}

type inboxSet = map[social.UserID]*inbox

// lock waits for a single inbox. Of several, it takes only the free ones, so that one busy inbox does not hold up the others.
func lock(ctx context.Context, queries *db.Queries, owners []social.UserID) ([]db.Inbox, error) {
	if owners = slices.Compact(slices.Sorted(slices.Values(owners))); len(owners) != 1 {
		return queries.LockFreeInboxes(ctx, owners)
	}
	row, err := queries.LockInbox(ctx, owners[0])
	return []db.Inbox{row}, err
}

// changeAll runs work on the inboxes that it could lock, then saves and publishes the changes that work logged.
func (w Inboxes) changeAll(ctx context.Context, tx *txn.Tx, owners []social.UserID, work func(inboxSet) error) error {
	queries := db.New(tx)
	rows, err := lock(ctx, queries, owners)
	if err != nil {
		return err
	}
	locked := xslices.Map(rows, func(row db.Inbox) *inbox {
		return &inbox{conn: tx.Conn, queries: queries, owner: row.UserID, revision: row.Revision, stamp: row.Stamp, unread: row.Unread}
	})
	if err := work(lo.KeyBy(locked, func(in *inbox) social.UserID { return in.owner })); err != nil {
		return err
	}
	var entries []logEntry
	var changed []string
	for _, in := range lo.Filter(locked, func(in *inbox, _ int) bool { return len(in.logged) > 0 }) {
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

// changeEach runs work on several inboxes: on those that are free in one transaction, and then on each of the others.
func (w Inboxes) changeEach(ctx context.Context, owners []social.UserID, work func(*inbox) error) error {
	var busy []social.UserID
	err := txn.Run(ctx, w.DB, func(tx *txn.Tx) error {
		return w.changeAll(ctx, tx, owners, func(locked inboxSet) error {
			busy = lo.Filter(owners, func(owner social.UserID, _ int) bool { return locked[owner] == nil })
			for _, in := range locked {
				if err := work(in); err != nil {
					return err
				}
			}
			return nil
		})
	})
	for _, owner := range busy {
		if err == nil {
			err = w.changeEach(ctx, []social.UserID{owner}, work)
		}
	}
	return err
}

// next is the revision to record in rows that are about to be logged.
func (in *inbox) next() int64 { return in.revision + 1 }

// log records a change to some notifications, with the current unread count.
func (in *inbox) log(kind social.InboxChangeKind, ids ...social.NotificationID) {
	if len(ids) == 0 {
		return
	}
	if len(ids) > maxListed {
		kind, ids = social.Sync, nil
	}
	in.append(kind, ids)
}

func (in *inbox) append(kind social.InboxChangeKind, ids []social.NotificationID) {
	previous := in.stamp
	in.revision, in.stamp = in.next(), rand.Int64()
	in.logged = append(in.logged, logEntry{in.owner, in.revision, kind, append([]social.NotificationID{}, ids...), in.unread, in.stamp, previous})
}

// leaveToSweep has a worker finish a change, and tells clients to load the inbox as it will then be.
func (in *inbox) leaveToSweep(ctx context.Context, scope string, actor social.UserID, upTo int64) error {
	in.append(social.Sync, nil)
	return in.queries.AddSweep(ctx, db.AddSweepParams{Scope: scope, SubjectID: in.owner, ActorID: actor, Revision: upTo})
}
