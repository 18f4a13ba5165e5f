package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/notify/db"
	"github.com/refract/refract/writers/txn"
)

// pushedWithin keeps old news, as after a long outage, from waking anyone.
const pushedWithin = 24 * time.Hour

// record is a row of notification_causes. A cause is recorded even when it
// notifies nobody, so that no replay notifies after an unmute or a new follow.
type record struct {
	cause
	OccurredAt      time.Time             `json:"occurred_at"`
	Occasion        int64                 `json:"occasion"`
	HiddenAtVersion int64                 `json:"hidden_at_version,omitzero"`
	NotificationID  social.NotificationID `json:"notification_id,omitzero"`
	Revision        int64                 `json:"revision"`
	isPushed        bool
}

func (r record) recipient() social.UserID { return r.Recipient }

// notify rereads causes under their inboxes' locks. A block or a mute takes the same
// lock, so it is either seen here or withdraws what is written here.
// Each inbox that is busy gets a transaction of its own afterwards.
func (w Inboxes) notify(ctx context.Context, reported []record) error {
	var busy []record
	err := txn.Run(ctx, w.DB, func(tx *txn.Tx) error {
		queries := db.New(tx)
		present, err := withoutDeleted(ctx, queries, reported)
		if err != nil {
			return err
		}
		return w.changeAll(ctx, tx, xslices.Map(present, record.recipient), func(locked inboxSet) error {
			busy = lo.Filter(present, func(r record, _ int) bool { return locked[r.Recipient] == nil })
			return w.deliver(ctx, tx.Conn, locked, lo.Filter(present, func(r record, _ int) bool { return locked[r.Recipient] != nil }))
		})
	})
	for _, ofOne := range lo.GroupBy(busy, record.recipient) {
		if err == nil {
			err = w.notify(ctx, ofOne)
		}
	}
	return err
}

func (w Inboxes) deliver(ctx context.Context, tx pg.Conn, locked inboxSet, reported []record) error {
	queries := db.New(tx)
	fresh, made, err := w.freshCauses(ctx, tx, reported)
	if err != nil || len(fresh) == 0 {
		return err
	}
	if err := made.create(ctx, queries); err != nil {
		return err
	}
	for _, r := range fresh {
		r.Revision = locked[r.Recipient].next()
	}
	encoded, err := json.Marshal(fresh)
	if err != nil {
		return err
	}
	if err := queries.RecordCauses(ctx, encoded); err != nil {
		return err
	}
	if pushed := lo.Filter(fresh, func(r *record, _ int) bool { return r.isPushed }); len(pushed) > 0 {
		if err := db.New(tx.Deferred()).AddPushCauses(ctx, lo.Must(json.Marshal(pushed)), xslices.Map(pushed, func(r *record) int64 { return r.Recipient }), w.HasOwnSender); err != nil {
			return err
		}
	}
	return made.count(ctx, queries, locked)
}

// withoutDeleted drops the causes that involve a deleted person. It locks the other people against deletion, so that an erasure misses nothing.
func withoutDeleted(ctx context.Context, queries *db.Queries, records []record) ([]record, error) {
	parties := func(r record) []social.UserID { return []social.UserID{cmp.Or(r.Actor, r.Recipient), r.Recipient} }
	present, err := queries.LockParties(ctx, slices.Concat(xslices.Map(records, parties)...))
	return lo.Filter(records, func(r record, _ int) bool {
		return !slices.ContainsFunc(parties(r), func(party social.UserID) bool { return !slices.Contains(present, party) })
	}), err
}

// freshCauses returns the causes that are to be recorded, and the notifications that some of them make.
func (w Inboxes) freshCauses(ctx context.Context, tx pg.Conn, reported []record) (fresh []*record, made arrivals, err error) {
	asked := db.FreshCausesParams{HasOwnSender: w.HasOwnSender}
	for _, r := range reported {
		asked.Kinds, asked.Targets = append(asked.Kinds, string(r.Kind)), append(asked.Targets, r.Target)
		asked.Recipients, asked.Actors = append(asked.Recipients, r.Recipient), append(asked.Actors, r.Actor)
	}
	rows, err := db.New(tx).FreshCauses(ctx, asked)
	if err != nil {
		return nil, nil, err
	}
	type target struct {
		facts.Judged
		isMuted bool
	}
	posts, err := facts.Load(ctx, tx, func(v *facts.View) []target {
		return xslices.Map(rows, func(now db.FreshCausesRow) (post target) {
			if r := reported[now.Place-1]; r.Kind.Target() == ident.Post {
				post.Judged = v.Judge(r.Recipient, r.Target)
				post.isMuted = v.Muting(post.Judged).HidesFromInbox()
			}
			return post
		})
	})
	for i, post := range posts {
		now := rows[i]
		// A cause whose post was hidden from the recipient is judged again only after an edit.
		if now.HiddenAtVersion != 0 && (post.Post == nil || post.Post.Version <= now.HiddenAtVersion) {
			continue
		}
		r := new(reported[now.Place-1]) // a copy, since the transaction may run again
		r.Occasion, fresh = now.Occasion, append(fresh, r)
		switch {
		case now.Silenced, post.isMuted:
		case post.Post != nil && !post.IsOpen():
			r.HiddenAtVersion = post.Post.Version
		default:
			if r.isPushed = now.WantsPush && time.Since(r.OccurredAt) < pushedWithin; now.WantsInbox {
				made.add(r, now.UnreadID)
			}
		}
	}
	return fresh, made, err
}
