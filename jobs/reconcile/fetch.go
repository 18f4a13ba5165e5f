package reconcile

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"iter"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/upstream"
	"github.com/refract/refract/internal/loop"
	billwriter "github.com/refract/refract/writers/bills"
)

// fetch stores an hour's trades from the endpoint, of one merchant or with 0 of all, and returns when it began.
// They wait in a temporary file until the last page is in, since only then is it known which are listed twice.
func (r Reconciler) fetch(ctx context.Context, merchant billing.MerchantID, hour time.Time) (began time.Time, err error) {
	spool, err := os.CreateTemp("", "refract-trades-")
	if err != nil {
		return began, err
	}
	defer func() { _ = spool.Close() }()
	if err := os.Remove(spool.Name()); err != nil { // so that it goes with the process, however that ends
		return began, err
	}
	// The margin catches a trade that the upstream clock put just outside its bill's hour.
	span := billing.Span{From: hour.Add(-billing.CloseAfter), To: hour.Add(time.Hour + billing.CloseAfter)}
	start, encoder := time.Now(), gob.NewEncoder(spool)
	hadInvalid := map[billing.MerchantID]bool{}
	if err := loop.InBatches(skipInvalid(r.Endpoint.Trades(ctx, merchant, span), merchant, hadInvalid), sliceSize, func(trades []billing.Trade) error {
		trades, err := r.ofHour(ctx, hour, trades)
		if err != nil {
			return err
		}
		return encoder.Encode(trades)
	}); err != nil {
		return began, err
	}
	if _, err := r.deliverAsOf(ctx, replay(spool), start); err != nil {
		return began, err
	}
	// This makes the fetch look outdated to these merchants' windows, so each fetches for itself, and fails without the others.
	zones, err := billwriter.Zones(ctx, r.Main, slices.Collect(maps.Keys(hadInvalid)))
	windows := arrivals{}
	for merchant := range zones {
		windows.add(billing.WindowAt(merchant, hour), time.Now())
	}
	if err = cmp.Or(err, r.reopen(ctx, windows)); err != nil {
		return began, err
	}
	return start, nil
}

// skipInvalid skips invalid trades, except the wanted merchant's, and notes whose they were.
func skipInvalid(trades iter.Seq2[billing.Trade, error], wanted billing.MerchantID, hadInvalid map[billing.MerchantID]bool) iter.Seq2[billing.Trade, error] {
	return func(yield func(billing.Trade, error) bool) {
		for trade, err := range trades {
			if invalid, ok := errors.AsType[*upstream.InvalidTrade](err); ok && invalid.MerchantID != 0 && invalid.MerchantID != wanted {
				hadInvalid[invalid.MerchantID] = true
			} else if !yield(trade, err) {
				return
			}
		}
	}
}

// ofHour keeps the trades of known merchants that belong to an hour, by their own time or by their bill's.
// A trade from the margin would otherwise open the next hour's window, and that one the next.
func (r Reconciler) ofHour(ctx context.Context, hour time.Time, trades []billing.Trade) ([]billing.Trade, error) {
	zones, err := billwriter.Zones(ctx, r.Main, xslices.Map(trades, func(t billing.Trade) billing.MerchantID { return t.MerchantID }))
	if err != nil {
		return nil, err
	}
	inHour := func(t time.Time) bool { return t.Truncate(time.Hour).Equal(hour) }
	outside := lo.Filter(trades, func(t billing.Trade, _ int) bool { return !inHour(t.TradeTime()) })
	found, err := r.Shards.Bills(ctx, xslices.Map(outside, billing.Trade.Identity))
	bills := lo.KeyBy(found.Rows, billing.Bill.Identity)
	return lo.Filter(trades, func(t billing.Trade, _ int) bool {
		bill, billed := bills[t.Key]
		return zones[t.MerchantID] != nil && (inHour(t.TradeTime()) || billed && inHour(bill.TradeTime()))
	}), err
}

func replay(spool *os.File) iter.Seq2[billing.Trade, error] {
	return func(yield func(billing.Trade, error) bool) {
		decoder := gob.NewDecoder(bufio.NewReader(io.NewSectionReader(spool, 0, math.MaxInt64)))
		for {
			var trades []billing.Trade
			if err := decoder.Decode(&trades); err != nil {
				if !errors.Is(err, io.EOF) {
					yield(billing.Trade{}, err)
				}
				return
			}
			for _, trade := range trades {
				if !yield(trade, nil) {
					return
				}
			}
		}
	}
}
