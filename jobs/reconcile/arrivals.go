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
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/jobs/reconcile/db"
	"github.com/refract/refract/writers/txn"
)

// Topics carry the events about new and changed bills and trades.
var Topics = []event.Topic{event.Bills, event.Trades}

// gatherFor is how long late data waits for more before its window is checked again.
const gatherFor = 2 * time.Second

// arrivals maps each window that has new data to the time of its last changed bill, if any.
type arrivals map[billing.Window]time.Time

func (a arrivals) add(window billing.Window, billsChanged time.Time) {
	if known, listed := a[window]; !listed || billsChanged.After(known) {
		a[window] = billsChanged
	}
}

// recorded is an event's data.
type recorded struct {
	event.Recorded
	merchant     billing.MerchantID
	billsChanged time.Time
}

// HandleEvents compares the pairs that have changed, and stores or reopens their windows.
// The events of merchants whose database is down are left for later.
func (r Reconciler) HandleEvents(ctx context.Context, events []event.Event) (err error) {
	all := make([]recorded, len(events))
	for i, e := range events {
		if all[i].merchant, all[i].Recorded, err = e.Recorded(); err != nil {
			return err
		}
		if e.Name == event.BillsRecorded {
			all[i].billsChanged = e.OccurredAt
		}
	}
	outages, err := shard.Apart(ctx, r.Shards, all, func(e recorded) billing.MerchantID { return e.merchant },
		func(some []recorded) error { return r.follow(ctx, some) })
	if err != nil {
		return err
	}
	refusals := event.Refusals{}
	for i, e := range all {
		if outage := outages[e.merchant]; outage != nil {
			refusals[i] = event.Later{About: events[i].AggregateID, Cause: outage}
		}
	}
	return refusals.OrNil()
}

func (r Reconciler) follow(ctx context.Context, events []recorded) error {
	windows, keys, ids := arrivals{}, map[billing.Key]bool{}, payoutIDs{}
	for _, e := range events {
		if len(e.Payouts) > 0 {
			ids[e.merchant] = append(ids[e.merchant], e.Payouts...)
		}
		for _, hour := range e.Hours {
			windows.add(billing.WindowAt(e.merchant, hour), e.billsChanged)
		}
		for _, key := range e.Keys(e.merchant) {
			keys[key] = true
		}
	}
	for slice := range slices.Chunk(slices.SortedFunc(maps.Keys(keys), billing.Key.Compare), sliceSize) {
		// A bill without a trade is not compared until its window closes.
		pairs, err := r.fromTrades(ctx, slice)
		if err != nil {
			return err
		}
		if err := r.settle(ctx, pairs, closing{}); err != nil {
			return err
		}
		for _, pair := range pairs {
			if pair.Bill != nil {
				windows.add(pair.Window(), time.Time{})
			}
			if pair.Trade != nil {
				windows.add(billing.WindowAt(pair.MerchantID, pair.Trade.TradeTime()), time.Time{})
			}
		}
	}
	payouts, err := r.payouts(ctx, ids)
	if err != nil {
		return err
	}
	for _, payout := range payouts {
		for _, transfer := range payout.Transfers {
			windows.add(billing.WindowAt(transfer.MerchantID, transfer.TradeTime()), time.Time{})
		}
	}
	return r.reopen(ctx, windows)
}

// Expect marks windows as due ahead of their events, so that no verdict overlooks what is on its way.
func (r Reconciler) Expect(ctx context.Context, windows []billing.Window) error {
	for some := range slices.Chunk(windows, sliceSize) {
		if err := r.reopen(ctx, lo.SliceToMap(some, func(w billing.Window) (billing.Window, time.Time) { return w, time.Time{} })); err != nil {
			return err
		}
	}
	return nil
}

func (r Reconciler) reopen(ctx context.Context, windows arrivals) error {
	return atHomes(ctx, r, slices.Sorted(maps.Keys(windows)), billing.Window.MerchantID, func(tx *txn.Tx, part shard.Part[billing.Window]) error {
		return windows.reopen(ctx, tx, part.Things)
	})
}

// reopen stores some of the windows, which lie in the transaction's database.
func (a arrivals) reopen(ctx context.Context, tx *txn.Tx, some []billing.Window) error {
	return db.New(tx).Reopen(ctx, db.ReopenParams{
		Shards:    xslices.Map(some, func(w billing.Window) int { return shard.Home(w.MerchantID()) }),
		Merchants: xslices.Map(some, billing.Window.MerchantID), Starts: xslices.Map(some, billing.Window.Start),
		Dues:         xslices.Map(some, func(w billing.Window) time.Time { return dueAt(w, gatherFor) }),
		BillsChanged: xslices.Map(some, func(w billing.Window) time.Time { return a[w] }),
	})
}

// dueAt is after a pause, and at least five minutes after the window's end.
func dueAt(window billing.Window, pause time.Duration) time.Time {
	return latest(window.End().Add(billing.CloseAfter), time.Now().Add(pause))
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
