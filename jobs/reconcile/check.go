package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/jobs/reconcile/db"
	"github.com/refract/refract/writers/txn"
)

// retryAfter is the pause before an hour that could not be read is tried again. It is long for an old hour that the endpoint refuses.
func retryAfter(hour time.Time, failure error) time.Duration {
	if failure == nil || fault.Is(failure, fault.CodeUnavailable) {
		return time.Minute
	}
	return min(max(time.Since(hour)/120, time.Minute), 6*time.Hour)
}

var checked = telemetry.Zeroed(telemetry.Counter("reconciliations_checked_total", "Checks of a window, by their outcome.", "status"),
	telemetry.Values(billing.Matched, billing.Mismatched, billing.Incomplete))

// heldRetry is short, since held messages drain quickly once their database is back.
const heldRetry = 15 * time.Second

var errHeld = fault.Unavailable("a bill database", errors.New("some of the merchant's messages are still held for it"))

// Outcome is what the check of a window found.
type Outcome struct {
	Window                      billing.Window
	Status                      billing.WindowStatus
	BillCount, TradeCount, Open int
	// Unread is the error, if any, that kept the bills or the trades from being read in full.
	Unread error
	// Uncovered names the sorts of trade that no statement or marker covers, such as "stripe PAYOUT USD".
	Uncovered []string
}

// fetcher ensures that a window's trades have been fetched since its bills last changed, and returns when that fetch began.
type fetcher func(ctx context.Context, window billing.Window, billsChanged time.Time) (time.Time, error)

// round is what the checks of some windows share.
type round struct {
	fetch fetcher
	// ingestedAt is a time up to which everything on the ingest topics has been stored, parked or held.
	ingestedAt time.Time
}

// check closes a window, or checks it again.
func (r Reconciler) check(ctx context.Context, window billing.Window, in round) (Outcome, error) {
	var before db.BeginCheckRow
	var sources billing.Sources
	if err := r.atHome(ctx, window.MerchantID(), func(tx *txn.Tx, home int) (err error) {
		if before, err = db.New(tx).BeginCheck(ctx, home, window.MerchantID(), window.Start()); err == nil {
			sources, err = sourcesOf(ctx, tx, window)
		}
		return err
	}); err != nil {
		return Outcome{}, err
	}
	outcome, fetchedAt := Outcome{Window: window}, before.FetchedAt
	// A fetch covers an hour only if it began after the hour's end, and after the last change to its bills.
	fetchCovers := func() bool { return fetchedAt.After(latest(before.BillsChangedAt, window.End())) }
	if r.Endpoint != nil && !fetchCovers() && len(lo.Uniq(sources[billing.AllProviders].Complete)) < len(billing.Kinds) {
		fetchedAt, outcome.Unread = in.fetch(ctx, window, before.BillsChangedAt)
	}
	if fetchCovers() {
		sources[billing.AllProviders] = billing.Source{Complete: billing.Kinds}
	}
	sides, err := r.compare(ctx, closing{window, sources, r.Endpoint == nil || fetchCovers()}, in.ingestedAt)
	if fault.Is(err, fault.CodeUnavailable) {
		outcome.Unread = err
	} else if err != nil {
		return outcome, err
	}
	outcome.Uncovered = slices.Sorted(maps.Keys(sides.uncovered))
	hasSource := slices.ContainsFunc(slices.Collect(maps.Values(sources)), func(s billing.Source) bool { return len(s.Complete) > 0 })
	conclusion := db.ConcludeParams{
		MerchantID: window.MerchantID(), StartsAt: window.Start(), Arrivals: before.Arrivals, FetchedAt: fetchedAt,
		Complete: err == nil && hasSource && len(sides.uncovered) == 0 && !sides.awaitsBills,
		IsFinal:  err == nil && !sides.awaitsBills && time.Until(window.End()) <= -billing.CloseAfter,
		Compared: err == nil, BillCount: sides.billCount, TradeCount: sides.tradeCount, Totals: sides.totals(),
	}
	switch {
	case sides.awaitsBills:
		conclusion.DueAt = new(dueAt(window, 0))
	case errors.Is(err, errHeld):
		conclusion.DueAt = new(dueAt(window, heldRetry))
	case outcome.Unread != nil || !conclusion.Complete && r.Endpoint != nil:
		conclusion.DueAt = new(dueAt(window, retryAfter(window.Start(), outcome.Unread)))
	case time.Until(window.End()) > -billing.CloseAfter:
		conclusion.DueAt = new(dueAt(window, 0))
	}
	return r.conclude(ctx, outcome, conclusion)
}

func (r Reconciler) conclude(ctx context.Context, outcome Outcome, conclusion db.ConcludeParams) (Outcome, error) {
	window := outcome.Window
	err := r.atHome(ctx, window.MerchantID(), func(tx *txn.Tx, home int) error {
		conclusion.Shard = home
		row, err := db.New(tx).Conclude(ctx, conclusion)
		outcome.Status, outcome.BillCount, outcome.TradeCount, outcome.Open = billing.WindowStatus(row.Status), row.BillCount, row.TradeCount, row.Open
		if row.Open > 0 {
			tx.Emit(event.Reconciliations.New(event.DiscrepanciesFound, window.GlobalID(), 0))
		}
		tx.AfterCommit(checked.WithLabelValues(row.Status).Inc)
		return err
	})
	return outcome, err
}
