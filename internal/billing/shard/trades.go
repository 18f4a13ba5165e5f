package shard

import (
	"context"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard/db"
	"github.com/refract/refract/internal/store/pg"
)

// Trades is Bills for upstream trades.
func (r *Router) Trades(ctx context.Context, keys []billing.Key) ([]billing.Trade, error) {
	found, err := Gather(ctx, r, keys, (*Routes).OfTrade, func(conn pg.Conn, part Part[billing.Key]) ([]billing.Trade, error) {
		return ReadTrades(ctx, conn, part.Shards, part.Things)
	})
	return found.Rows, err
}

// ReadTrades is ReadBills for upstream trades.
func ReadTrades(ctx context.Context, conn pg.Conn, shards []int, keys []billing.Key) ([]billing.Trade, error) {
	merchants, trades := Columns(keys)
	rows, err := db.New(conn).TradesByKey(ctx, shards, merchants, trades)
	return xslices.Map(rows, func(row db.Trade) billing.Trade {
		return billing.Trade{
			Key: billing.Key{MerchantID: row.MerchantID, TradeID: row.TradeID}, Status: billing.Status(row.Status), Currency: billing.Currency(row.Currency),
			Provider: row.Provider, Kind: billing.Kind(lo.FromPtrOr(row.Kind, "")),
			Gross: row.Gross, Discount: lo.FromPtrOr(row.Discount, 0), Fee: lo.FromPtrOr(row.Fee, 0),
			Stated:      billing.Stated{Kind: row.Kind != nil, Discount: row.Discount != nil, Fee: row.Fee != nil},
			TradeMillis: row.TradeTime.UnixMilli(), Duplicate: row.Duplicate, ImportID: row.ImportID,
		}
	}), err
}
