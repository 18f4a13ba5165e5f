package bills

import (
	"cmp"
	"context"
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/readers/bills/db"
)

// Balance is the net of the bills that had succeeded by some time, in one currency.
type Balance struct{ Available, Pending billing.Money }

// Balances returns one for each currency, of all providers unless one is named. It fails if any of the merchant's shards is down.
func (b *Bills) Balances(ctx context.Context, merchant *Merchant, at time.Time, provider string) ([]Balance, error) {
	zone, err := merchant.Zone()
	provider, badProvider := billing.ParseProvider("provider", provider)
	if err := cmp.Or(err, badProvider, billing.CheckTime("at", at)); err != nil {
		return nil, err
	}
	at = at.Truncate(time.Millisecond)
	found, err := shard.Across(ctx, b.shards, shard.AllOf(merchant.ID), func(conn pg.Conn, shards []int) ([]db.BalancesRow, error) {
		return db.New(conn).Balances(ctx, db.BalancesParams{
			Shards: shards, MerchantID: merchant.ID, Provider: provider,
			Moment: at, HourEnd: time.UnixMilli(billing.WholeHourFrom(at.UnixMilli())), DayEnd: billing.DateOf(at, zone).Span(zone).To,
		})
	})
	if err != nil {
		return nil, err
	}
	shares := lo.GroupBy(found.Rows, func(row db.BalancesRow) billing.Currency { return billing.Currency(row.Currency) })
	return lo.FilterMap(slices.Sorted(maps.Keys(shares)), func(currency billing.Currency, _ int) (Balance, bool) {
		bills, available, pending := int64(0), new(big.Int), new(big.Int)
		for _, share := range shares[currency] {
			bills += share.Bills
			available.Add(available, shard.Whole(share.Available))
			pending.Add(pending, shard.Whole(share.Pending))
		}
		return Balance{currency.Total(available), currency.Total(pending)}, bills > 0
	}), nil
}
