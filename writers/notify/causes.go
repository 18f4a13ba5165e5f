package notify

import (
	"cmp"
	"context"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/notify/db"
)

// Topics carry the events that can cause a notification, or make one lapse.
var Topics = []event.Topic{event.Posts, event.Reactions, event.Relations, event.Communities, event.Moderation, event.Merchants, event.Reconciliations}

// causesAtOnce bounds one transaction, and so the time that it keeps its inboxes locked.
const causesAtOnce = 100

// cause is a reason to notify someone, as an event reports it. It may have been undone since.
type cause struct {
	Kind      social.NotificationKind `json:"kind"`
	Recipient social.UserID           `json:"recipient_id"`
	Actor     social.UserID           `json:"actor_id"`
	Target    int64                   `json:"target_id"`
}

// HandleEvents notifies whomever the events concern, and marks what they have made lapse.
func (w Inboxes) HandleEvents(ctx context.Context, events []event.Event) error {
	rows, err := db.New(w.DB).PostParties(ctx, xslices.Map(events, func(e event.Event) int64 { return ident.Post.Parse(e.AggregateID) }))
	if err != nil {
		return err
	}
	b := batch{queries: db.New(w.DB), parties: lo.KeyBy(rows, func(row db.PostPartiesRow) social.PostID { return row.ID })}
	for _, b.event = range events {
		if b.read(ctx); b.err != nil {
			return b.err
		}
	}
	for some := range slices.Chunk(lo.UniqBy(b.reported, func(r record) cause { return r.cause }), causesAtOnce) {
		if err := w.notify(ctx, some); err != nil {
			return err
		}
	}
	return w.findLapses(ctx, b.rechecks)
}

// batch collects what some events mean for inboxes. Its methods read the current event, and keep their first error in err.
type batch struct {
	queries  *db.Queries
	parties  map[social.PostID]db.PostPartiesRow
	event    event.Event
	err      error
	reported []record
	rechecks rechecks
}

// read says, for every event, whom it notifies and which notifications it may make lapse.
func (b *batch) read(ctx context.Context) {
	switch b.event.Name {
	case event.PostLiked:
		b.notifyAuthor(social.NotifyLike)
	case event.PostReposted:
		b.notifyAuthor(social.NotifyRepost)
	case event.PostPublished, event.PostRestored, event.PostReinstated:
		b.notifyAddressees()
	case event.PostUpdated:
		b.notifyAddressees()
		b.recheckPost()
	case event.PostDeleted, event.PostTakenDown, event.PostErased, event.PostUnliked, event.PostUnreposted:
		b.recheckPost()

	case event.FollowRequested:
		follower, followee := b.aggregate(ident.User), b.user()
		b.notify(social.NotifyFollowRequest, follower, follower, followee)
	case event.FollowStarted:
		follower, followee := b.aggregate(ident.User), b.user()
		b.notify(social.NotifyFollow, follower, followee, followee)
		b.recheck(social.NotifyFollowRequest, follower, followee)
	case event.FollowAccepted:
		follower, followee := b.aggregate(ident.User), b.user()
		b.notify(social.NotifyFollowAccepted, followee, followee, follower)
		b.recheck(social.NotifyFollowRequest, follower, followee)
	case event.FollowEnded:
		follower, followee := b.aggregate(ident.User), b.user()
		b.recheck(social.NotifyFollowRequest, follower, followee)
		b.recheck(social.NotifyFollow, follower, followee)
		b.recheckInboxes(follower)
	case event.BlockStarted:
		blocker, blocked := b.aggregate(ident.User), b.user()
		b.recheck(social.NotifyFollowRequest, blocker, blocked)
		b.recheckInboxes(blocker, blocked)

	case event.JoinRequested:
		b.notify(social.NotifyJoinRequest, b.user(), b.aggregate(ident.Community), b.moderators(ctx)...)
	case event.JoinAccepted:
		community, member := b.aggregate(ident.Community), b.user()
		admitters, err := b.queries.AdmittedBy(ctx, community, member)
		b.fail(err)
		for _, admitter := range admitters {
			b.notify(social.NotifyJoinAccepted, admitter, community, member)
		}
		b.recheck(social.NotifyJoinRequest, member, b.moderators(ctx)...)
	case event.MemberJoined:
		b.recheck(social.NotifyJoinRequest, b.user(), b.moderators(ctx)...)
	case event.MemberLeft:
		b.recheck(social.NotifyJoinRequest, b.user(), b.moderators(ctx)...)
		b.recheckInboxes(b.user())
	case event.MemberInvited:
		community, invited := b.aggregate(ident.Community), b.user()
		inviters, err := b.queries.InvitedBy(ctx, community, invited)
		b.fail(err)
		for _, inviter := range inviters {
			b.notify(social.NotifyInvitation, inviter, community, invited)
		}
	case event.CommunityDeleted, event.CommunityTakenDown:
		b.rechecks.communities = append(b.rechecks.communities, b.aggregate(ident.Community))
	case event.InvitationEnded, event.MemberBanned, event.MemberRoleChanged, event.MerchantMembersChanged:
		b.recheckInboxes(b.user())

	case event.ActionTaken:
		b.notify(social.NotifyModeration, social.System, b.aggregate(ident.Action), b.user())
	case event.ReportResolved:
		report := b.aggregate(ident.Report)
		reporters, err := b.queries.Reporters(ctx, report)
		b.fail(err)
		b.notify(social.NotifyReportResolved, social.System, report, reporters...)

	case event.DiscrepanciesFound:
		window := b.aggregate(ident.Reconciliation)
		members, err := b.queries.Members(ctx, billing.Window(window).MerchantID())
		b.fail(err)
		for _, member := range members {
			if member.Role.KeepsBooks() {
				b.notify(social.NotifyBillDiscrepancy, social.System, window, member.UserID)
			}
		}
	}
}

