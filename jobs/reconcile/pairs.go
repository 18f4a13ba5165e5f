package reconcile

import (
	"context"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/billing"
)

// fromTrades reads the pairs of those keys that have a trade.
func (r Reconciler) fromTrades(ctx context.Context, keys []billing.Key) ([]billing.Pair, error) {
	trades, err := r.Shards.Trades(ctx, keys)
	if err != nil {
		return nil, err
	}
	bills, err := r.Shards.Bills(ctx, xslices.Map(trades, billing.Trade.Identity))
	return pairUp(bills.Rows, trades), err
}

// fromBills adds their trades to some bills.
func (r Reconciler) fromBills(ctx context.Context, bills []billing.Bill) ([]billing.Pair, error) {
	trades, err := r.Shards.Trades(ctx, xslices.Map(bills, billing.Bill.Identity))
	return pairUp(bills, trades), err
}

// fromKeys reads the pairs of those keys that have either side.
func (r Reconciler) fromKeys(ctx context.Context, keys []billing.Key) ([]billing.Pair, error) {
	bills, err := r.Shards.Bills(ctx, keys)
	if err != nil {
		return nil, err
	}
	trades, err := r.Shards.Trades(ctx, keys)
	return pairUp(bills.Rows, trades), err
}

func pairUp(bills []billing.Bill, trades []billing.Trade) (pairs []billing.Pair) {
	places := make(map[billing.Key]int, len(bills))
	for i := range bills {
		places[bills[i].Key], pairs = i, append(pairs, billing.Pair{Bill: &bills[i]})
	}
	for i := range trades {
		if place, paired := places[trades[i].Key]; paired {
			pairs[place].Trade = &trades[i]
		} else {
			pairs = append(pairs, billing.Pair{Trade: &trades[i]})
		}
	}
	return pairs
}
