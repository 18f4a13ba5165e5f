package statement

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/refract/refract/internal/billing"
)

const (
	adyenDebit = ownField + iota
	adyenMarkup
	adyenSchemeFees
	adyenInterchange
	adyenAllFees
	adyenShopperCurrency
	adyenShopperCredit
	adyenShopperDebit
	adyenAccount
)

// This is Adyen's settlement details report. A bill is in the payout's currency, and its gross is the net with the fees.
var _ = register(layout{
	format:   "adyen",
	title:    "Adyen's settlement details",
	provider: "adyen",
	encoding: "utf-8",
	columns: [fieldCount][]string{
		tradeID:              {"Psp Reference"},
		orderID:              {"Merchant Reference"},
		kind:                 {"Type"},
		gross:                {"Net Credit (NC)"},
		fee:                  {"Commission (NC)"},
		currency:             {"Net Currency"},
		tradeTime:            {"Creation Date"},
		zoneName:             {"TimeZone"},
		refundID:             {"Modification Reference"},
		adyenDebit:           {"Net Debit (NC)"},
		adyenMarkup:          {"Markup (NC)"},
		adyenSchemeFees:      {"Scheme Fees (NC)"},
		adyenInterchange:     {"Interchange (NC)"},
		adyenAllFees:         {"Payment Fees (NC)"},
		adyenShopperCurrency: {"Gross Currency"},
		adyenShopperCredit:   {"Gross Credit (GC)"},
		adyenShopperDebit:    {"Gross Debit (GC)"},
		adyenAccount:         {"Merchant Account"},
		payoutID:             {"Batch Number"},
		paymentID:            {"Psp Reference"},
	},
	required:   []field{tradeID, kind, gross, adyenDebit, currency, tradeTime, refundID},
	ownAmounts: []field{adyenDebit, adyenMarkup, adyenSchemeFees, adyenInterchange, adyenAllFees, adyenShopperCredit, adyenShopperDebit},
	unescape:   strings.TrimSpace,
	prepare:    prepareAdyen,
	complete:   completeAdyen,
	kinds:      never("its rows are selected by payout"),
})

// adyenOwnRow stands for the id of a fee, a payout or a transfer, which belong to no payment.
const adyenOwnRow = "\x00 0"

func prepareAdyen(r *record) {
	if !r.has(paymentID) && r.holds(paymentID) && r.has(kind) && r.has(tradeTime) {
		r.set(tradeID, adyenOwnRow)
	}
	if !r.has(gross) && r.has(tradeTime) {
		r.set(gross, "0")
	}
}

func completeAdyen(r *record, bill *billing.Bill) {
	r.require(kind)
	event := r.word(kind)
	bill.Kind, r.stated.Kind, r.stated.Fee = cmp.Or(adyenKinds[event], "ADJUSTMENT"), adyenKinds[event] != "", true
	bill.Fee += r.amount(adyenMarkup) + r.amount(adyenSchemeFees) + r.amount(adyenInterchange)
	if bill.TradeID != adyenOwnRow {
		bill.Fee = cmp.Or(bill.Fee, r.amount(adyenAllFees))
	}
	bill.Gross += bill.Fee - r.amount(adyenDebit)
	if r.word(adyenShopperCurrency) == string(r.currency) && (r.has(adyenShopperCredit) || r.has(adyenShopperDebit)) &&
		bill.Gross != r.amount(adyenShopperCredit)-r.amount(adyenShopperDebit) {
		stated := adyenShopperCredit
		if !r.has(stated) {
			stated = adyenShopperDebit
		}
		r.fail(stated, "is not the net with the fees, which is "+string(r.currency.Money(bill.Gross).Amount))
	}

	switch payment := cmp.Or(r.id(paymentID), bill.TradeID); {
	case bill.TradeID == adyenOwnRow:
		// Its text can repeat, and can be longer than an id may be.
		bill.Description = r.text(refundID)
		digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %s %t", r.value(adyenAccount), bill.Description, r.time().Unix(), r.currency, bill.Net() < 0))
		bill.TradeID = fmt.Sprintf("%s:%s:%x", event, r.value(payoutID), digest[:6])
	case event == "REFUNDED":
		r.require(refundID)
		bill.TradeID = payment + ":" + r.id(refundID)
	case event != "SETTLED": // a chargeback and its reversal can share both references
		bill.TradeID = payment + ":" + r.id(refundID) + ":" + event
	}
}

var adyenKinds = map[string]billing.Kind{
	"SETTLED":            "PAYMENT",
	"SETTLEDREVERSED":    "PAYMENT",
	"CAPTUREFAILED":      "PAYMENT",
	"REFUNDED":           "REFUND",
	"REFUNDEDREVERSED":   "REFUND",
	"REFUNDFAILED":       "REFUND",
	"CHARGEBACK":         "CHARGEBACK",
	"CHARGEBACKREVERSED": "CHARGEBACK",
	"SECONDCHARGEBACK":   "CHARGEBACK",
	"FEE":                "FEE",
	"INVOICEDEDUCTION":   "FEE",
	"MERCHANTPAYOUT":     "PAYOUT",
}
