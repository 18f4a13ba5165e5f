// Package txn is what all writers share: a transaction that commits its events
// with its rows, the person who acts in it, and idempotency keys.
package txn

import (
	"context"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/migrations"
	"github.com/refract/refract/writers/txn/db"
)

// Tx is an open transaction.
type Tx struct {
	pg.Conn
	// Viewer is who acts, in a transaction begun by AsViewer.
	Viewer    social.UserID
	suspended bool
	// TermsStamp is set with Viewer, and changes whenever the screened terms do.
	TermsStamp int64
	// IsImport marks its events as imported.
	IsImport bool
	// isShared says that other requests write in this transaction too.
	isShared    bool
	origin      telemetry.Origin
	atCommit    []collected
	afterCommit []func()
}

// Emit adds events to the outbox when the transaction commits.
func (tx *Tx) Emit(events ...event.Event) {
	for _, e := range events {
		e.Origin, e.IsImported = tx.origin, tx.IsImport
		AtCommit(tx, e, writeOutbox)
	}
}

// AtCommit collects the rows of one type, and has one statement write them all. That is sent with the commit, so the transaction cannot read them.
func AtCommit[R any](tx *Tx, row R, write func(context.Context, pg.Conn, []R) error) {
	for _, some := range tx.atCommit {
		if same, ok := some.(*rowsOf[R]); ok {
			same.rows = append(same.rows, row)
			return
		}
	}
	tx.atCommit = append(tx.atCommit, &rowsOf[R]{[]R{row}, write})
}

type collected interface {
	flush(context.Context, pg.Conn) error
}

type rowsOf[R any] struct {
	rows  []R
	write func(context.Context, pg.Conn, []R) error
}

func (r *rowsOf[R]) flush(ctx context.Context, conn pg.Conn) error { return r.write(ctx, conn, r.rows) }

// AfterCommit runs best-effort work, such as a wake-up, once the rows can be read. A crash may lose it.
func (tx *Tx) AfterCommit(hint func()) { tx.afterCommit = append(tx.afterCommit, hint) }

// Run commits work's rows and events together, or neither. After a deadlock work runs again.
func Run(ctx context.Context, database *pg.DB, work func(*Tx) error) error {
	var tx *Tx
	err := database.Transact(ctx, func(conn pg.Conn) error {
		tx = &Tx{Conn: conn, origin: telemetry.OriginOf(ctx)}
		if err := work(tx); err != nil {
			return err
		}
		for _, rows := range tx.atCommit {
			if err := rows.flush(ctx, conn.Deferred()); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, hint := range tx.afterCommit {
		hint()
	}
	return nil
}

// Runner is Run, or a form of it.
type Runner = func(context.Context, *pg.DB, func(*Tx) error) error

// AsViewer is Run for the caller, who must have a profile and not be suspended.
func AsViewer(ctx context.Context, database *pg.DB, work func(*Tx) error) error {
	return EvenIfSuspended(ctx, database, unlessSuspended(work))
}

func unlessSuspended(work func(*Tx) error) func(*Tx) error {
	return func(tx *Tx) error {
		if err := tx.RefuseSuspended(); err != nil {
			return err
		}
		return work(tx)
	}
}

// EvenIfSuspended is AsViewer for work that only protects the caller, takes something of theirs back, or shows to nobody else.
func EvenIfSuspended(ctx context.Context, database *pg.DB, work func(*Tx) error) error {
	if !auth.From(ctx).SignedIn() {
		return fault.ErrSignInRequired
	}
	return Run(ctx, database, func(tx *Tx) error { return tx.doAll(ctx, []*write{newWrite(ctx, work)}) })
}

// write is what one caller wants done.
type write struct {
	subject string
	origin  telemetry.Origin
	work    func(*Tx) error
	// ended and done are used by Shared.
	ended func() error
	done  chan error
}

func newWrite(ctx context.Context, work func(*Tx) error) *write {
	return &write{subject: auth.From(ctx).Subject, origin: telemetry.OriginOf(ctx), work: work}
}

// doAll does each write as its caller, one after another, up to the first that fails.
func (tx *Tx) doAll(ctx context.Context, writes []*write) error {
	viewers, err := db.New(tx).LockViewers(ctx, xslices.Map(writes, func(w *write) string { return w.subject }))
	if err != nil {
		return err
	}
	for _, w := range writes {
		viewer, hasProfile := lo.Find(viewers, func(viewer db.LockViewersRow) bool { return viewer.Subject == w.subject })
		if !hasProfile {
			return fault.ErrProfileRequired
		}
		tx.Viewer, tx.suspended, tx.TermsStamp, tx.origin = viewer.ID, viewer.Status != social.Active, viewer.TermsStamp, w.origin
		if err := w.work(tx); err != nil {
			return err
		}
	}
	return nil
}

// Undoing picks the runner for a toggle, such as a like: a suspended person may undo it, but not do it.
func Undoing(undoes bool) Runner {
	if undoes {
		return EvenIfSuspended
	}
	return AsViewer
}

// RefuseSuspended fails if the viewer is suspended.
func (tx *Tx) RefuseSuspended() error {
	if tx.suspended {
		return fault.Forbidden("this account is suspended")
	}
	return nil
}

func writeOutbox(ctx context.Context, conn pg.Conn, events []event.Event) error {
	var topics, aggregates, envelopes []string
	for _, e := range events {
		envelope, err := e.Encode()
		if err != nil {
			return err
		}
		topics, aggregates, envelopes = append(topics, string(e.Topic)), append(aggregates, e.AggregateID), append(envelopes, string(envelope))
	}
	return db.New(conn).AddToOutbox(ctx, db.AddToOutboxParams{Topics: topics, AggregateIds: aggregates, Envelopes: envelopes, Level: migrations.Level})
}
