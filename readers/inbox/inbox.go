// Package inbox reads the viewer's notifications and badge, and streams their changes.
package inbox

import (
	"context"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/text"
	inboxstore "github.com/refract/refract/projections/inbox"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/inbox/db"
	"github.com/refract/refract/readers/lists"
)

const (
	actorsShown   = 3
	excerptLength = 120
	// badgeExactUpTo is the most unread notifications that are checked one by one for a badge.
	badgeExactUpTo = 200
)

// Notification is a card with its actors and target as they can be seen now.
type Notification struct {
	inboxstore.Card
	Actors  []*gate.User
	Target  NotificationTarget
	Excerpt *string
	// isMuted says that the viewer has muted its post, and isLeaving that it is hidden until a sweep withdraws it.
	isMuted, isLeaving bool
	// isStoredAsRead differs from IsRead until a worker has stored that it lapsed.
	isStoredAsRead bool
}

// NotificationTarget is whatever a tap can lead to.
type NotificationTarget interface{ ident.Node }

func (n *Notification) GlobalID() string { return ident.Notification.Format(n.ID) }

func (n *Notification) OccurredAt() time.Time { return n.Time() }

type InboxBadge struct {
	owner       social.UserID
	UnreadCount int
}

func (b *InboxBadge) ID() string { return ident.Badge.Format(b.owner) }

type NotificationConnection struct {
	*page.Of[*Notification]
	DeltaCursor string
}

// Inbox reads the viewer's notifications.
type Inbox struct {
	gate        *gate.Gate
	store       *inboxstore.Lists
	wakeups     *Wakeups
	communities *lists.Communities
	// ByID loads nil for what is not in the viewer's inbox.
	ByID *load.Loader[social.NotificationID, *Notification]
}

func NewInbox(g *gate.Gate, store *inboxstore.Lists, wakeups *Wakeups, communities *lists.Communities) *Inbox {
	in := &Inbox{gate: g, store: store, wakeups: wakeups, communities: communities}
	in.ByID = gate.OwnLoader(g, store.ByID, func(ctx context.Context, cards []inboxstore.Card) ([]*Notification, error) {
		shown, err := in.show(ctx, cards)
		return slices.DeleteFunc(shown, func(n *Notification) bool { return n.isLeaving }), err
	}, func(n *Notification) int64 { return n.ID })
	return in
}

// List reads PostgreSQL while the projection is behind. The delta cursor is read before the
// page, so a stream from it may repeat a change but cannot miss one.
func (in *Inbox) List(ctx context.Context, kinds []social.NotificationKind, unreadOnly bool, request page.Request) (*NotificationConnection, error) {
	viewer, err := in.gate.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	state, err := in.state(ctx, viewer)
	if err != nil {
		return nil, err
	}
	// The projection does not show the outcome of an unfinished sweep.
	source := in.store.Source(ctx, viewer, state.Revision, state.Checked && !state.IsBeingSwept)
	query := inboxstore.Query{RecipientID: viewer, Kinds: slices.Compact(slices.Sorted(slices.Values(kinds))), UnreadOnly: unreadOnly}
	result, err := page.ListOf[inboxstore.Card, *Notification]{
		Scope: in.gate.Cursors.Scope("inbox", query), Source: &source, Fetch: in.store.Candidates(query, &source),
		Admit: func(ctx context.Context, cards []inboxstore.Card) ([]page.On[*Notification], error) {
			shown, err := in.show(ctx, cards)
			return xslices.Map(shown, func(n *Notification) page.On[*Notification] {
				if unreadOnly && n.IsRead {
					return page.On[*Notification]{Reason: page.Stale}
				}
				return page.Admit(n, lo.Ternary(n.isLeaving, page.Muted, ""))
			}), err
		},
	}.Fill(ctx, request)
	if err != nil {
		return nil, err
	}
	return &NotificationConnection{result, in.deltaScope(viewer).Seal(position{state.Revision, state.Stamp})}, nil
}

func (in *Inbox) state(ctx context.Context, viewer social.UserID) (db.InboxStateRow, error) {
	return db.New(in.gate.Main).InboxState(ctx, in.store.Collection.Name(ctx), viewer)
}

func (in *Inbox) Badge(ctx context.Context) (*InboxBadge, error) {
	viewer, err := in.gate.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	return in.badgeOf(ctx, viewer)
}

