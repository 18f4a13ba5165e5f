package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/reconcile/db"
)

// compare updates the discrepancies of a window: first for its bills, and then for its trades that have no bill.
func (r Reconciler) compare(ctx context.Context, c closing, ingestedAt time.Time) (*tally, error) {
	sides := &tally{bills: billing.Sums{}, trades: billing.Sums{}, uncovered: map[string]bool{}}
	// This comes after the coverage was read, since a marker can overtake trades that are held.
	if err := r.requireNothingHeld(ctx, c.window.MerchantID()); err != nil {
		return sides, err
	}
	if err := r.compareBills(ctx, c, sides); err != nil {
		return sides, err
	}
	return sides, r.compareLoneTrades(ctx, c, sides, ingestedAt)
}

func (r Reconciler) requireNothingHeld(ctx context.Context, merchant billing.MerchantID) error {
	held, err := db.New(r.Main).HasHeldMessages(ctx, ident.Merchant.Format(merchant))
	if held {
		return errHeld
	}
	return err
}

func (r Reconciler) compareBills(ctx context.Context, c closing, sides *tally) error {
	for bills, err := range r.Shards.Walk(ctx, c.window.MerchantID(), c.window.Start().UnixMilli(), c.window.End().UnixMilli()) {
		var pairs []billing.Pair
		if err == nil {
			pairs, err = r.fromBills(ctx, bills)
		}
		if err == nil {
			err = r.learnProviders(ctx, c, pairs)
		}
		if err == nil {
			sides.add(lo.Filter(pairs, func(pair billing.Pair, _ int) bool { return pair.Bill != nil }), c.sources)
			err = r.settle(ctx, pairs, c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r Reconciler) compareLoneTrades(ctx context.Context, c closing, sides *tally, ingestedAt time.Time) error {
	for after := (billing.Position{Key: c.window.Start().UnixMilli()}); ; {
		trades, err := r.tradesAfter(ctx, c.window.MerchantID(), after, c.window.End(), ingestedAt)
		if err != nil || len(trades) == 0 {
			return err
		}
		pairs, err := r.fromTrades(ctx, xslices.Map(trades, func(t db.TradesAfterRow) billing.Key {
			return billing.Key{MerchantID: c.window.MerchantID(), TradeID: t.TradeID}
		}))
		if err != nil {
			return err
		}
		lone, byID := lo.Filter(pairs, func(pair billing.Pair, _ int) bool { return pair.Bill == nil }), lo.KeyBy(trades, func(t db.TradesAfterRow) string { return t.TradeID })
		// If a trade arrived after the wait for the topics, its bill may still be queued.
		overdue := lo.Filter(lone, func(pair billing.Pair, _ int) bool { return pair.Trade == nil || !byID[pair.TradeID].IsRecent })
		sides.add(lone, c.sources)
		sides.awaitsBills = sides.awaitsBills || len(overdue) < len(lone)
		if err := cmp.Or(r.learnProviders(ctx, c, lone), r.settle(ctx, overdue, c)); err != nil {
			return err
		}
		after = positionOf(trades[len(trades)-1])
	}
}

func positionOf(t db.TradesAfterRow) billing.Position {
	return billing.Position{Key: t.TradeTime.UnixMilli(), TradeID: t.TradeID}
}

func (r Reconciler) tradesAfter(ctx context.Context, merchant billing.MerchantID, after billing.Position, finish, recentSince time.Time) ([]db.TradesAfterRow, error) {
	found, err := shard.Across(ctx, r.Shards, shard.AllOf(merchant),
		func(conn pg.Conn, shards []int) ([]db.TradesAfterRow, error) {
			return db.New(conn).TradesAfter(ctx, db.TradesAfterParams{
				Shards: shards, MerchantID: merchant, At: time.UnixMilli(after.Key), TradeID: after.TradeID, Finish: finish, Most: sliceSize,
				RecentSeconds: time.Since(recentSince).Seconds(), // an age, so that the database's clock need not agree with ours
			})
		})
	slices.SortFunc(found.Rows, func(a, b db.TradesAfterRow) int { return billing.TradeTimeAsc.Compare(positionOf(a), positionOf(b)) })
	return found.Rows[:min(sliceSize, len(found.Rows))], err
}

// tally counts each side, and adds up its succeeded gross.
type tally struct {
	billCount, tradeCount int
	bills, trades         billing.Sums
	uncovered             map[string]bool
	// awaitsBills says that some trades were too recent to call their bills missing.
	awaitsBills bool
}

func (t *tally) add(pairs []billing.Pair, sources billing.Sources) {
	for _, pair := range pairs {
		if bill := pair.Bill; bill != nil {
			if t.billCount++; bill.Status == billing.Succeeded {
				t.bills.Add(bill.Currency, bill.Gross)
			}
			if !bill.Status.IsVoid() && !sources.Cover(pair) {
				provider, kind, currency := pair.Scope()
				t.uncovered[strings.Join([]string{cmp.Or(provider, "no provider"), string(kind), string(currency)}, " ")] = true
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
	currencies := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(t.bills)), maps.Keys(t.trades)))))
	encoded, _ := json.Marshal(xslices.Map(currencies, func(c billing.Currency) billing.WindowTotal { // strings always encode
		return billing.WindowTotal{Bills: t.bills.In(c), Trades: t.trades.In(c)}
	}))
	return encoded
}
