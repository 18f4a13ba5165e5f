package statement

import "github.com/refract/refract/internal/billing"

// csvLayout is Refract's own format, which the export writes.
var csvLayout = layout{
	format:   CSV,
	encoding: "utf-8",
	columns: [fieldCount][]string{
		tradeID:      {"trade_id"},
		orderID:      {"order_id"},
		kind:         {"kind"},
		status:       {"status"},
		gross:        {"gross"},
		fee:          {"fee"},
		net:          {"net"},
		currency:     {"currency"},
		tradeTime:    {"trade_time"},
		counterparty: {"counterparty"},
		description:  {"description"},
		revision:     {"revision"},
	},
	required: []field{tradeID, gross, currency, tradeTime},
	unescape: unescape,
	complete: func(r *record, bill *billing.Bill) {
		switch {
		case r.has(kind):
			bill.Kind = billing.Kind(r.word(kind))
		case bill.Gross < 0:
			bill.Kind = "REFUND"
		}
		if r.has(status) {
			bill.Status = billing.Status(r.word(status))
		}
		if r.has(revision) {
			bill.Revision = r.integer(revision)
		}
	},
}
