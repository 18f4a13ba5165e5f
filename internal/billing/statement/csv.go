package statement

import "github.com/refract/refract/internal/billing"

// csvLayout is Refract's own format, which the export writes.
var csvLayout = register(layout{
	format:     CSV,
	title:      "its own CSV (with trade_id, gross, currency and trade_time)",
	encoding:   "utf-8",
	columns:    csvColumns(),
	required:   []field{tradeID, gross, currency, tradeTime},
	unescape:   unescape,
	complete:   completeCSV,
	takesSigns: func(*header) bool { return true },
	kinds:      always(billing.Kinds...),
})

func csvColumns() (columns [fieldCount][]string) {
	for f, name := range exportColumns {
		columns[f] = []string{name}
	}
	return columns
}

func completeCSV(r *record, bill *billing.Bill) {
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
	bill.PaymentID = r.id(paymentID)
	r.applySigns(bill, kindDirections[bill.Kind])
	r.deriveFee(bill)
	// An export holds bills as they were stored, reversals too.
	if !isExported(r) || !r.has(net) {
		r.checkSigns(*bill, kindDirections[bill.Kind])
	}
}

// isExported reports whether a row has the fields that hardly any file but an export has. An export must read back whatever it holds.
func isExported(r *record) bool { return r.has(kind) && r.has(status) && r.has(revision) }
