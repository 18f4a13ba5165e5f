package statement

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
)

// stripeSource is the id of the charge, the refund or the payout that a row is about.
const stripeSource = ownField

// This is Stripe's itemized reports: of balance changes, of payouts, and of what each payout settles.
var _ = register(layout{
	format:   "stripe",
	title:    "Stripe's itemized reports",
	provider: "stripe",
	encoding: "utf-8",
	columns: [fieldCount][]string{
		tradeID:      {"balance_transaction_id"},
		orderID:      {"payment_metadata[order_id]"},
		kind:         {"reporting_category"},
		gross:        {"gross"},
		fee:          {"fee"},
		net:          {"net"},
		currency:     {"currency"},
		tradeTime:    {"created_utc", "created", "effective_at_utc", "effective_at"},
		counterparty: {"customer_name"},
		description:  {"description"},
		payoutID:     {"automatic_payout_id"},
		availableAt:  {"available_on_utc", "available_on"},
		paymentID:    {"charge_id"},
		stripeSource: {"payout_id", "source_id"},
	},
	required:   []field{tradeID, kind, gross, currency, tradeTime},
	unescape:   strings.TrimSpace,
	complete:   completeStripe,
	takesSigns: isStripePayouts,
	kinds:      stripeReportKinds,
})

func completeStripe(r *record, bill *billing.Bill) {
	r.require(kind)
	category := r.word(kind)
	// The list of categories is open, and one that we do not know may be a merchant's FEE or PAYOUT.
	bill.Kind, r.stated.Kind = cmp.Or(stripeKinds[category], "ADJUSTMENT"), stripeKinds[category] != ""
	switch category {
	case "CHARGE":
		bill.PaymentID = cmp.Or(r.id(paymentID), r.id(stripeSource))
	case "PAYOUT":
		bill.PayoutID = cmp.Or(r.id(stripeSource), bill.PayoutID)
	}
	// The report of payouts may use the bank's signs, for the net too.
	r.applySigns(bill, payoutDirections[category])
	r.deriveFee(bill)
	if isStripePayouts(r.header) {
		r.checkSigns(*bill, payoutDirections[category])
	}
}

var payoutDirections = map[string]direction{"PAYOUT": moneyOut, "PAYOUT_REVERSAL": moneyIn}

func isStripePayouts(h *header) bool { return strings.HasPrefix(h.name[tradeTime], "effective_at") }

func stripeReportKinds(h *header, seen map[billing.Kind]bool) ([]billing.Kind, string) {
	// A report of what some payouts settle has only part of each day. Its header
	// is that of a report by date to which the payout's columns were added.
	kinds := lo.Without(billing.Kinds, "PAYOUT")
	switch {
	case isStripePayouts(h) || len(seen) == 1 && seen["PAYOUT"]:
		return []billing.Kind{"PAYOUT"}, ""
	case h.holds(payoutID) || slices.ContainsFunc(h.unclaimed, func(name string) bool { return strings.HasPrefix(columnKey(name), "automaticpayout") }):
		return kinds, "its rows seem to be selected by payout"
	}
	return kinds, ""
}

// A reversal has the kind of what it reverses, so that the two cancel out in a summary.
var stripeKinds = map[string]billing.Kind{
	"CHARGE":                   "PAYMENT",
	"CHARGE_FAILURE":           "PAYMENT",
	"PARTIAL_CAPTURE_REVERSAL": "PAYMENT",
	"REFUND":                   "REFUND",
	"REFUND_FAILURE":           "REFUND",
	"DISPUTE":                  "CHARGEBACK",
	"DISPUTE_REVERSAL":         "CHARGEBACK",
	"FEE":                      "FEE",
	"PAYOUT":                   "PAYOUT",
	"PAYOUT_REVERSAL":          "PAYOUT",
}
