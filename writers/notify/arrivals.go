package notify

import (
	"context"
	"slices"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
)

// arrival is one notification, and the causes that join it in one transaction.
type arrival struct {
	// subject is their cause, less the actor.
	subject cause
	causes  []*record
	// joins is the unread group that was there before, if any.
	joins social.NotificationID
}

type arrivals []*arrival

// add takes the id of an unread notification with the same subject, or 0.
func (all *arrivals) add(r *record, unread social.NotificationID) {
	own := &arrival{subject: cause{Kind: r.Kind, Recipient: r.Recipient, Target: r.Target}, causes: []*record{r}}
	if r.Kind.Groups() {
		if i := slices.IndexFunc(*all, func(a *arrival) bool { return a.subject == own.subject }); i >= 0 {
			// A group stands where its latest cause does.
			own.causes = slices.Concat((*all)[i].causes, own.causes)
			*all = slices.Delete(*all, i, i+1)
		}
		own.joins = unread
	}
	*all = append(*all, own)
}

func (a *arrival) isNew() bool { return a.joins == 0 }

// open makes the notifications that are new, and ties each cause to its own.
func (all arrivals) open(ctx context.Context, queries *db.Queries) error {
	opened, err := insert(ctx, queries, each.Where(all, (*arrival).isNew))
	if err != nil {
		return err
	}
	for _, a := range all {
		id := a.joins
		if a.isNew() {
			id, opened[a.subject] = opened[a.subject][0].ID, opened[a.subject][1:]
		}
		for _, r := range a.causes {
			r.NotificationID = id
		}
	}
	return nil
}

// insert returns the new rows by subject.
func insert(ctx context.Context, queries *db.Queries, unopened arrivals) (map[cause][]db.InsertNotificationsRow, error) {
	if len(unopened) == 0 {
		return nil, nil
	}
	rows, err := queries.InsertNotifications(ctx,
		each.To(unopened, func(a *arrival) int64 { return a.subject.Recipient }),
		each.To(unopened, func(a *arrival) string { return string(a.subject.Kind) }),
		each.To(unopened, func(a *arrival) int64 { return a.subject.Target }))
	return each.Group(rows, func(row db.InsertNotificationsRow) cause {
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
		in, id := locked[a.subject.Recipient], a.causes[0].NotificationID
		if a.isNew() {
			in.unread++
		}
		ids, actors, revisions = append(ids, id), append(actors, len(a.causes)), append(revisions, in.next())
		in.log(social.Upserted, id)
	}
	_, err := queries.Recount(ctx, ids, actors, revisions)
	return err
}
