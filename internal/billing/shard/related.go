package shard

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard/db"
	"github.com/refract/refract/internal/store/pg"
)

// Version is a bill as it was, or as a delivery had it that was ignored or merged.
type Version struct {
	billing.Bill
	KeptAt time.Time
}

// IsDeliveryOf reports whether this is what was sent, before it was merged into a bill as that is now.
func (v Version) IsDeliveryOf(bill billing.Bill) bool {
	return v.Version() == bill.Version() && v.ImportID == bill.ImportID
}

// UndoneImports lists those of a merchant whose undo has begun.
func (r *Router) UndoneImports(ctx context.Context, merchant billing.MerchantID) ([]int64, error) {
	return db.New(r.main).UndoneImports(ctx, merchant)
}

// Versions returns what is kept of some bills of a merchant, the oldest first, without what the undone imports delivered.
func (r *Router) Versions(ctx context.Context, merchant billing.MerchantID, keys []billing.Key) (map[billing.Key][]Version, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	undone, err := r.UndoneImports(ctx, merchant)
	if err != nil {
		return nil, err
	}
	// A correction can have moved a bill out of any month.
	found, err := Across(ctx, r, AllOf(merchant), func(conn pg.Conn, shards []int) ([]db.VersionsRow, error) {
		merchants, trades := Columns(slices.Repeat(keys, len(shards)))
		return db.New(conn).Versions(ctx, lo.FlatMap(shards, func(shard, _ int) []int { return slices.Repeat([]int{shard}, len(keys)) }), merchants, trades)
	})
	if err != nil {
		return nil, err
	}
	var versions []Version
	for _, row := range lo.Reject(found.Rows, func(row db.VersionsRow, _ int) bool { return slices.Contains(undone, row.ImportID) }) {
		version := Version{billing.Bill{ImportID: row.ImportID}, row.KeptAt}
		if err := json.Unmarshal(row.Content, &version.Bill); err != nil {
			return nil, err
		}
		versions = append(versions, version)
	}
	slices.SortFunc(versions, func(a, b Version) int {
		return cmp.Or(cmp.Compare(a.Version(), b.Version()), a.KeptAt.Compare(b.KeptAt))
	})
	return lo.GroupBy(versions, Version.Identity), nil
}

// Payments returns the bills among which some refunds and chargebacks of a merchant may find their payments.
func (r *Router) Payments(ctx context.Context, merchant billing.MerchantID, refunds []billing.Bill) ([]billing.Bill, error) {
	var named []billing.Key
	wanted := db.PaymentsParams{MerchantID: merchant}
	for _, refund := range refunds {
		if refund.PaymentID != "" {
			named = append(named, billing.Key{MerchantID: merchant, TradeID: refund.PaymentID})
		}
		wanted.Orders, wanted.Payments = append(wanted.Orders, refund.OrderID), append(wanted.Payments, refund.PaymentID)
		// A refund that has only a date can seem to come before its payment.
		wanted.Times = append(wanted.Times, refund.TradeTime().AddDate(0, 0, 1))
	}
	byTradeID, err := r.Bills(ctx, lo.Uniq(named))
	if err != nil {
		return nil, err
	}
	others, err := Across(ctx, r, AllOf(merchant), func(conn pg.Conn, shards []int) ([]billing.Bill, error) {
		here := wanted
		here.Shards = shards
		rows, err := db.New(conn).Payments(ctx, here)
		return xslices.Map(rows, billOf), err
	})
	return append(byTradeID.Rows, others.Rows...), err
}
