package bills

import (
	"context"
	"slices"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/optional"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/shard"
	"github.com/refract/refract/projections/billindex"
)

// Bill is a bill as a member of its merchant sees it.
type Bill struct {
	billing.Bill
	Merchant *Merchant
}

func (b *Bill) Order() *string            { return optional.UnlessZero(b.OrderID) }
func (b *Bill) GrossMoney() billing.Money { return b.Currency.Money(b.Gross) }
func (b *Bill) FeeMoney() billing.Money   { return b.Currency.Money(b.Fee) }
func (b *Bill) Net() billing.Money        { return b.Currency.Money(b.Gross - b.Fee) }

// Bills reads bills.
type Bills struct {
	merchants *Merchants
	index     *billindex.Index
	shards    *shard.Router
	cursors   *page.Sealer
	// ByKey loads nil for a bill that does not exist, or is another merchant's.
	ByKey *load.Loader[billing.Key, *Bill]
}

func NewBills(merchants *Merchants, index *billindex.Index, shards *shard.Router, cursors *page.Sealer) *Bills {
	b := &Bills{merchants: merchants, index: index, shards: shards, cursors: cursors}
	b.ByKey = load.New(b.byKey)
	return b
}

func (b *Bills) byKey(ctx context.Context, keys []billing.Key) (map[billing.Key]*Bill, error) {
	merchants, err := b.merchants.memberships(ctx, each.To(keys, func(key billing.Key) int64 { return key.MerchantID }))
	if err != nil {
		return nil, err
	}
	found, err := b.shards.Read(ctx, slices.DeleteFunc(slices.Clone(keys), func(key billing.Key) bool { return merchants[key.MerchantID] == nil }))
	bills := make(map[billing.Key]*Bill, len(found))
	for _, bill := range found {
		bills[bill.Key] = &Bill{bill, merchants[bill.MerchantID]}
	}
	return bills, err
}
