package notify

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
)

// Topics carry the events that can cause a notification.
var Topics = []event.Topic{event.Posts, event.Reactions, event.Relations, event.Communities, event.Reconciliations}

// concurrency bounds the transactions that one batch runs at once.
const concurrency = 4

// cause is a reason to notify someone, as an event reports it. It may no longer stand.
type cause struct {
	kind      social.NotificationKind
	recipient social.UserID
	actor     social.UserID
	target    int64
}

// postParties holds whom each post of a batch concerns.
type postParties = map[social.PostID]db.PostPartiesRow

// HandleEvents notifies whomever the events concern.
func (w Inboxes) HandleEvents(ctx context.Context, events []event.Event) error {
	rows, err := db.New(w.DB).PostParties(ctx, each.To(events, func(e event.Event) int64 { return ident.Post.Parse(e.AggregateID) }))
	if err != nil {
		return err
	}
	posts, firstSeen := each.By(rows, func(row db.PostPartiesRow) social.PostID { return row.ID }), map[cause]time.Time{}
	for _, e := range events {
		causes, err := w.causesOf(ctx, e, posts)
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

func (w Inboxes) causesOf(ctx context.Context, e event.Event, posts postParties) ([]cause, error) {
	switch e.Name {
	case event.FollowStarted, event.FollowRequested, event.FollowAccepted:
		return followCauses(e)
	case event.JoinRequested, event.JoinAccepted:
		return w.joinCauses(ctx, e)
	case event.PostLiked, event.PostReposted, event.PostPublished, event.PostUpdated, event.PostRestored, event.PostReinstated:
		return postCauses(e, posts)
	case event.DiscrepanciesFound:
		return w.windowCauses(ctx, e)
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

func postCauses(e event.Event, posts postParties) (causes []cause, err error) {
	id, err := e.Aggregate(ident.Post)
	post, exists := posts[id]
	if err != nil || !exists {
		return nil, err
	}
	if kind, isReaction := reactionKinds[e.Name]; isReaction {
		actor, err := e.User()
		return []cause{{kind: kind, recipient: post.AuthorID, actor: actor, target: id}}, err
	}
	// Someone who is answered or quoted is not also told that the post mentions them.
	recipients := map[social.UserID]social.NotificationKind{}
	for _, mention := range post.Mentions {
		recipients[mention.UserID] = social.NotifyMention
	}
	recipients[post.Quoted], recipients[post.RepliedTo] = social.NotifyQuote, social.NotifyReply
	delete(recipients, 0)
	for recipient, kind := range recipients {
		causes = append(causes, cause{kind: kind, recipient: recipient, actor: post.AuthorID, target: id})
	}
	return causes, nil
}

var reactionKinds = map[event.Name]social.NotificationKind{event.PostLiked: social.NotifyLike, event.PostReposted: social.NotifyRepost}

func (w Inboxes) joinCauses(ctx context.Context, e event.Event) ([]cause, error) {
	community, err := e.Aggregate(ident.Community)
	if err != nil {
		return nil, err
	}
	joiner, err := e.User()
	if err != nil {
		return nil, err
	}
	if e.Name == event.JoinAccepted {
		admitters, err := db.New(w.DB).AdmittedBy(ctx, community, joiner)
		return each.To(admitters, func(admitter social.UserID) cause {
			return cause{kind: social.NotifyJoinAccepted, recipient: joiner, actor: admitter, target: community}
		}), err
	}
	moderators, err := db.New(w.DB).Moderators(ctx, community)
	return each.To(moderators, func(moderator social.UserID) cause {
		return cause{kind: social.NotifyJoinRequest, recipient: moderator, actor: joiner, target: community}
	}), err
}

func (w Inboxes) windowCauses(ctx context.Context, e event.Event) ([]cause, error) {
	window, err := e.Aggregate(ident.Reconciliation)
	if err != nil {
		return nil, err
	}
	members, err := db.New(w.DB).Members(ctx, billing.Window(window).MerchantID())
	return each.To(each.Where(members, func(m db.MembersRow) bool { return m.Role.KeepsBooks() }), func(m db.MembersRow) cause {
		return cause{kind: social.NotifyBillDiscrepancy, recipient: m.UserID, actor: social.System, target: window}
	}), err
}
