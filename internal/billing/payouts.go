package billing

import (
	"cmp"
	"math/big"
	"slices"
)

// PayoutKey identifies a payout. Providers number theirs as they like, so an id alone may name several.
type PayoutKey struct {
	MerchantID MerchantID
	Provider   string
	Currency   Currency
	PayoutID   string
}

// IsPayout reports whether the bill is a payout that others can belong to.
func (b Bill) IsPayout() bool { return b.Kind == "PAYOUT" && b.PayoutID != "" && b.Status == Succeeded }

func (b Bill) Payout() PayoutKey { return PayoutKey{b.MerchantID, b.Provider, b.Currency, b.PayoutID} }

// Payout sums up the succeeded bills that share a payout id.
type Payout struct {
	PayoutKey
	// Transfers are those of the kind PAYOUT. There can be several, such as a failed payout's return and the next payout.
	Transfers []Bill
	BillCount int
	// Unexplained is the net of all its bills, its own included.
	Unexplained *big.Int
	// These are the times of its first and its last rollup.
	EarliestMillis, LatestMillis int64
}

// Own is the payout's own bill: the largest debit among its transfers. It is nil until one has succeeded.
func (p *Payout) Own() *Bill {
	if len(p.Transfers) == 0 {
		return nil
	}
	return new(slices.MinFunc(p.Transfers, func(a, b Bill) int { return cmp.Or(cmp.Compare(a.Net(), b.Net()), a.Compare(b.Key)) }))
}
