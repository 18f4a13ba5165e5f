package resolvers

import (
	"context"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/inbox"
)

func (r query) Inbox(ctx context.Context, kinds []social.NotificationKind, unreadOnly *bool, first *int, after *string) (*inbox.NotificationConnection, error) {
	return r.read.Inbox.List(ctx, kinds, lo.FromPtrOr(unreadOnly, false), page.NewRequest(first, after))
}

type notification struct{ *Schema }

func (r *Schema) Notification() graph.NotificationResolver { return notification{r} }

// Target loads apart what is not a post, a person or a community, so that an outage of a bill database fails only this field.
func (r notification) Target(ctx context.Context, n *inbox.Notification) (inbox.NotificationTarget, error) {
	switch n.Kind.Target() {
	case ident.Reconciliation:
		return asNode(r.read.Windows.ByID.Load(ctx, billing.Window(n.TargetID)))
	case ident.Action:
		return asNode(r.read.Desk.Action.Load(ctx, n.TargetID))
	case ident.Report:
		return asNode(r.read.Desk.Report.Load(ctx, n.TargetID))
	default:
		return n.Target, nil
	}
}

func (r query) InboxBadge(ctx context.Context) (*inbox.InboxBadge, error) {
	return r.read.Inbox.Badge(ctx)
}

func (r subscription) InboxChanged(ctx context.Context, since *string) (<-chan *inbox.InboxDelta, error) {
	return r.read.Inbox.Changes(ctx, since)
}

func (r mutation) MarkNotificationsRead(ctx context.Context, ids []string) (*graph.InboxPayload, error) {
	return r.inboxPayload(ctx, r.write.Inboxes.MarkRead(ctx, xslices.Map(ids, ident.Notification.Parse)))
}

func (r mutation) MarkAllNotificationsRead(ctx context.Context, upTo *string) (*graph.InboxPayload, error) {
	revision, err := r.read.Inbox.RevisionAt(ctx, "upTo", upTo)
	if err != nil {
		return nil, err
	}
	return r.inboxPayload(ctx, r.write.Inboxes.MarkAllRead(ctx, revision))
}

func (r mutation) DismissNotification(ctx context.Context, id string) (*graph.InboxPayload, error) {
	return r.inboxPayload(ctx, r.write.Inboxes.Dismiss(ctx, ident.Notification.Parse(id)))
}

func (r mutation) inboxPayload(ctx context.Context, err error) (*graph.InboxPayload, error) {
	if err != nil {
		return nil, err
	}
	badge, err := r.read.Inbox.Badge(ctx)
	return &graph.InboxPayload{Badge: badge}, err
}
