package bills

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/projections"
	billindex "github.com/refract/refract/projections/bills"
)

// Bill is a bill as a member of its merchant sees it.
type Bill struct {
	billing.Bill
	Merchant *Merchant
}

// shown sanitises the counterparty's name on the way out, since no bill is refused for its name.
func shown(bill billing.Bill, merchant *Merchant) *Bill {
	bill.Counterparty = text.ShownName(bill.Counterparty)
	return &Bill{bill, merchant}
}

func (b *Bill) Order() *string               { return lo.EmptyableToPtr(b.OrderID) }
func (b *Bill) PayoutName() *string          { return lo.EmptyableToPtr(b.PayoutID) }
func (b *Bill) PaymentName() *string         { return lo.EmptyableToPtr(b.PaymentID) }
func (b *Bill) GrossMoney() billing.Money    { return b.Currency.Money(b.Gross) }
func (b *Bill) FeeMoney() billing.Money      { return b.Currency.Money(b.Fee) }
func (b *Bill) ProviderName() *string        { return lo.EmptyableToPtr(b.Provider) }
func (b *Bill) DiscountMoney() billing.Money { return b.Currency.Money(b.Discount) }
func (b *Bill) NetMoney() billing.Money      { return b.Currency.Money(b.Net()) }

// Bills reads bills.
type Bills struct {
	index    *billindex.Index
	shards   *shard.Router
	fallback projections.Fallback
	cursors  *page.Sealer
	recent   recent
	// ByKey loads nil for a bill that does not exist, or is another merchant's.
	ByKey  *load.Loader[billing.Key, *Bill]
	Payout *load.Loader[billing.PayoutKey, *Payout]
	// Payment loads the payment of a refund or a chargeback, and Revisions what a bill was before.
	Payment   *load.Loader[billing.Bill, *Bill]
	Revisions *load.Loader[billing.Bill, *[]BillRevision]
}

func NewBills(merchants *Merchants, stores projections.Stores) *Bills {
	b := &Bills{index: billindex.New(stores), shards: stores.Shards, fallback: stores.SearchFallback(), cursors: merchants.cursors, recent: newRecent(stores.Cache)}
	b.ByKey = ofMembers(merchants, merchantOfKey, b.read)
	b.Payout = ofMembers(merchants, merchantOfPayout, b.readPayouts)
	b.Payment, b.Revisions = ofMembers(merchants, merchantOfBill, b.readPayments), ofMembers(merchants, merchantOfBill, b.readRevisions)
	return b
}

func (b *Bills) read(ctx context.Context, keys []billing.Key, merchants memberships) (map[billing.Key]*Bill, error) {
	found, err := b.shards.Bills(ctx, keys)
	return lo.SliceToMap(slices.DeleteFunc(found.Rows, billing.Bill.IsWithdrawn), func(b billing.Bill) (billing.Key, *Bill) { return b.Key, shown(b, merchants[b.MerchantID]) }), err
}
