package inbox

import (
	"context"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/inbox/db"
)

const changesPerRead = 100

// InboxDelta is one change to the viewer's inbox.
type InboxDelta struct {
	Cursor          string
	Kind            social.InboxChangeKind
	Notification    *Notification
	NotificationIDs []string
	Badge           *InboxBadge
}

// Changes streams the viewer's change log from a delta cursor, until ctx ends.
// Each stream reads at its own pace, so one that stalls holds up no other.
func (in *Inbox) Changes(ctx context.Context, since *string) (<-chan *InboxDelta, error) {
	viewer, err := in.gate.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	at, err := in.positionAt(viewer, "since", since)
	if err != nil {
		return nil, err
	}
	s := &inboxStream{Inbox: in, viewer: viewer, at: at, deltas: make(chan *InboxDelta)}
	in.wakeups.listen(ctx, viewer, func() position {
		_ = loop.Retry(ctx, "stream an inbox", s.catchUp) // which fails only when ctx ends
		return s.at
	})
	return s.deltas, nil
}

type inboxStream struct {
	*Inbox
	viewer social.UserID
	// at is the last change that was sent or skipped.
	at     position
	deltas chan *InboxDelta
}

// catchUp sends every change after the stream's position.
func (s *inboxStream) catchUp(ctx context.Context) error {
	state, err := s.state(ctx, s.viewer)
	if err != nil {
		return err
	}
	for s.at != (position{state.Revision, state.Stamp}) {
		changes, err := db.New(s.gate.Main).InboxChangesAfter(ctx, db.InboxChangesAfterParams{
			UserID: s.viewer, Revision: s.at.Revision, UpTo: state.Revision, Most: changesPerRead,
		})
		if err != nil {
			return err
		}
		// The cursor is absent, older than the log, or from changes that a restore has lost.
		if len(changes) == 0 || !s.at.leadsTo(changes[0]) {
			changes = []db.InboxChangesAfterRow{{Revision: state.Revision, Stamp: state.Stamp, Kind: social.Sync}}
		}
		for _, change := range changes {
			if change.Kind != social.Silent {
				if err := s.send(load.NewScope(ctx), change, state.IsBeingSwept); err != nil {
					return err
				}
			}
			s.at = position{change.Revision, change.Stamp}
		}
	}
	return nil
}

// send shows a notification's current state, not its state at the change. It recounts the badge if the logged count may be outdated.
func (s *inboxStream) send(ctx context.Context, change db.InboxChangesAfterRow, isBeingSwept bool) (err error) {
	delta := &InboxDelta{
		Cursor: s.deltaScope(s.viewer).Seal(position{change.Revision, change.Stamp}), Kind: change.Kind,
		NotificationIDs: xslices.Map(change.NotificationIDs, ident.Notification.Format), Badge: &InboxBadge{s.viewer, change.Unread},
	}
	if change.Kind == social.Sync || isBeingSwept {
		if delta.Badge, err = s.badgeOf(ctx, s.viewer); err != nil {
			return err
		}
	}
	if change.Kind == social.Upserted {
		if delta.Notification, err = s.ByID.Load(ctx, change.NotificationIDs[0]); err != nil {
			return err
		}
		if delta.Notification == nil {
			delta.Kind = social.Removed
		} else { // A lapse comes as a READ. If its cause were back before that, no delta would say so.
			delta.Notification.IsRead = delta.Notification.isStoredAsRead
		}
	}
	select {
	case s.deltas <- delta:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
