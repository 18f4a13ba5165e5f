package reconcile

import (
	"context"
	"maps"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
)

// fromTrades reads the pairs of those keys that have a trade.
func (r Reconciler) fromTrades(ctx context.Context, keys []billing.Key) ([]billing.Pair, error) {
	trades, err := r.Shards.Trades(ctx, keys)
	if err != nil {
		return nil, err
	}
	bills, err := r.Shards.Bills(ctx, xslices.Map(trades, billing.Trade.Identity))
	if err != nil {
		return nil, err
	}
	return r.pairUp(ctx, bills.Rows, trades)
}

// fromBills adds their trades to some bills.
func (r Reconciler) fromBills(ctx context.Context, bills []billing.Bill) ([]billing.Pair, error) {
	trades, err := r.Shards.Trades(ctx, xslices.Map(bills, billing.Bill.Identity))
	if err != nil {
		return nil, err
	}
	return r.pairUp(ctx, bills, trades)
}

// fromKeys reads the pairs of those keys that have either side.
func (r Reconciler) fromKeys(ctx context.Context, keys []billing.Key) ([]billing.Pair, error) {
	bills, err := r.Shards.Bills(ctx, keys)
	if err != nil {
		return nil, err
	}
	trades, err := r.Shards.Trades(ctx, keys)
	if err != nil {
		return nil, err
	}
	return r.pairUp(ctx, bills.Rows, trades)
}

// pairUp leaves a side that is withdrawn nil, so that its discrepancies clear.
func (r Reconciler) pairUp(ctx context.Context, bills []billing.Bill, trades []billing.Trade) (pairs []billing.Pair, err error) {
	places := make(map[billing.Key]int, len(bills))
	pairOf := func(key billing.Key) *billing.Pair {
		if _, known := places[key]; !known {
			places[key], pairs = len(pairs), append(pairs, billing.Pair{Key: key})
		}
		return &pairs[places[key]]
	}
	ids := payoutIDs{}
	for i := range bills {
		if bill, pair := &bills[i], pairOf(bills[i].Key); !bill.IsWithdrawn() {
			if pair.Bill = bill; bill.IsPayout() {
				ids[bill.MerchantID] = append(ids[bill.MerchantID], bill.PayoutID)
			}
		}
	}
	for i := range trades {
		if pair := pairOf(trades[i].Key); trades[i].Status != billing.Withdrawn {
			pair.Trade = &trades[i]
		}
	}
	payouts, err := r.payouts(ctx, ids)
	for _, payout := range payouts {
		if own := payout.Own(); own != nil && payout.Unexplained.Sign() != 0 && lo.HasKey(places, own.Key) {
			pairOf(own.Key).Unexplained = payout.Currency.Total(payout.Unexplained).Amount
		}
	}
	return pairs, err
}

type payoutIDs map[billing.MerchantID][]string

func (r Reconciler) payouts(ctx context.Context, ids payoutIDs) (all []*billing.Payout, err error) {
	for merchant, ids := range ids {
		payouts, err := r.Shards.Payouts(ctx, merchant, lo.Uniq(ids))
		if err != nil {
			return nil, err
		}
		all = slices.AppendSeq(all, maps.Values(payouts))
	}
	return all, nil
}
