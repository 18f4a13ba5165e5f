package shard

import (
	"context"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard/db"
	"github.com/refract/refract/internal/store/pg"
)

// Claim reserves a trade id for a promoted merchant, and records the bill's time, which determines the bill's shard.
type Claim struct {
	billing.Key
	TradeMillis int64
	// Corrections is where the bill's count starts, if it has come from another shard.
	Corrections int
}

func ClaimOf(bill billing.Bill) Claim { return Claim{bill.Key, bill.TradeMillis, bill.Corrections} }

// OfClaim returns the shard of the claim's bill.
func (r *Routes) OfClaim(c Claim) int { return r.Of(c.MerchantID).OfBill(c.TradeMillis) }

// OfTrade returns the shard of a key's claim and upstream trade.
func (r *Routes) OfTrade(key billing.Key) int { return r.Of(key.MerchantID).OfTrade(key.TradeID) }

// Bills returns the rows of some keys, as their shards hold them now. Like a walk, it also returns those that are withdrawn.
func (r *Router) Bills(ctx context.Context, keys []billing.Key) (Answer[billing.Bill], error) {
	return follow(ctx, r, func(routes *Routes) (Answer[billing.Bill], error) {
		byBigness := lo.GroupBy(keys, func(key billing.Key) bool { return routes.Of(key.MerchantID).Big() })
		claims, outage := gather(ctx, routes, byBigness[true], routes.OfTrade, func(conn pg.Conn, part Part[billing.Key]) ([]Claim, error) {
			return ReadClaims(ctx, conn, part.Shards, part.Things)
		})
		if outage != nil && !claims.Partial() {
			return Answer[billing.Bill]{}, outage
		}
		for _, key := range byBigness[false] {
			claims.Rows = append(claims.Rows, Claim{Key: key})
		}
		bills, err := billsAt(ctx, routes, claims.Rows)
		if err == nil {
			bills.down, err = claims.down, outage
		}
		return bills, err
	})
}

// BillsAt is Bills for callers who know the times, which saves reading the claims.
func (r *Router) BillsAt(ctx context.Context, claims []Claim) (Answer[billing.Bill], error) {
	return follow(ctx, r, func(routes *Routes) (Answer[billing.Bill], error) { return billsAt(ctx, routes, claims) })
}

func billsAt(ctx context.Context, routes *Routes, claims []Claim) (Answer[billing.Bill], error) {
	return gather(ctx, routes, claims, routes.OfClaim, func(conn pg.Conn, part Part[Claim]) ([]billing.Bill, error) {
		return ReadBills(ctx, conn, part.Shards, xslices.Map(part.Things, Claim.Identity))
	})
}

// ReadBills reads each key from the shard beside it, for a caller that checks the fences itself.
func ReadBills(ctx context.Context, conn pg.Conn, shards []int, keys []billing.Key) ([]billing.Bill, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	merchants, trades := Columns(keys)
	rows, err := db.New(conn).BillsByKey(ctx, shards, merchants, trades)
	return xslices.Map(rows, billOf), err
}

// LockBills is ReadBills for a writer, whose keys are in order.
func LockBills(ctx context.Context, tx pg.Conn, shards []int, keys []billing.Key) ([]billing.Bill, error) {
	merchants, trades := Columns(keys)
	rows, err := db.New(tx).LockBills(ctx, shards, merchants, trades)
	return xslices.Map(rows, billOf), err
}

// ReadClaims is ReadBills for claims.
func ReadClaims(ctx context.Context, conn pg.Conn, shards []int, keys []billing.Key) ([]Claim, error) {
	merchants, trades := Columns(keys)
	rows, err := db.New(conn).ClaimsByKey(ctx, shards, merchants, trades)
	return xslices.Map(rows, func(row db.TradeClaim) Claim {
		return Claim{billing.Key{MerchantID: row.MerchantID, TradeID: row.TradeID}, row.TradeTime.UnixMilli(), row.Corrections}
	}), err
}

// KeysAfter lists the keys of all bills in order, which no move changes. An empty answer is the end.
func (r *Router) KeysAfter(ctx context.Context, after billing.Key, limit int) (keys []billing.Key, err error) {
	for merchant := after.MerchantID; len(keys) < limit; after.TradeID = "" {
		found, err := Across(ctx, r, AllOf(merchant),
			func(conn pg.Conn, shards []int) ([]string, error) {
				return db.New(conn).TradeIDsAfter(ctx, db.TradeIDsAfterParams{Shards: shards, MerchantID: merchant, After: after.TradeID, Most: limit})
			})
		if err != nil {
			return nil, err
		}
		for _, trade := range slices.Compact(slices.Sorted(slices.Values(found.Rows))) {
			keys = append(keys, billing.Key{MerchantID: merchant, TradeID: trade})
		}
		if merchant, err = db.New(r.main).NextMerchant(ctx, merchant); pg.NoRows(err) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return keys[:min(limit, len(keys))], nil
}

func billOf(row db.Bill) billing.Bill {
	return billing.Bill{
		Key: billing.Key{MerchantID: row.MerchantID, TradeID: row.TradeID}, Revision: row.Revision, OrderID: row.OrderID,
		Kind: billing.Kind(row.Kind), Status: billing.Status(row.Status), Currency: billing.Currency(row.Currency),
		Provider: row.Provider, Gross: row.Gross, Discount: row.Discount, Fee: row.Fee, TradeMillis: row.TradeTime.UnixMilli(),
		Counterparty: row.Counterparty, Description: row.Description, Corrections: row.Corrections,
		PayoutID: row.PayoutID, PaymentID: row.PaymentID, AvailableMillis: lo.FromPtrOr(row.AvailableAt, time.Unix(0, 0)).UnixMilli(), ImportID: row.ImportID,
	}
}
