package reconcile

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/shard"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/writers/reconcile/db"
	"github.com/refract/refract/writers/txn"
)

// retryAfter is when an hour is tried again, after a side could not be read. An endpoint that refuses old hours is asked for them seldom.
func retryAfter(hour time.Time, failure error) time.Duration {
	if failure == nil || fault.Is(failure, fault.CodeUnavailable) {
		return time.Minute
	}
	return min(max(time.Since(hour)/120, time.Minute), 6*time.Hour)
}

var checked = telemetry.Zeroed(telemetry.Counter("reconciliations_checked_total", "Checks of a window, by their outcome.", "status"),
	telemetry.Values(billing.Matched, billing.Mismatched, billing.Incomplete))

// Outcome is what the check of a window found.
type Outcome struct {
	Window                      billing.Window
	Status                      billing.WindowStatus
	BillCount, TradeCount, Open int
	// Unread says why a side could not be read in full, where an error was the cause.
	Unread error
}

// fetcher sees to it that the endpoint's trades for a window have been read since its bills last changed,
// and returns when that read began.
type fetcher func(ctx context.Context, window billing.Window, billsChanged time.Time) (time.Time, error)

// check closes a window, or checks it again.
func (r Reconciler) check(ctx context.Context, window billing.Window, fetch fetcher) (Outcome, error) {
	var before db.BeginCheckRow
	if err := r.atHome(ctx, window.MerchantID(), func(tx *txn.Tx, home int) (err error) {
		before, err = db.New(tx).BeginCheck(ctx, home, window.MerchantID(), window.Start())
		return err
	}); err != nil {
		return Outcome{}, err
	}
	outcome, fetchedAt := Outcome{Window: window}, before.FetchedAt
	// A fetch vouches only for an hour that had ended, and for the bills that were there.
	vouches := func() bool { return fetchedAt.After(latest(before.BillsChangedAt, window.End())) }
	if !before.Covered && !vouches() && r.Endpoint != nil {
		fetchedAt, outcome.Unread = fetch(ctx, window, before.BillsChangedAt)
	}
	complete := before.Covered || vouches()
	sides, err := r.compare(ctx, closing{window, complete})
	if fault.Is(err, fault.CodeUnavailable) {
		outcome.Unread, complete = err, false
	} else if err != nil {
		return outcome, err
	}
	return r.conclude(ctx, outcome, db.ConcludeParams{
		MerchantID: window.MerchantID(), StartsAt: window.Start(), Arrivals: before.Arrivals, FetchedAt: fetchedAt, Complete: complete,
		Compared: err == nil, BillCount: sides.billCount, TradeCount: sides.tradeCount, Totals: sides.totals(),
	})
}

func (r Reconciler) conclude(ctx context.Context, outcome Outcome, conclusion db.ConcludeParams) (Outcome, error) {
	window := outcome.Window
	switch {
	case outcome.Unread != nil || !conclusion.Complete && r.Endpoint != nil:
		conclusion.DueAt = new(dueAt(window, retryAfter(window.Start(), outcome.Unread)))
	case time.Until(window.End()) > -billing.CloseAfter:
		conclusion.DueAt = new(dueAt(window, 0))
	}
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

// compare settles every pair of a window: those of its bills, and then its trades that have no bill.
func (r Reconciler) compare(ctx context.Context, c closing) (tally, error) {
	merchant, sides := c.window.MerchantID(), tally{bills: billing.Sums{}, trades: billing.Sums{}}
	count := func(pairs []billing.Pair, err error) error {
		if err != nil {
			return err
		}
		sides.add(pairs)
		return r.settle(ctx, pairs, c)
	}
	for bills, err := range r.Shards.Walk(ctx, merchant, c.window.Start().UnixMilli(), c.window.End().UnixMilli()) {
		if err != nil {
			return sides, err
		}
		if err := count(r.fromBills(ctx, bills)); err != nil {
			return sides, err
		}
	}
	for after := (billing.Position{Key: c.window.Start().UnixMilli()}); ; {
		trades, err := r.tradesAfter(ctx, c.window, after)
		if err != nil || len(trades) == 0 {
			return sides, err
		}
		pairs, err := r.fromTrades(ctx, each.To(trades, func(p billing.Position) billing.Key { return billing.Key{MerchantID: merchant, TradeID: p.TradeID} }))
		if err := count(each.Where(pairs, func(pair billing.Pair) bool { return pair.Bill == nil }), err); err != nil {
			return sides, err
		}
		after = trades[len(trades)-1]
	}
}

func (r Reconciler) tradesAfter(ctx context.Context, window billing.Window, after billing.Position) ([]billing.Position, error) {
	found, err := shard.Across(ctx, r.Shards, func(routes *shard.Routes) []int { return routes.Of(window.MerchantID()).All() },
		func(conn pg.Conn, shards []int) ([]billing.Position, error) {
			rows, err := db.New(conn).TradesAfter(ctx, db.TradesAfterParams{
				Shards: shards, MerchantID: window.MerchantID(), At: time.UnixMilli(after.Key), TradeID: after.TradeID, Finish: window.End(), Most: sliceSize,
			})
			return each.To(rows, func(row db.TradesAfterRow) billing.Position {
				return billing.Position{Key: row.TradeTime.UnixMilli(), TradeID: row.TradeID}
			}), err
		})
	slices.SortFunc(found.Rows, billing.TradeTimeAsc.Compare)
	return found.Rows[:min(sliceSize, len(found.Rows))], err
}

// tally counts each side, and adds up its succeeded gross.
type tally struct {
	billCount, tradeCount int
	bills, trades         billing.Sums
}

func (t *tally) add(pairs []billing.Pair) {
	for _, pair := range pairs {
		if bill := pair.Bill; bill != nil {
			if t.billCount++; bill.Status == billing.Succeeded {
				t.bills.Add(bill.Currency, bill.Gross)
			}
		}
		if trade := pair.Trade; trade != nil {
			if t.tradeCount++; trade.Status == billing.Succeeded {
				t.trades.Add(trade.Currency, trade.Gross)
			}
		}
	}
}

func (t *tally) totals() []byte {
	currencies := each.Distinct(slices.AppendSeq(slices.Collect(maps.Keys(t.bills)), maps.Keys(t.trades)))
	encoded, _ := json.Marshal(each.To(currencies, func(c billing.Currency) billing.WindowTotal { // strings always encode
		return billing.WindowTotal{Bills: t.bills.In(c), Trades: t.trades.In(c)}
	}))
	return encoded
}
