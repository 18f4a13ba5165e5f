package reconcile

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/jobs/reconcile/db"
	"github.com/refract/refract/writers/txn"
)

var raised = telemetry.Zeroed(telemetry.Counter("discrepancies_raised_total", "Discrepancies opened or opened again.", "kind"), telemetry.Values(billing.DiscrepancyKinds...))

// closing is the window being checked, if any, and what is known of its trades.
type closing struct {
	window  billing.Window
	sources billing.Sources
	// knowsAllSources is false while the endpoint has yet to be read.
	knowsAllSources bool
}

// counts reports whether a missing bill or trade, or what a payout lacks, is a discrepancy by now, or may still arrive.
func (c closing) counts(pair billing.Pair, kind billing.DiscrepancyKind) bool {
	switch kind {
	case billing.MissingBill, billing.UnexplainedPayout:
		return pair.Window() == c.window
	case billing.MissingTrade:
		return pair.Window() == c.window && c.sources.Cover(pair)
	default:
		return true
	}
}

// withdraws reports whether a trade was reported missing because of a source that turns out not to cover its bill.
func (c closing) withdraws(pair billing.Pair, kind billing.DiscrepancyKind) bool {
	return kind == billing.MissingTrade && pair.Window() == c.window && c.knowsAllSources && !c.sources.Cover(pair)
}

// amendment is a discrepancy's new state.
type amendment struct {
	billing.DiscrepancyKey
	status            billing.DiscrepancyStatus
	time              time.Time
	provider, figures string
	opens             bool
}

// uncleared holds the discrepancies that have not cleared.
type uncleared map[billing.DiscrepancyKey]db.UnclearedRow

// settle brings the discrepancies of some pairs up to date. The pairs that call for a change
// are read again under their merchants' locks, so an older view never overwrites a newer one.
func (r Reconciler) settle(ctx context.Context, pairs []billing.Pair, c closing) error {
	merchantOf := func(pair billing.Pair) billing.MerchantID { return pair.MerchantID }
	return atHomes(ctx, r, pairs, merchantOf, func(tx *txn.Tx, part shard.Part[billing.Pair]) error {
		queries := db.New(tx)
		merchants, trades := shard.Columns(part.Things)
		if err := db.New(tx.Deferred()).LockMerchants(ctx, slices.Compact(slices.Sorted(slices.Values(merchants)))); err != nil {
			return err
		}
		rows, err := queries.Uncleared(ctx, part.Shards, merchants, trades)
		if err != nil {
			return err
		}
		stands := uncleared(lo.KeyBy(rows, func(row db.UnclearedRow) billing.DiscrepancyKey {
			return billing.DiscrepancyKey{Key: billing.Key{MerchantID: row.MerchantID, TradeID: row.TradeID}, Kind: billing.DiscrepancyKind(row.Kind)}
		}))
		suspects := lo.Filter(part.Things, func(pair billing.Pair, _ int) bool { return len(stands.amend(pair, c)) > 0 })
		current, err := r.fromKeys(ctx, xslices.Map(suspects, billing.Pair.Identity))
		if err != nil || len(current) == 0 {
			return err
		}
		amendments := slices.Concat(xslices.Map(current, func(pair billing.Pair) []amendment { return stands.amend(pair, c) })...)
		tx.AfterCommit(func() {
			for _, a := range lo.Filter(amendments, func(a amendment, _ int) bool { return a.opens }) {
				raised.WithLabelValues(string(a.Kind)).Inc()
			}
		})
		left := arrivals{}
		for _, a := range amendments {
			if old, stood := stands[a.DiscrepancyKey]; stood && !old.TradeTime.Truncate(time.Hour).Equal(a.time.Truncate(time.Hour)) {
				left.add(billing.WindowAt(a.MerchantID, old.TradeTime), time.Time{})
			}
		}
		if err := queries.Amend(ctx, amendmentColumns(amendments)); err != nil || len(left) == 0 {
			return err
		}
		return left.reopen(ctx, tx, slices.Sorted(maps.Keys(left))) // their counts may include a discrepancy that has moved to another window
	})
}

// amend returns the changes that a pair calls for.
func (s uncleared) amend(pair billing.Pair, c closing) (amendments []amendment) {
	differences := pair.Differences()
	provider, _, _ := pair.Scope()
	for _, kind := range billing.DiscrepancyKinds {
		key := billing.DiscrepancyKey{Key: pair.Key, Kind: kind}
		old, stands := s[key]
		differs := slices.Contains(differences, kind) && (old.Status != string(billing.Open) || !c.withdraws(pair, kind))
		if !stands && (!differs || !c.counts(pair, kind)) {
			continue
		}
		a := amendment{key, billing.DiscrepancyStatus(old.Status), pair.Time(), provider, pair.Figures(kind), false}
		switch {
		case !differs:
			a.status, a.time, a.provider = billing.Cleared, old.TradeTime, old.Provider
		case !stands || a.status == billing.Resolved && a.figures != old.Figures:
			a.status, a.opens = billing.Open, true
		case a.figures == old.Figures && a.time.Equal(old.TradeTime) && a.provider == old.Provider:
			continue
		}
		amendments = append(amendments, a)
	}
	return amendments
}

func amendmentColumns(amendments []amendment) (c db.AmendParams) {
	c.Merchants, c.Trades = shard.Columns(amendments)
	for _, a := range amendments {
		c.Shards, c.Kinds, c.Statuses = append(c.Shards, shard.Home(a.MerchantID)), append(c.Kinds, string(a.Kind)), append(c.Statuses, string(a.status))
		c.Starts, c.Times = append(c.Starts, a.time.Truncate(time.Hour)), append(c.Times, a.time)
		c.Providers, c.Figures = append(c.Providers, a.provider), append(c.Figures, a.figures)
	}
	return c
}
