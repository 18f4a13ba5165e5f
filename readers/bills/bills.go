package bills

import (
	"context"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/cache"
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
	index   *billindex.Index
	shards  *shard.Router
	cursors *page.Sealer
	recent  recent
	// ByKey loads nil for a bill that does not exist, or is another merchant's.
	ByKey *load.Loader[billing.Key, *Bill]
}

func NewBills(merchants *Merchants, index *billindex.Index, shards *shard.Router, redis *cache.Cache) *Bills {
	b := &Bills{index: index, shards: shards, cursors: merchants.cursors, recent: newRecent(redis)}
	b.ByKey = ofMembers(merchants, merchantOfKey, b.read)
	return b
}

func (b *Bills) read(ctx context.Context, keys []billing.Key, merchants memberships) (map[billing.Key]*Bill, error) {
	found, err := b.shards.Bills(ctx, keys)
	bills := make(map[billing.Key]*Bill, len(found.Rows))
	for _, bill := range found.Rows {
		bills[bill.Key] = &Bill{bill, merchants[bill.MerchantID]}
	}
	return bills, err
}
