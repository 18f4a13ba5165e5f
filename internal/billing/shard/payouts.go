package shard

import (
	"cmp"
	"context"
	"math/big"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard/db"
	"github.com/refract/refract/internal/store/pg"
)

// Payouts returns a merchant's payouts that have one of some ids.
func (r *Router) Payouts(ctx context.Context, merchant billing.MerchantID, ids []string) (map[billing.PayoutKey]*billing.Payout, error) {
	type share struct {
		sums []db.PayoutSharesRow
		own  []db.Bill
	}
	shares, err := Across(ctx, r, AllOf(merchant), func(conn pg.Conn, shards []int) (_ []share, err error) {
		var s share
		if s.sums, err = db.New(conn).PayoutShares(ctx, shards, merchant, ids); err == nil {
			s.own, err = db.New(conn).PayoutBills(ctx, shards, merchant, ids)
		}
		return []share{s}, err
	})
	if err != nil {
		return nil, err
	}
	payouts := map[billing.PayoutKey]*billing.Payout{}
	for _, sum := range lo.FlatMap(shares.Rows, func(s share, _ int) []db.PayoutSharesRow { return s.sums }) {
		key := billing.PayoutKey{MerchantID: merchant, Provider: sum.Provider, Currency: billing.Currency(sum.Currency), PayoutID: sum.PayoutID}
		payout := cmp.Or(payouts[key], &billing.Payout{PayoutKey: key, Unexplained: new(big.Int), EarliestMillis: billing.EndOfTime})
		payout.Unexplained.Add(payout.Unexplained, Whole(sum.Net))
		payouts[key], payout.BillCount = payout, payout.BillCount+sum.Bills
		payout.EarliestMillis, payout.LatestMillis = min(payout.EarliestMillis, sum.Earliest.UnixMilli()), max(payout.LatestMillis, sum.Latest.UnixMilli())
	}
	for _, row := range lo.FlatMap(shares.Rows, func(s share, _ int) []db.Bill { return s.own }) {
		bill := billOf(row)
		if payout := payouts[bill.Payout()]; payout != nil {
			payout.Transfers = append(payout.Transfers, bill)
		}
	}
	return payouts, nil
}
