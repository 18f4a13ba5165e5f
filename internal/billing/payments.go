package billing

import (
	"cmp"
	"slices"

	"github.com/samber/lo"
)

// GoesBack reports whether a bill takes back a payment, or part of one.
func (b Bill) GoesBack() bool { return b.Kind == "REFUND" || b.Kind == "CHARGEBACK" }

// PaymentAmong returns the payment that a refund or a chargeback belongs to, or nil. A payment id decides before an
// order id. Among an order's payments, one that succeeded goes first, then one that came before the refund, then the latest.
func (b Bill) PaymentAmong(bills []Bill) *Bill {
	isNamed := func(p Bill) bool {
		return b.PaymentID != "" && (b.PaymentID == p.TradeID || b.PaymentID == p.PaymentID)
	}
	candidates := lo.Filter(bills, func(p Bill, _ int) bool {
		sameProvider := b.Provider == "" || p.Provider == "" || b.Provider == p.Provider
		sameOrder := b.OrderID != "" && b.OrderID == p.OrderID && (b.PaymentID == "" || p.PaymentID == "")
		return p.Kind == "PAYMENT" && p.MerchantID == b.MerchantID && sameProvider && (isNamed(p) || sameOrder)
	})
	if len(candidates) == 0 {
		return nil
	}
	merits := func(p Bill) []int64 {
		point := func(earned bool) int64 { return lo.Ternary[int64](earned, 1, 0) }
		return []int64{point(isNamed(p)), point(p.Status == Succeeded && p.Gross > 0), point(p.TradeMillis <= b.TradeMillis), p.TradeMillis}
	}
	return new(slices.MaxFunc(candidates, func(p, q Bill) int { return cmp.Or(slices.Compare(merits(p), merits(q)), p.Compare(q.Key)) }))
}
