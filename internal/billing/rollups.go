package billing

import (
	"cmp"
	"math/big"
	"slices"
	"time"
)

// Totals adds up bills of one currency. Its zero value is ready to use, and it must not be copied.
type Totals struct {
	Count                int
	Gross, Discount, Fee big.Int
}

// Add adds other totals, or with the sign -1 takes them away.
func (t *Totals) Add(other *Totals, sign int) {
	operation := (*big.Int).Add
	if t.Count += sign * other.Count; sign < 0 {
		operation = (*big.Int).Sub
	}
	operation(&t.Gross, &t.Gross, &other.Gross)
	operation(&t.Discount, &t.Discount, &other.Discount)
	operation(&t.Fee, &t.Fee, &other.Fee)
}

func (t *Totals) IsZero() bool {
	return t.Count == 0 && t.Gross.Sign() == 0 && t.Discount.Sign() == 0 && t.Fee.Sign() == 0
}

func (t *Totals) Net() *big.Int {
	net := new(big.Int).Sub(&t.Gross, &t.Discount)
	return net.Sub(net, &t.Fee)
}

// Figures are totals as they are shown.
type Figures struct {
	Count                     int
	Gross, Discount, Fee, Net Money
}

func (t *Totals) In(c Currency) Figures {
	return Figures{t.Count, c.Total(&t.Gross), c.Total(&t.Discount), c.Total(&t.Fee), c.Total(t.Net())}
}

// Tally keeps totals by a key.
type Tally[K comparable] map[K]*Totals

func (t Tally[K]) Add(key K, totals *Totals, sign int) {
	if t[key] == nil {
		t[key] = &Totals{}
	}
	t[key].Add(totals, sign)
}

// Category is what a period's totals are kept apart by.
type Category struct {
	Provider string
	Currency Currency
	Kind     Kind
}

func (c Category) Compare(other Category) int {
	return cmp.Or(cmp.Compare(c.Provider, other.Provider), cmp.Compare(c.Currency, other.Currency), slices.Index(Kinds, c.Kind)-slices.Index(Kinds, other.Kind))
}

// RollupKey names one stored total. Stored rows depend on how Rollups.Count fills it.
type RollupKey struct {
	MerchantID MerchantID
	// TradeMillis is the start of the merchant's day, or of the UTC month if that is later, since a big merchant's months lie apart.
	// A payout's own bill has its exact time instead, by which it can be found.
	TradeMillis int64
	Category
	PayoutID string
	// AvailableBy is the whole hour by which the bills are available, in milliseconds, or 0.
	AvailableBy int64
}

// Rollups holds the totals of succeeded bills, or changes to them.
type Rollups Tally[RollupKey]

// Count adds a bill of a merchant in a zone, or with the sign -1 takes it away.
func (r Rollups) Count(b Bill, zone *time.Location, sign int) {
	if b.Status != Succeeded {
		return
	}
	key := RollupKey{b.MerchantID, b.TradeMillis, Category{b.Provider, b.Currency, b.Kind}, b.PayoutID, WholeHourFrom(b.AvailableMillis)}
	if !b.IsPayout() {
		year, month, _ := b.TradeTime().Date()
		key.TradeMillis = max(DateOf(b.TradeTime(), zone).Start(zone).UnixMilli(), time.Date(year, month, 1, 0, 0, 0, 0, time.UTC).UnixMilli())
	}
	one := Totals{Count: 1}
	one.Gross.SetInt64(b.Gross)
	one.Discount.SetInt64(b.Discount)
	one.Fee.SetInt64(b.Fee)
	Tally[RollupKey](r).Add(key, &one, sign)
}

// WholeHourFrom rounds milliseconds up.
func WholeHourFrom(millis int64) int64 {
	const hour = int64(time.Hour / time.Millisecond)
	return (millis + hour - 1) / hour * hour
}