func (b *batch) notify(kind social.NotificationKind, actor social.UserID, target int64, recipients ...social.UserID) {
	if b.event.IsImported {
		return
	}
	for _, recipient := range lo.Without(recipients, actor) {
		b.reported = append(b.reported, record{cause: cause{kind, recipient, actor, target}, OccurredAt: b.event.OccurredAt})
	}
}

func (b *batch) notifyAuthor(kind social.NotificationKind) {
	if post, exists := b.parties[b.aggregate(ident.Post)]; exists {
		b.notify(kind, b.user(), post.ID, post.AuthorID)
	}
}

// notifyAddressees tells each person once: a reply outranks a quote, and a quote a mention.
func (b *batch) notifyAddressees() {
	post := b.parties[b.aggregate(ident.Post)]
	kinds := map[social.UserID]social.NotificationKind{}
	for _, mention := range post.Mentions {
		kinds[mention.UserID] = social.NotifyMention
	}
	kinds[post.Quoted], kinds[post.RepliedTo] = social.NotifyQuote, social.NotifyReply
	delete(kinds, 0)
	for recipient, kind := range kinds {
		b.notify(kind, post.AuthorID, post.ID, recipient)
	}
}

func (b *batch) recheck(kind social.NotificationKind, actor social.UserID, recipients ...social.UserID) {
	for _, recipient := range recipients {
		b.rechecks.causes = append(b.rechecks.causes, cause{Kind: kind, Recipient: recipient, Actor: actor})
	}
}

func (b *batch) recheckPost() { b.rechecks.posts = append(b.rechecks.posts, b.aggregate(ident.Post)) }

func (b *batch) recheckInboxes(recipients ...social.UserID) {
	b.rechecks.recipients = append(b.rechecks.recipients, recipients...)
}

func (b *batch) moderators(ctx context.Context) []social.UserID {
	moderators, err := b.queries.Moderators(ctx, b.aggregate(ident.Community))
	b.fail(err)
	return moderators
}

func (b *batch) aggregate(kind ident.Kind) int64 {
	id, err := b.event.Aggregate(kind)
	b.fail(err)
	return id
}

func (b *batch) user() social.UserID {
	id, err := b.event.User()
	b.fail(err)
	return id
}

func (b *batch) fail(err error) { b.err = cmp.Or(b.err, err) }
