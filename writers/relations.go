package writers

import (
	"context"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/notify"
	"github.com/refract/refract/writers/spam"
	"github.com/refract/refract/writers/txn"
)

// Relations writes follows, blocks and mutes.
type Relations struct {
	DB      *pg.DB
	Inboxes notify.Inboxes
	Shared  *txn.Shared
	Limits  spam.Limits
}

var (
	errNoSuchUser = fault.NotFound("userId", "user")
	errYourself   = fault.BadInput("userId", "this cannot be done to yourself")
)

// pair is a transaction that has locked the viewer and one other person. Every change between two people
// takes both locks before it checks anything, so a follow cannot race with a block.
type pair struct {
	*txn.Tx
	queries *db.Queries
	// other is judged as the viewer sees them.
	other facts.JudgedPerson
}

func (w Relations) between(ctx context.Context, as txn.Runner, other social.UserID, work func(pair) error) error {
	return as(ctx, w.DB, func(tx *txn.Tx) error {
		switch other {
		case 0:
			return errNoSuchUser
		case tx.Viewer:
			return errYourself
		}
		if err := db.New(tx.Deferred()).LockPair(ctx, tx.Viewer, other); err != nil {
			return err
		}
		judged, err := facts.LoadPerson(ctx, tx.Conn, tx.Viewer, other)
		if err != nil {
			return err
		}
		return work(pair{tx, db.New(tx), judged})
	})
}

// otherIsActive is false for someone who is suspended or deleted, or never was.
func (p pair) otherIsActive() bool {
	return p.other.Person != nil && p.other.Status == social.Active
}

// emit raises the feed revision of the person who follows, blocks or mutes, and emits the event.
func (p pair) emit(ctx context.Context, name event.Name, from, to social.UserID) error {
	revision, err := p.queries.RaiseFeedRevision(ctx, from)
	p.Emit(event.Relations.New(name, ident.User.Format(from), revision).WithUser(to))
	return err
}

// SetBlocked also ends following, and withdraws notifications, in both directions.
// The viewer may block someone who has already blocked them.
func (w Relations) SetBlocked(ctx context.Context, user social.UserID, blocked bool) error {
	return w.setBlocked(ctx, txn.EvenIfSuspended, user, blocked)
}

func (w Relations) setBlocked(ctx context.Context, as txn.Runner, user social.UserID, blocked bool) error {
	return w.between(ctx, as, user, func(p pair) error {
		name, change := event.BlockEnded, p.queries.DeleteBlock
		if blocked {
			if !p.otherIsActive() {
				return errNoSuchUser
			}
			name, change = event.BlockStarted, p.queries.InsertBlock
		}
		if changed, err := change(ctx, p.Viewer, user); err != nil || changed == 0 {
			return err
		}
		if blocked {
			// The two inboxes are locked in id order, like their owners.
			low, high := min(p.Viewer, user), max(p.Viewer, user)
			for _, way := range [][2]social.UserID{{low, high}, {high, low}} {
				if err := p.endFollow(ctx, way[0], way[1]); err != nil {
					return err
				}
				if err := w.Inboxes.Withdraw(ctx, p.Tx, way[0], way[1]); err != nil {
					return err
				}
			}
		}
		return p.emit(ctx, name, p.Viewer, user)
	})
}

// SetMuted also withdraws the muted person's notifications.
func (w Relations) SetMuted(ctx context.Context, user social.UserID, muted bool) error {
	return w.setMuted(ctx, txn.EvenIfSuspended, user, muted)
}

func (w Relations) setMuted(ctx context.Context, as txn.Runner, user social.UserID, muted bool) error {
	return w.between(ctx, as, user, func(p pair) error {
		name, change := event.MuteEnded, p.queries.DeleteMute
		if muted {
			if !p.otherIsActive() {
				return errNoSuchUser
			}
			name, change = event.MuteStarted, p.queries.InsertMute
		}
		if changed, err := change(ctx, p.Viewer, user); err != nil || changed == 0 {
			return err
		}
		if muted {
			if err := w.Inboxes.Withdraw(ctx, p.Tx, p.Viewer, user); err != nil {
				return err
			}
		}
		return p.emit(ctx, name, p.Viewer, user)
	})
}
