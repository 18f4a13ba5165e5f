package projections

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/refract/refract/internal/docstore"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/projections/db"
)

const (
	auditEvery = time.Hour
	// auditRetry is when an audit that failed or died is begun again.
	auditRetry = 5 * time.Minute
	// repairRetry outlasts the search engine's memory of a removed document's version.
	repairRetry = time.Second
)

// Postponed is the error of a Build that put all but some documents, whose part of the owner
// is down. They go into the repair queue, so that they hold up nobody else's.
type Postponed struct {
	Refs  []docstore.Ref
	Cause error
}

func (p *Postponed) Error() string { return p.Cause.Error() }
func (p *Postponed) Unwrap() error { return p.Cause }

func (r running[K]) enqueue(ctx context.Context, refs []docstore.Ref) error {
	return db.New(r.stores.Main).Enqueue(ctx, r.Table.Name(),
		each.To(refs, func(ref docstore.Ref) string { return ref.ID }), each.To(refs, func(ref docstore.Ref) string { return ref.Route }))
}

// Repair works on one slice of the repair queue. A document leaves it once it is seen to be right.
func (p Projection[K]) Repair(ctx context.Context, stores Stores) (worked bool, err error) {
	if p.Key == nil {
		return false, nil
	}
	queue := db.New(stores.Main)
	claimed, err := queue.ClaimRepairs(ctx, repairRetry.Seconds(), p.Table.Name(), sliceSize)
	if err != nil || len(claimed) == 0 {
		return false, err
	}
	refOf := func(row db.ClaimRepairsRow) docstore.Ref { return docstore.Ref{ID: row.DocID, Route: row.Route} }
	wrong, err := p.on(stores).repair(ctx, each.To(claimed, refOf))
	if err != nil {
		return false, err
	}
	mended := each.Where(claimed, func(row db.ClaimRepairsRow) bool { return !wrong[refOf(row)] })
	return true, queue.EndRepairs(ctx, each.To(mended, func(row db.ClaimRepairsRow) int64 { return row.ID }))
}

// Unrepaired counts the repair queue.
func (p Projection[K]) Unrepaired(ctx context.Context, stores Stores) (int, error) {
	return db.New(stores.Main).CountRepairs(ctx, p.Table.Name())
}

// repair returns the documents that are still wrong. The version gate lets a build overwrite
// an equal version; what is ahead of its owner, or has none, must be removed first.
func (r running[K]) repair(ctx context.Context, refs []docstore.Ref) (wrong map[docstore.Ref]bool, err error) {
	found, wanted, err := r.bothSides(ctx, refs)
	if err != nil {
		return nil, err
	}
	if err := r.inspector().Remove(ctx, each.Where(slices.Collect(maps.Values(found)), func(doc docstore.Stored) bool {
		owned, isOwned := wanted[doc.Ref]
		return !isOwned || doc.Version > owned.Version
	})); err != nil {
		return nil, err
	}
	if err := r.refresh(ctx, r.keysOf(refs)); err != nil {
		return nil, err
	}
	found, wanted, err = r.bothSides(ctx, refs)
	wrong = map[docstore.Ref]bool{}
	for _, ref := range refs {
		// Under a wrong route, the engine may well find the right document.
		stored, owned := found[ref], wanted[ref]
		wrong[ref] = owned.Ref == ref && stored != owned
	}
	return wrong, err
}

// AuditIfDue runs the hourly audit, in one worker.
func (p Projection[K]) AuditIfDue(ctx context.Context, stores Stores) (worked bool, err error) {
	if p.Key == nil {
		return false, nil
	}
	name, schedule := p.Table.Name(), db.New(stores.Main)
	_, err = stores.Main.Alone(ctx, "audit "+name, func() error {
		if due, err := schedule.AuditIsDue(ctx, name, auditEvery.Seconds()); err != nil || !due {
			return err
		}
		if err := schedule.PutOffAudit(ctx, auditRetry.Seconds(), name); err != nil {
			return err
		}
		findings, err := p.Audit(ctx, stores, true, progress.Silent)
		if err != nil {
			return err
		}
		if findings.Wrong() > 0 {
			slog.WarnContext(ctx, "an audit found drift, and queued its repair", "table", name, "drift", findings.Drift)
		}
		return schedule.PutOffAudit(ctx, auditEvery.Seconds(), name)
	})
	return false, err
}
