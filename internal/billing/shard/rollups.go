package shard

import (
	"context"
	"maps"
	"math/big"
	"time"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard/db"
	"github.com/refract/refract/internal/store/pg"
)

// TotalsOf reads the sums of a query, which PostgreSQL has written as whole numbers.
func TotalsOf(count int, gross, discount, fee string) *billing.Totals {
	totals := &billing.Totals{Count: count}
	totals.Gross.SetString(gross, 10)
	totals.Discount.SetString(discount, 10)
	totals.Fee.SetString(fee, 10)
	return totals
}

// Whole reads one such number.
func Whole(digits string) *big.Int {
	number, _ := new(big.Int).SetString(digits, 10)
	return number
}

// Recount is one shard's rollups of a merchant, as they are stored and as its bills give them.
type Recount struct{ Stored, Counted billing.Rollups }

// Recount reads each database at one moment, so that writers cause no difference.
func (r *Router) Recount(ctx context.Context, merchant billing.MerchantID, zone *time.Location) ([]Recount, error) {
	found, err := follow(ctx, r, func(routes *Routes) (Answer[Recount], error) {
		return gather(ctx, routes, routes.Of(merchant).All(), func(shard int) int { return shard }, func(_ pg.Conn, part Part[int]) (all []Recount, err error) {
			for _, shard := range part.Shards {
				one := Recount{billing.Rollups{}, billing.Rollups{}}
				if err := part.Database.Snapshot(ctx, func(snapshot pg.Conn) error { return one.read(ctx, snapshot, shard, merchant, zone) }); err != nil {
					return nil, err
				}
				all = append(all, one)
			}
			return all, nil
		})
	})
	return found.Rows, err
}

func (c Recount) read(ctx context.Context, conn pg.Conn, shard int, merchant billing.MerchantID, zone *time.Location) error {
	for after := (billing.Position{}); ; {
		bills, err := billsAfter(ctx, conn, []int{shard}, merchant, after, billing.EndOfTime)
		if err != nil {
			return err
		}
		for _, bill := range bills {
			c.Counted.Count(bill, zone, 1)
			after = billing.TradeTimeAsc.PositionOf(bill)
		}
		if len(bills) < walkSlice {
			break
		}
	}
	for after := (db.RollupsAfterParams{Shard: shard, MerchantID: merchant, Most: walkSlice}); ; {
		rows, err := db.New(conn).RollupsAfter(ctx, after)
		for _, row := range rows {
			after.TradeTime, after.Provider, after.Currency, after.Kind, after.PayoutID, after.AvailableBy = row.TradeTime, row.Provider, row.Currency, row.Kind, row.PayoutID, row.AvailableBy
			c.Stored[billing.RollupKey{
				MerchantID: merchant, TradeMillis: row.TradeTime.UnixMilli(), PayoutID: row.PayoutID, AvailableBy: row.AvailableBy.UnixMilli(),
				Category: billing.Category{Provider: row.Provider, Currency: billing.Currency(row.Currency), Kind: billing.Kind(row.Kind)},
			}] = TotalsOf(row.Bills, row.Gross, row.Discount, row.Fee)
		}
		if err != nil || len(rows) < walkSlice {
			maps.DeleteFunc(c.Stored, func(_ billing.RollupKey, totals *billing.Totals) bool { return totals.IsZero() })
			return err
		}
	}
}
