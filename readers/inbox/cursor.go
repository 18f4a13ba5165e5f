package inbox

import (
	"context"
	"encoding/json"
	"math"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/inbox/db"
)

// position is a place in an inbox's change log, and the content of a delta cursor. The stamp tells two changes apart if a restore reuses a revision.
type position struct {
	Revision int64 `json:"r"`
	Stamp    int64 `json:"s"`
}

// UnmarshalJSON also accepts a bare revision, which is what the cursors of earlier releases hold.
func (p *position) UnmarshalJSON(encoded []byte) error {
	type fields position
	if json.Unmarshal(encoded, &p.Revision) == nil {
		return nil
	}
	return json.Unmarshal(encoded, (*fields)(p))
}

func (p position) leadsTo(next db.InboxChangesAfterRow) bool {
	return next.Revision == p.Revision+1 && next.PreviousStamp == p.Stamp
}

func (in *Inbox) deltaScope(viewer social.UserID) page.Scope {
	return in.gate.Cursors.Scope("inbox changes", viewer)
}

// positionAt opens the delta cursor in an argument. Without one, it is past every revision.
func (in *Inbox) positionAt(viewer social.UserID, field string, cursor *string) (at position, err error) {
	if cursor == nil {
		return position{Revision: math.MaxInt64}, nil
	}
	if !in.deltaScope(viewer).Open(*cursor, &at) {
		return at, fault.BadCursor(field)
	}
	return at, nil
}

// RevisionAt returns a delta cursor's revision. It refuses a cursor whose changes a
// restore has lost, since other notifications now have those revisions.
func (in *Inbox) RevisionAt(ctx context.Context, field string, cursor *string) (int64, error) {
	if cursor == nil {
		return math.MaxInt64, nil
	}
	viewer, err := in.gate.RequireViewer(ctx)
	if err != nil {
		return 0, err
	}
	at, err := in.positionAt(viewer, field, cursor)
	if err != nil {
		return 0, err
	}
	state, err := in.state(ctx, viewer)
	if err != nil || at == (position{state.Revision, state.Stamp}) {
		return at.Revision, err
	}
	next, err := db.New(in.gate.Main).InboxChangesAfter(ctx, db.InboxChangesAfterParams{UserID: viewer, Revision: at.Revision, UpTo: at.Revision + 1, Most: 1})
	// If the next change has expired, the cursor cannot be checked and is accepted.
	if err == nil && (at.Revision >= state.Revision || len(next) > 0 && !at.leadsTo(next[0])) {
		err = fault.BadCursor(field)
	}
	return at.Revision, err
}
