package projections

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/projections/db"
)

const (
	// repairRetry is longer than the search engine remembers a deleted document's version.
	repairRetry = time.Second
	// repairPatience is how long RepairAll keeps trying while the queue does not shrink.
	repairPatience = 10 * time.Second
)

// Postponed is the error of a Build that skipped some documents because their database is down.
// They go into the repair queue, so that they block no others.
type Postponed struct {
	Refs  []docstore.Ref
	Cause error
}

func (p *Postponed) Error() string { return p.Cause.Error() }
func (p *Postponed) Unwrap() error { return p.Cause }

func (r running[K]) enqueue(ctx context.Context, refs []docstore.Ref) error {
	if len(refs) == 0 {
		return nil
	}
	return db.New(r.stores.Main).Enqueue(ctx, r.Name(),
		xslices.Map(refs, func(ref docstore.Ref) string { return ref.ID }), xslices.Map(refs, func(ref docstore.Ref) string { return ref.Route }))
}

// Unrepaired counts each table's repair queue.
func (e Engine) Unrepaired(ctx context.Context) (map[string]int, error) {
	rows, err := db.New(e.Main).CountRepairs(ctx)
	counts := map[string]int{}
	for _, row := range rows {
		counts[row.TableName] = row.Documents
	}
	return counts, err
}

// RepairSome works on one slice of each table's repair queue.
func (e Engine) RepairSome(ctx context.Context) (worked bool, err error) {
	queued, err := e.Unrepaired(ctx)
	if err != nil || len(queued) == 0 {
		return false, err
	}
	copies, err := e.Copies(ctx)
	for _, c := range lo.Filter(copies, func(c Copy, _ int) bool { return c.Kept() && queued[c.Name()] > 0 }) {
		did, failure := e.repairSlice(ctx, c)
		worked, err = worked || did, errors.Join(err, failure)
	}
	return worked, err
}

// RepairAll works through a table's queue until it is empty or has stopped shrinking, and returns what is left.
func (e Engine) RepairAll(ctx context.Context, c Copy, report progress.Func) (left int, err error) {
	for fewest, since := math.MaxInt, time.Now(); time.Since(since) < repairPatience; {
		worked, err := e.repairSlice(ctx, c)
		if err != nil {
			return 0, err
		}
		queued, err := e.Unrepaired(ctx)
		if left = queued[c.Name()]; err != nil || left == 0 {
			return left, err
		}
		if report("left to repair in "+c.Name(), int64(left), 0); left < fewest {
			fewest, since = left, time.Now()
		}
		if !worked {
			loop.Pause(ctx, repairRetry/4)
		}
	}
	return left, nil
}

// repairSlice takes a document out of the queue once it is seen to be right.
func (e Engine) repairSlice(ctx context.Context, c Copy) (worked bool, err error) {
	queue := db.New(e.Main)
	claimed, err := queue.ClaimRepairs(ctx, repairRetry.Seconds(), c.Name(), sliceSize)
	if err != nil || len(claimed) == 0 {
		return false, err
	}
	refOf := func(row db.ClaimRepairsRow) docstore.Ref { return docstore.Ref{ID: row.DocID, Route: row.Route} }
	wrong, err := c.repair(ctx, xslices.Map(claimed, refOf))
	if err != nil {
		return false, err
	}
	repaired := lo.Filter(claimed, func(row db.ClaimRepairsRow, _ int) bool { return !wrong[refOf(row)] })
	return true, queue.EndRepairs(ctx, xslices.Map(repaired, func(row db.ClaimRepairsRow) int64 { return row.ID }))
}

// repair returns the documents that are still wrong.
// A build may overwrite an equal version, so only a document that is ahead of its row, or has none, must be removed first.
func (r running[K]) repair(ctx context.Context, refs []docstore.Ref) (wrong map[docstore.Ref]bool, err error) {
	ctx = r.on(ctx)
	found, expected, err := r.Versions(ctx, refs...)
	if err != nil {
		return nil, err
	}
	if err := r.Table.Remove(ctx, lo.Filter(slices.Collect(maps.Values(found)), func(doc docstore.Stored, _ int) bool {
		wanted, isExpected := expected[doc.Ref]
		return !isExpected || doc.Version > wanted.Version || doc.Version == 0 && doc != wanted
	})); err != nil {
		return nil, err
	}
	keys, err := r.keysOf(ctx, refs)
	if err != nil {
		return nil, err
	}
	if err := r.refresh(ctx, r.Build, keys); err != nil {
		return nil, err
	}
	found, expected, err = r.Versions(ctx, refs...)
	wrong = map[docstore.Ref]bool{}
	for ref, wanted := range expected {
		wrong[ref] = found[ref] != wanted
	}
	return wrong, err
}
