package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/jobs/reconcile/db"
	"github.com/refract/refract/writers/txn"
)

const mostNamed = 100

// Delivery is the outcome of storing one file or fetch.
type Delivery struct {
	Written, Unchanged int
	// Duplicates counts the rows whose trade id an earlier row had.
	Duplicates int
	// Repeated names the first few such trade ids.
	Repeated []string
}

// Deliver stores the trades of one file or fetch, which it reads twice. Where they
// list a trade id more than once, the first is kept, and marked as a duplicate.
func (r Reconciler) Deliver(ctx context.Context, trades iter.Seq2[billing.Trade, error]) (Delivery, error) {
	return r.deliverAsOf(ctx, trades, time.Now())
}

func (r Reconciler) deliverAsOf(ctx context.Context, trades iter.Seq2[billing.Trade, error], began time.Time) (Delivery, error) {
	return deliver(ctx, trades, func(ctx context.Context, trades []billing.Trade) (int, error) {
		return r.write(ctx, trades, origin{began: began})
	})
}

// Preview tells what Deliver would do.
func (r Reconciler) Preview(ctx context.Context, trades iter.Seq2[billing.Trade, error]) (Delivery, error) {
	return deliver(ctx, trades, func(ctx context.Context, trades []billing.Trade) (int, error) {
		stored, err := r.Shards.Trades(ctx, xslices.Map(trades, billing.Trade.Identity))
		before := lo.KeyBy(stored, billing.Trade.Identity)
		return lo.CountBy(trades, func(t billing.Trade) bool { return differ(t, before[t.Key]) }), err
	})
}

func deliver(ctx context.Context, trades iter.Seq2[billing.Trade, error], write func(context.Context, []billing.Trade) (int, error)) (done Delivery, err error) {
	awaited, err := billing.Repeats(trades)
	if err != nil {
		return done, err
	}
	err = loop.InBatches(trades, sliceSize, func(batch []billing.Trade) error {
		var kept []billing.Trade
		for _, trade := range batch {
			isFirst, repeats := awaited[trade.Fingerprint()]
			if repeats {
				awaited[trade.Fingerprint()], trade.Duplicate = false, true
			}
			if isFirst || !repeats {
				kept = append(kept, trade)
			}
			if isFirst && len(done.Repeated) < mostNamed {
				done.Repeated = append(done.Repeated, trade.TradeID)
			}
		}
		written, err := write(ctx, kept)
		done.Written, done.Unchanged, done.Duplicates = done.Written+written, done.Unchanged+len(kept)-written, done.Duplicates+len(batch)-len(kept)
		return err
	})
	return done, err
}

// origin orders the deliveries of a trade, so that a paused worker cannot overwrite a later one.
type origin struct {
	// places are those of the topic's messages. They are nil for a file or a fetch.
	places map[billing.Key]event.Place
	// began is when a file or a fetch began to be read.
	began time.Time
	// undoneImport is set for an undo, which writes only over that import's trades.
	undoneImport int64
}

// write lets the last delivery of each trade replace what is stored, and counts those that it wrote.
func (r Reconciler) write(ctx context.Context, trades []billing.Trade, from origin) (int, error) {
	last := lo.KeyBy(trades, billing.Trade.Identity)
	inOrder := slices.SortedFunc(maps.Keys(last), billing.Key.Compare) // so that overlapping batches cannot deadlock
	var count atomic.Int64
	err := r.Shards.Follow(ctx, func(routes *shard.Routes) error {
		return txn.InShards(ctx, routes, inOrder, routes.OfTrade, func(tx *txn.Tx, part shard.Part[billing.Key]) error {
			stored, err := shard.ReadTrades(ctx, tx.Conn, part.Shards, part.Things)
			before, wanted := lo.KeyBy(stored, billing.Trade.Identity), xslices.Map(part.Things, func(key billing.Key) billing.Trade { return last[key] })
			// A message is stored even if it changes nothing, to record its offset. So is a trade that must outlast the undo of the stored one's import.
			isNews := func(key billing.Key) bool { return from.places != nil || differ(last[key], before[key]) }
			wanted = lo.Filter(wanted, func(t billing.Trade, _ int) bool {
				return isNews(t.Key) || before[t.Key].ImportID != 0 && before[t.Key].ImportID != t.ImportID
			})
			if err != nil || len(wanted) == 0 {
				return err
			}
			if err := keepReplaced(ctx, tx, routes, wanted, before); err != nil {
				return err
			}
			written, err := db.New(tx).WriteTrades(ctx, tradeColumns(routes, wanted, from))
			written = lo.Filter(written, func(row db.WriteTradesRow, _ int) bool { return isNews(billing.Key(row)) })
			tx.Emit(event.Trades.Record(event.TradesRecorded, xslices.Map(written, func(row db.WriteTradesRow) event.Change {
				key := billing.Key(row) // one that changes its time also changes the hour that it leaves
				return event.Change{Key: key, Times: []time.Time{last[key].TradeTime(), cmp.Or(before[key], last[key]).TradeTime()}}
			}))...)
			tx.AfterCommit(func() { count.Add(int64(len(written))) })
			return err
		})
	})
	return int(count.Load()), err
}

// differ ignores which imports they came from.
func differ(a, b billing.Trade) bool {
	a.ImportID = b.ImportID
	return a != b
}

func tradeColumns(routes *shard.Routes, trades []billing.Trade, from origin) (c db.WriteTradesParams) {
	if c.FromTopic = from.places != nil; !c.FromTopic {
		c.AgeSeconds = time.Since(from.began).Seconds()
	}
	c.Merchants, c.Trades = shard.Columns(trades)
	c.UndoneImport, c.Imports = from.undoneImport, xslices.Map(trades, func(t billing.Trade) int64 { return t.ImportID })
	for _, t := range trades {
		c.Shards, c.Times, c.Duplicates = append(c.Shards, routes.OfTrade(t.Key)), append(c.Times, t.TradeTime()), append(c.Duplicates, t.Duplicate)
		c.Providers, c.Kinds = append(c.Providers, t.Provider), append(c.Kinds, string(t.Kind))
		c.Statuses, c.Currencies, c.Grosses = append(c.Statuses, string(t.Status)), append(c.Currencies, string(t.Currency)), append(c.Grosses, t.Gross)
		c.Discounts, c.HaveDiscounts = append(c.Discounts, t.Discount), append(c.HaveDiscounts, t.Stated.Discount)
		c.Fees, c.HaveFees = append(c.Fees, t.Fee), append(c.HaveFees, t.Stated.Fee)
		place := from.places[t.Key]
		c.Logs, c.Offsets, c.SentAts = append(c.Logs, fmt.Sprint(place.TopicID, "/", place.Partition)), append(c.Offsets, place.Offset), append(c.SentAts, place.SentAt)
	}
	return c
}
