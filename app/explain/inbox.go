package explain

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/refract/refract/app"
	"github.com/refract/refract/app/explain/db"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/handles"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/projections"
)

// Inbox follows the latest act about a post that should notify a person: anyone's, or that of one actor.
func Inbox(ctx context.Context, stores *app.Stores, handle string, post social.PostID, actor string) (Explanation, error) {
	q, err := inquire(ctx, stores, "the inbox", handle, post)
	if err != nil {
		return Explanation{}, err
	}
	actors, err := handles.Resolve(ctx, q.Main, social.FoldHandle(actor))
	actorID := actors[social.FoldHandle(actor)]
	if err != nil || actor != "" && actorID == 0 {
		return Explanation{}, cmp.Or(err, fmt.Errorf("nobody has the handle %q", actor))
	}
	cause, err := q.queries.LatestCause(ctx, q.reader, post, actorID)
	if pg.NoRows(err) {
		q.need("cause", holds("nothing about it concerns @%s", q.handle).
			but(byDesign+"a post notifies those whom it answers, quotes or mentions, and its author of others' likes and reposts."))
		return q.Explanation, nil
	}
	if err != nil {
		return Explanation{}, err
	}
	q.need("cause", holds("a %s by @%s, at %s", cause.Kind, cause.Actor, stamp(cause.CreatedAt)))
	if q.post.Status == social.Draft {
		q.need("published", q.published())
		return q.Explanation, nil
	}
	if err := q.toNotification(ctx, cause, func() (db.LatestCauseRow, error) { return q.queries.LatestCause(ctx, q.reader, post, cause.ActorID) }); err != nil {
		return Explanation{}, err
	}
	q.need("gate", q.gate(q.muting.HidesFromInbox()))
	return q.Explanation, nil
}

// toNotification reads the cause again once the notifier has had its time. Only a notification that exists is followed further.
func (q *inquiry) toNotification(ctx context.Context, cause db.LatestCauseRow, reread func() (db.LatestCauseRow, error)) error {
	act := trail{q.Main, event.Posts, q.Post, 0, nil, cause.CreatedAt}
	if cause.Kind == string(social.NotifyLike) || cause.Kind == string(social.NotifyRepost) {
		act.topic, act.data = event.Reactions, object{"userId": ident.User.Format(cause.ActorID)}
	}
	if _, err := act.latest(ctx, object{"imported": true}); err == nil && cause.NotificationID == 0 {
		q.need("notified", holds("there is no notification for it").but(byDesign+"it was imported, which notifies nobody."))
		return nil
	}
	behind := act.await(ctx, q.Stores, q.Notifier())
	cause, err := reread()
	if err == nil {
		err = q.toConsumer(ctx, q.Stores, act, q.Notifier().Name, behind, cause.IsRecorded)
	}
	if q.need("notified", q.notified(cause)); err != nil || cause.NotificationID == 0 {
		return err
	}
	table, err := inUse(ctx, q.Stores, "inbox")
	if err == nil {
		ref := docstore.Ref{ID: ident.Notification.Format(cause.NotificationID), Route: projections.ListRoute(q.reader)}
		q.add("projected", projected(ctx, table, ref, act.await(ctx, q.Stores, table.Consumer())))
	}
	return err
}

func (q *inquiry) notified(cause db.LatestCauseRow) Link {
	none := holds("there is no notification for it")
	switch {
	case cause.NotificationID != 0:
		return holds("it is in %s", ident.Notification.Format(cause.NotificationID))
	case !cause.IsRecorded && time.Since(cause.CreatedAt) > q.OutboxRetention():
		return none.but("It was imported, which notifies nobody, or its event was lost too long ago for a replay.")
	case !cause.IsRecorded:
		return none.but("Its event has not been handled. If the broker has lost it, run: refract replay --since %s", time.Since(cause.CreatedAt).Truncate(time.Hour)+time.Hour)
	case cause.WasHidden:
		return none.but(byDesign+"@%s could not see the post at that time.", q.handle)
	case !cause.IsWanted:
		return none.but(byDesign+"the preferences of @%s leave it out.", q.handle)
	default:
		return none.but(byDesign + "a block, a mute, a suspension or a preference of that time has kept it out, or withdrawn it for good. Nor does an import notify.")
	}
}
