package shard

import (
	"context"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/shard/db"
)

// Row is a row of the bills table. Every package's own generated row converts to it.
type Row = db.Bill

// FromRow reads a bill.
func FromRow(row Row) billing.Bill {
	return billing.Bill{
		Key: billing.Key{MerchantID: row.MerchantID, TradeID: row.TradeID}, Revision: row.Revision, OrderID: row.OrderID,
		Kind: billing.Kind(row.Kind), Status: billing.Status(row.Status), Currency: billing.Currency(row.Currency),
		Gross: row.Gross, Fee: row.Fee, TradeMillis: row.TradeTime.UnixMilli(),
		Counterparty: row.Counterparty, Description: row.Description,
	}
}

// Columns lays keys out as the arrays that a query takes.
func Columns(keys []billing.Key) (shards []int, merchants []int64, trades []string) {
	for _, key := range keys {
		shards, merchants, trades = append(shards, Of(key.MerchantID)), append(merchants, key.MerchantID), append(trades, key.TradeID)
	}
	return shards, merchants, trades
}

// Group sorts things by the database that holds their merchant's bills.
func Group[T any](ctx context.Context, r *Router, things []T, merchant func(T) billing.MerchantID) (map[*pg.DB][]T, error) {
	groups := map[*pg.DB][]T{}
	for _, thing := range things {
		database, err := r.Database(ctx, Of(merchant(thing)))
		if err != nil {
			return nil, err
		}
		groups[database] = append(groups[database], thing)
	}
	return groups, nil
}

// Read returns those of the bills that exist, as their shards hold them now.
func (r *Router) Read(ctx context.Context, keys []billing.Key) (bills []billing.Bill, err error) {
	groups, err := Group(ctx, r, keys, func(key billing.Key) billing.MerchantID { return key.MerchantID })
	if err != nil {
		return nil, err
	}
	for database, keys := range groups {
		found, err := ReadFrom(ctx, database.Conn, keys)
		if err != nil {
			return nil, err
		}
		bills = append(bills, found...)
	}
	return bills, nil
}

// ReadFrom is Read for keys that are known to lie in one database.
func ReadFrom(ctx context.Context, conn pg.Conn, keys []billing.Key) ([]billing.Bill, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	shards, merchants, trades := Columns(keys)
	rows, err := db.New(conn).BillsByKey(ctx, shards, merchants, trades)
	return each.To(rows, FromRow), err
}
