package statement

import (
	"cmp"
	"strings"

	"github.com/refract/refract/internal/billing"
)

// stripeLayout is Stripe's itemized report of balance changes.
var stripeLayout = layout{
	format:   Stripe,
	encoding: "utf-8",
	columns: [fieldCount][]string{
		tradeID:      {"balance_transaction_id"},
		orderID:      {"payment_metadata[order_id]"},
		kind:         {"reporting_category"},
		gross:        {"gross"},
		fee:          {"fee"},
		net:          {"net"},
		currency:     {"currency"},
		tradeTime:    {"created_utc", "created"},
		counterparty: {"customer_name"},
		description:  {"description"},
	},
	required: []field{tradeID, kind, gross, currency, tradeTime},
	unescape: strings.TrimSpace,
	complete: func(r *record, bill *billing.Bill) {
		r.require(kind)
		bill.Kind = cmp.Or(stripeKinds[r.word(kind)], "ADJUSTMENT")
	},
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
