package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
	"github.com/refract/refract/writers/txn"
)

// record is a row of notification_causes. A cause is recorded even when it
// notifies nobody, so that no replay notifies after an unmute or a new follow.
type record struct {
	cause
	OccurredAt      time.Time             `json:"occurred_at"`
	Occasion        int64                 `json:"occasion"`
	HiddenAtVersion int64                 `json:"hidden_at_version,omitzero"`
	NotificationID  social.NotificationID `json:"notification_id,omitzero"`
}

// notify rereads causes under their inboxes' locks. A block or a mute takes the same
// lock, so it is either seen here or withdraws what is written here.
func (w Inboxes) notify(ctx context.Context, reported []record) error {
	return txn.Run(ctx, w.DB, func(tx *txn.Tx) error {
		queries := db.New(tx)
		reported, err := amongTheUndeleted(ctx, queries, reported)
		if err != nil {
			return err
		}
		return w.changeAll(ctx, tx, each.To(reported, func(r record) int64 { return r.Recipient }), func(locked inboxSet) error {
			fresh, arrivals, err := judge(ctx, queries, reported)
			if err != nil || len(fresh) == 0 {
				return err
			}
			if err := arrivals.open(ctx, queries); err != nil {
				return err
			}
			encoded, err := json.Marshal(fresh)
			if err == nil {
				err = queries.RecordCauses(ctx, encoded)
			}
			if err != nil {
				return err
			}
			return arrivals.count(ctx, queries, locked)
		})
	})
}

// amongTheUndeleted drops the causes that involve a deleted person, and holds off the
// deletion of the others, so that an erasure leaves nothing behind.
func amongTheUndeleted(ctx context.Context, queries *db.Queries, records []record) ([]record, error) {
	parties := func(r record) []social.UserID { return []social.UserID{cmp.Or(r.Actor, r.Recipient), r.Recipient} }
	present, err := queries.LockParties(ctx, slices.Concat(each.To(records, parties)...))
	return each.Where(records, func(r record) bool {
		return !slices.ContainsFunc(parties(r), func(party social.UserID) bool { return !slices.Contains(present, party) })
	}), err
}

// judge returns the causes that are to be recorded, and the notifications that some of them make.
func judge(ctx context.Context, queries *db.Queries, reported []record) (fresh []*record, made arrivals, err error) {
	var asked db.FreshCausesParams
	for _, r := range reported {
		post := social.PostID(0)
		if r.Kind.Target() == ident.Post {
			post = r.Target
		}
		asked.Kinds, asked.Targets, asked.Posts = append(asked.Kinds, string(r.Kind)), append(asked.Targets, r.Target), append(asked.Posts, post)
		asked.Recipients, asked.Actors = append(asked.Recipients, r.Recipient), append(asked.Actors, r.Actor)
	}
	rows, err := queries.FreshCauses(ctx, asked)
	for _, now := range rows {
		r := new(reported[now.Place-1])
		r.Occasion, fresh = now.Occasion, append(fresh, r)
		switch {
		case now.Silenced:
		case now.HiddenAtVersion != 0:
			r.HiddenAtVersion = now.HiddenAtVersion
		default:
			made.add(r, now.UnreadID)
		}
	}
	return fresh, made, err
}
