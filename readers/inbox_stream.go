package readers

import (
	"context"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/db"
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
	revision, err := in.RevisionAt(ctx, "since", since)
	if err != nil {
		return nil, err
	}
	s := &inboxStream{Inbox: in, viewer: viewer, revision: revision, deltas: make(chan *InboxDelta)}
	go s.run(ctx)
	return s.deltas, nil
}

type inboxStream struct {
	*Inbox
	viewer social.UserID
	// revision is that of the last delta sent.
	revision int64
	deltas   chan *InboxDelta
}

func (s *inboxStream) run(ctx context.Context) {
	defer close(s.deltas)
	// The alarm is set before the first read, so no change can fall between the two.
	alarm := s.alarms.set(s.viewer)
	defer alarm.clear()
	catchUp := func(ctx context.Context) error { return fault.Catch(func() error { return s.catchUp(ctx) }) }
	for {
		if loop.Retry(ctx, "stream an inbox", catchUp) != nil || !alarm.wait(ctx, s.revision) {
			return
		}
	}
}

// catchUp sends every change after the stream's revision.
func (s *inboxStream) catchUp(ctx context.Context) error {
	queries := db.New(s.gate.main)
	state, err := queries.InboxState(ctx, s.viewer)
	if err != nil {
		return err
	}
	for s.revision != state.Revision {
		changes, err := queries.InboxChangesAfter(ctx, db.InboxChangesAfterParams{
			UserID: s.viewer, Revision: s.revision, UpTo: state.Revision, Most: changesPerRead,
		})
		if err != nil {
			return err
		}
		// The stream has no cursor, or one that the log no longer reaches back to.
		if len(changes) == 0 || changes[0].Revision != s.revision+1 {
			changes = []db.InboxChangesAfterRow{{Revision: state.Revision, Kind: social.Sync, Unread: state.Unread}}
		}
		for _, change := range changes {
			if err := s.send(load.NewScope(ctx), change); err != nil {
				return err
			}
		}
	}
	return nil
}

// send shows a notification as it is now, not as it was when it changed.
func (s *inboxStream) send(ctx context.Context, change db.InboxChangesAfterRow) error {
	delta := &InboxDelta{
		Cursor: s.deltaScope(s.viewer).Seal(change.Revision), Kind: change.Kind,
		NotificationIDs: each.To(change.NotificationIDs, ident.Notification.Format), Badge: &InboxBadge{s.viewer, change.Unread},
	}
	if change.Kind == social.Upserted {
		var err error
		if delta.Notification, err = s.ByID.Load(ctx, change.NotificationIDs[0]); err != nil {
			return err
		}
		if delta.Notification == nil {
			delta.Kind = social.Removed
		}
	}
	select {
	case s.deltas <- delta:
		s.revision = change.Revision
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
