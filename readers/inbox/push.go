package inbox

import (
	"context"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/social"
	inboxstore "github.com/refract/refract/projections/inbox"
	"github.com/refract/refract/readers/inbox/db"
)

// Preferences has one for each kind.
func (in *Inbox) Preferences(ctx context.Context) ([]social.NotificationPreference, error) {
	viewer, err := in.gate.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := db.New(in.gate.Main).Preferences(ctx, viewer)
	return xslices.Map(social.NotificationKinds(), func(kind social.NotificationKind) social.NotificationPreference {
		usual := db.PreferencesRow{Kind: kind, Inbox: true, Push: true}
		return social.NotificationPreference(lo.FindOrElse(rows, usual, func(row db.PreferencesRow) bool { return row.Kind == kind }))
	}), err
}

// Compose reads some causes, the latest first, as the person with a token's subject would see them now. It is nil if they would see none.
func (in *Inbox) Compose(ctx context.Context, subject string, causes []social.PushCause) (*social.Push, error) {
	ctx = load.NewScope(auth.With(ctx, auth.Caller{Subject: subject}))
	viewer, err := in.gate.Viewer(ctx)
	if err != nil || viewer == 0 {
		return nil, err
	}
	shown, err := in.throughGate(ctx, xslices.Map(causes, func(cause social.PushCause) (card inboxstore.Card) {
		card.ID, card.Kind, card.TargetID, card.ActorIDs = cause.NotificationID, cause.Kind, cause.TargetID, lo.Without([]int64{cause.ActorID}, social.System)
		return card
	}))
	shown = slices.DeleteFunc(shown, func(n *Notification) bool {
		return n.IsRead || len(n.Actors) < len(n.ActorIDs) || len(n.Actors) > 0 && (n.Actors[0].ViewerHasBlocked || n.Actors[0].ViewerHasMuted)
	})
	if err != nil || len(shown) == 0 {
		return nil, err
	}
	latest := shown[0]
	push := &social.Push{Kind: latest.Kind, TargetID: latest.Kind.Target().Format(latest.TargetID), Count: len(shown), PushWords: social.PushWords{Excerpt: lo.FromPtr(latest.Excerpt)}}
	if latest.ID != 0 {
		push.NotificationID = ident.Notification.Format(latest.ID)
	}
	for _, actor := range latest.Actors {
		push.ActorID, push.ActorName = actor.GlobalID(), actor.DisplayName
	}
	badge, err := in.badgeOf(ctx, viewer)
	push.UnreadCount = badge.UnreadCount
	return push, err
}
