package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/billing/upstream"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/reconcile/db"
)

const (
	windowsInRound = 200
	// concurrency leaves spare connections, since a check holds one while it reads through others.
	concurrency = 3
)

// CloseDue reads the endpoint for the hours that are due, and checks one round of due windows.
// Ingested waits for what the topics hold now, so that a bill which is merely queued is not called missing.
func (r Reconciler) CloseDue(ctx context.Context, ingested func(context.Context) error) (more bool, err error) {
	hours, windows, err := r.due(ctx)
	if err != nil || len(hours)+len(windows) == 0 {
		return false, err
	}
	var outage error
	for _, hour := range hours {
		if outage, err = r.fetchHour(ctx, hour, outage); err != nil {
			return false, err
		}
	}
	in := round{r.fetchIfOutdated(outage), time.Now()}
	if err := ingested(ctx); err != nil {
		return false, err
	}
	outcomes, err := r.checkAll(ctx, windows, in)
	if i := slices.IndexFunc(outcomes, func(o Outcome) bool { return o.Unread != nil }); i >= 0 {
		slog.WarnContext(ctx, "a window is incomplete, and will be checked again", "window", outcomes[i].Window.GlobalID(), "error", outcomes[i].Unread)
	}
	return true, err
}

// due reads the stored due times, so nothing is skipped after downtime.
func (r Reconciler) due(ctx context.Context) (hours []time.Time, windows []billing.Window, err error) {
	if r.Endpoint != nil {
		lastDue := time.Now().Add(-time.Hour - billing.CloseAfter).Truncate(time.Hour)
		if hours, err = db.New(r.Main).DueFetches(ctx, lastDue); err != nil {
			return nil, nil, err
		}
	}
	found, err := shard.Across(ctx, r.Shards, func(*shard.Routes) []int { return shard.Homes }, func(conn pg.Conn, shards []int) ([]billing.Window, error) {
		rows, err := db.New(conn).DueWindows(ctx, shards, time.Now(), windowsInRound)
		return xslices.Map(rows, func(row db.DueWindowsRow) billing.Window { return billing.WindowAt(row.MerchantID, row.StartsAt) }), err
	})
	if found.Reached && found.Partial() {
		err = nil // the other databases have windows too
	}
	return hours, found.Rows, err
}

// Overdue is how long the window that has waited longest has been due. It leaves out the databases that are down.
func (r Reconciler) Overdue(ctx context.Context) (time.Duration, error) {
	found, err := shard.Across(ctx, r.Shards, func(*shard.Routes) []int { return shard.Homes }, func(conn pg.Conn, shards []int) ([]float64, error) {
		seconds, err := db.New(conn).OverdueSeconds(ctx, shards)
		return []float64{seconds}, err
	})
	if !found.Reached {
		return 0, err
	}
	return time.Duration(slices.Max(found.Rows) * float64(time.Second)), nil
}

// fetchHour reads every merchant's trades of an hour, unless the endpoint is known to be down, and returns that outage or a new one.
// Only this finds the trades of an hour that has no bill.
func (r Reconciler) fetchHour(ctx context.Context, hour time.Time, known error) (outage, err error) {
	began, failure := time.Time{}, known
	if known == nil {
		if began, failure = r.fetch(ctx, 0, hour); failure != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "an hour's trades could not be read, and will be tried again", "hour", hour, "error", failure)
		}
	}
	if errors.Is(failure, upstream.ErrDown) {
		outage = failure
	}
	return outage, db.New(r.Main).EndFetch(ctx, lo.EmptyableToPtr(began), time.Now().Add(retryAfter(hour, failure)), hour)
}

// fetchIfOutdated asks for one merchant's trades where fetchHour failed or came too early.
// Once the endpoint is found down, the round's other windows do not wait for it again.
func (r Reconciler) fetchIfOutdated(known error) fetcher {
	var outage atomic.Pointer[error]
	outage.Store(&known)
	return func(ctx context.Context, window billing.Window, billsChanged time.Time) (time.Time, error) {
		fetched, err := db.New(r.Main).FetchedAt(ctx, window.Start())
		if err != nil || fetched.After(billsChanged) {
			return fetched, err
		}
		if err := *outage.Load(); err != nil {
			return time.Time{}, err
		}
		began, err := r.fetch(ctx, window.MerchantID(), window.Start())
		if errors.Is(err, upstream.ErrDown) {
			outage.Store(&err)
		}
		return began, err
	}
}

func (r Reconciler) checkAll(ctx context.Context, windows []billing.Window, in round) ([]Outcome, error) {
	outcomes := make([]Outcome, len(windows))
	var checks errgroup.Group
	checks.SetLimit(concurrency)
	for i, window := range windows {
		checks.Go(func() error {
			return fault.Catch(func() (err error) {
				outcomes[i], err = r.check(ctx, window, in)
				return err
			})
		})
	}
	return outcomes, checks.Wait()
}
