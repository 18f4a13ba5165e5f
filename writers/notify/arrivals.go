package notify

import (
	"context"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
)

// arrival is one notification, and the causes that are added to it in one transaction.
type arrival struct {
	// key is the grouping key: the cause without its actor.
	key    cause
	causes []*record
	// joins is the existing unread notification that the causes are added to, if any.
	joins social.NotificationID
}

type arrivals []*arrival

// add takes the id of an unread notification with the same key, or 0.
func (all *arrivals) add(r *record, unread social.NotificationID) {
	own := &arrival{key: cause{Kind: r.Kind, Recipient: r.Recipient, Target: r.Target}, causes: []*record{r}}
	if r.Kind.Groups() {
		if i := slices.IndexFunc(*all, func(a *arrival) bool { return a.key == own.key }); i >= 0 {
			// A group takes the position of its latest cause.
			own.causes = slices.Concat((*all)[i].causes, own.causes)
			*all = slices.Delete(*all, i, i+1)
		}
		own.joins = unread
	}
	*all = append(*all, own)
}

func (a *arrival) isNew() bool { return a.joins == 0 }

// create inserts the new notifications, and links each cause to its notification.
func (all arrivals) create(ctx context.Context, queries *db.Queries) error {
	created, err := insert(ctx, queries, lo.Filter(all, func(a *arrival, _ int) bool { return a.isNew() }))
	if err != nil {
		return err
	}
	for _, a := range all {
		id := a.joins
		if a.isNew() {
			id, created[a.key] = created[a.key][0].ID, created[a.key][1:]
		}
		for _, r := range a.causes {
			r.NotificationID = id
		}
	}
	return nil
}

// insert returns the new rows by key.
func insert(ctx context.Context, queries *db.Queries, added arrivals) (map[cause][]db.InsertNotificationsRow, error) {
	if len(added) == 0 {
		return nil, nil
	}
	rows, err := queries.InsertNotifications(ctx,
		xslices.Map(added, func(a *arrival) int64 { return a.key.Recipient }),
		xslices.Map(added, func(a *arrival) string { return string(a.key.Kind) }),
		xslices.Map(added, func(a *arrival) int64 { return a.key.Target }))
	return lo.GroupBy(rows, func(row db.InsertNotificationsRow) cause {
		return cause{Kind: row.Kind, Recipient: row.RecipientID, Target: row.TargetID}
	}), err
}

// count brings the notifications and their inboxes up to date with the recorded causes.
func (all arrivals) count(ctx context.Context, queries *db.Queries, locked inboxSet) error {
	if len(all) == 0 {
		return nil
	}
	var ids, revisions []int64
	var actors []int
	for _, a := range all {
		in, id := locked[a.key.Recipient], a.causes[0].NotificationID
		if a.isNew() {
			in.unread++
		}
		ids, actors, revisions = append(ids, id), append(actors, len(a.causes)), append(revisions, in.next())
		in.log(social.Upserted, id)
	}
	_, err := queries.Recount(ctx, ids, actors, revisions)
	return err
}