// badgeOf leaves out the lapsed notifications. Of very many it returns the stored count, which the workers update.
func (in *Inbox) badgeOf(ctx context.Context, viewer social.UserID) (*InboxBadge, error) {
	badge := &InboxBadge{owner: viewer}
	unread, err := db.New(in.gate.Main).Unread(ctx, viewer, badgeExactUpTo+1)
	switch {
	case err != nil || len(unread) == 0:
	case len(unread) > badgeExactUpTo:
		badge.UnreadCount, err = db.New(in.gate.Main).StoredUnread(ctx, viewer)
	default:
		badge.UnreadCount, err = facts.Read(ctx, in.gate.Facts, func(v *facts.View) int {
			return lo.CountBy(unread, func(n db.UnreadRow) bool { return n.IsLive && !v.IsClosedTo(viewer, n.Kind, n.TargetID) })
		})
	}
	return badge, err
}

// withoutLiveCause returns the unread notifications whose causes are all gone or dealt with.
func (in *Inbox) withoutLiveCause(ctx context.Context, cards []inboxstore.Card) ([]social.NotificationID, error) {
	unread := lo.FilterMap(cards, func(card inboxstore.Card, _ int) (social.NotificationID, bool) { return card.ID, !card.IsRead })
	if len(unread) == 0 {
		return nil, nil
	}
	return db.New(in.gate.Main).WithoutLiveCause(ctx, unread)
}

// show counts a notification as read once it has lapsed: its causes are gone, or its post is closed to the viewer.
func (in *Inbox) show(ctx context.Context, cards []inboxstore.Card) ([]*Notification, error) {
	causeless, err := in.withoutLiveCause(ctx, cards)
	if err != nil {
		return nil, err
	}
	shown, err := in.throughGate(ctx, cards)
	// Only what is being withdrawn may be left out, since no delta would tell of its going or its return. A post that is edited to hold a muted word is a placeholder.
	var staying []social.NotificationID
	if muted := lo.FilterMap(shown, func(n *Notification, _ int) (int64, bool) { return n.ID, n.isMuted }); err == nil && len(muted) > 0 {
		staying, err = db.New(in.gate.Main).NotWithdrawn(ctx, muted, cards[0].RecipientID)
	}
	for _, n := range shown {
		n.IsRead, n.isLeaving = n.IsRead || slices.Contains(causeless, n.ID), n.isMuted && !slices.Contains(staying, n.ID)
	}
	return shown, err
}

func (in *Inbox) throughGate(ctx context.Context, cards []inboxstore.Card) ([]*Notification, error) {
	ids := map[ident.Kind][]int64{}
	for _, card := range cards {
		ids[ident.User] = append(ids[ident.User], card.ActorIDs...)
		ids[card.Kind.Target()] = append(ids[card.Kind.Target()], card.TargetID)
	}
	users, err := in.gate.Users(ctx, ids[ident.User])
	if err != nil {
		return nil, err
	}
	communities, err := in.communities.ByIDs(ctx, ids[ident.Community])
	if err != nil {
		return nil, err
	}
	posts, err := in.gate.Posts(ctx, ids[ident.Post])
	return xslices.Map(cards, func(card inboxstore.Card) *Notification {
		n := &Notification{Card: card, isStoredAsRead: card.IsRead}
		n.IsRead = card.IsRead || card.Kind.Target() == ident.Post && !posts[card.TargetID].IsOpen
		for _, id := range card.ActorIDs {
			if actor := users[id].Visible; actor != nil && len(n.Actors) < actorsShown {
				n.Actors = append(n.Actors, actor)
			}
		}
		switch kind, id := card.Kind.Target(), card.TargetID; {
		case kind == ident.Post && posts[id].Muting.HidesFromInbox():
			n.Target, n.isMuted, n.IsRead = gate.Placeholder(id, posts[id]), true, true
		case kind == ident.Post:
			n.Target = gate.OrPlaceholder(id, posts[id])
		case kind == ident.User && users[id].Visible != nil:
			n.Target = users[id].Visible
		case kind == ident.Community && communities[id] != nil:
			n.Target = communities[id]
		}
		if post, ok := n.Target.(*gate.Post); ok {
			n.Excerpt = lo.EmptyableToPtr(text.Start(lo.FromPtrOr(post.ContentWarning, post.Text), excerptLength))
		}
		return n
	}), err
}
