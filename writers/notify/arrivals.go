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
			own.causes = append((*all)[i].causes, r)
			*all = slices.Delete(*all, i, i+1)
		}
		own.joins = unread
	}
	*all = append(*all, own)
}

// open makes the notifications that are new, and ties each cause to its own.
func (all arrivals) open(ctx context.Context, queries *db.Queries) error {
	unopened := each.Where(all, func(a *arrival) bool { return a.joins == 0 })
	ids, err := queries.InsertNotifications(ctx,
		each.To(unopened, func(a *arrival) int64 { return a.subject.Recipient }),
		each.To(unopened, func(a *arrival) string { return string(a.subject.Kind) }),
		each.To(unopened, func(a *arrival) int64 { return a.subject.Target }))
	if err != nil {
		return err
	}
	slices.Sort(ids) // they are drawn in the order of the rows
	for _, a := range all {
		id := a.joins
		if id == 0 {
			id, ids = ids[0], ids[1:]
		}
		for _, r := range a.causes {
			r.NotificationID = id
		}
	}
	return nil
}

// count brings the notifications and their inboxes up to date with the recorded causes.
func (all arrivals) count(ctx context.Context, queries *db.Queries, locked inboxSet) error {
	var ids, revisions []int64
	var actors []int
	for _, a := range all {
		in, id := locked[a.subject.Recipient], a.causes[0].NotificationID
		if a.joins == 0 {
			in.unread++
		}
		ids, actors, revisions = append(ids, id), append(actors, len(a.causes)), append(revisions, in.next())
		in.log(social.Upserted, id)
	}
	_, err := queries.Recount(ctx, ids, actors, revisions)
	return err
}
