package notify

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
)

// Topics carry the events that can cause a notification.
var Topics = []event.Topic{event.Posts, event.Reactions, event.Relations}

// concurrency bounds the transactions that one batch runs at once.
const concurrency = 4

// cause is a reason to notify someone, as an event reports it. It may no longer stand.
type cause struct {
	kind      social.NotificationKind
	recipient social.UserID
	actor     social.UserID
	target    int64
}

// HandleEvents notifies whomever the events concern.
func (w Inboxes) HandleEvents(ctx context.Context, events []event.Event) error {
	firstSeen := map[cause]time.Time{}
	for _, e := range events {
		causes, err := w.causesOf(ctx, e)
		if err != nil {
			return err
		}
		for _, c := range causes {
			if _, seen := firstSeen[c]; !seen && c.actor != c.recipient {
				firstSeen[c] = e.OccurredAt
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for c, at := range firstSeen {
		group.Go(func() error { return w.notify(ctx, c, at) })
	}
	return group.Wait()
}

func (w Inboxes) causesOf(ctx context.Context, e event.Event) ([]cause, error) {
	switch e.Name {
	case event.FollowStarted, event.FollowRequested, event.FollowAccepted:
		return followCauses(e)
	case event.PostLiked, event.PostPublished, event.PostUpdated, event.PostRestored:
		return w.postCauses(ctx, e)
	default:
		return nil, nil
	}
}

func followCauses(e event.Event) ([]cause, error) {
	follower, err := e.Aggregate(ident.User)
	if err != nil {
		return nil, err
	}
	followee, err := e.User()
	switch e.Name {
	case event.FollowStarted:
		return []cause{{kind: social.NotifyFollow, recipient: followee, actor: follower, target: followee}}, err
	case event.FollowRequested:
		return []cause{{kind: social.NotifyFollowRequest, recipient: followee, actor: follower, target: follower}}, err
	default:
		return []cause{{kind: social.NotifyFollowAccepted, recipient: follower, actor: followee, target: followee}}, err
	}
}

func (w Inboxes) postCauses(ctx context.Context, e event.Event) (causes []cause, err error) {
	id, err := e.Aggregate(ident.Post)
	if err != nil {
		return nil, err
	}
	post, err := db.New(w.DB).PostParties(ctx, id)
	if pg.NoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if e.Name == event.PostLiked {
		liker, err := e.User()
		return []cause{{kind: social.NotifyLike, recipient: post.AuthorID, actor: liker, target: id}}, err
	}
	for _, mention := range post.Mentions {
		causes = append(causes, cause{kind: social.NotifyMention, recipient: mention.UserID, actor: post.AuthorID, target: id})
	}
	return causes, nil
}
