package statement

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/billing"
)

const (
	paypalGrossFlag = ownField + iota
	paypalFeeFlag
	paypalFeeCurrency
	paypalInitiated
)

const paypalFooter = "RF"

// This is PayPal's settlement report (STL), and its transaction detail report (TRR), which adds a status.
var _ = register(layout{
	format:   "paypal",
	title:    "PayPal's settlement and transaction detail reports",
	provider: "paypal",
	encoding: "utf-8",
	columns: [fieldCount][]string{
		tradeID:           {"Transaction ID"},
		orderID:           {"Invoice ID"},
		kind:              {"Transaction Event Code"},
		status:            {"Transactional Status"},
		gross:             {"Gross Transaction Amount"},
		fee:               {"Fee Amount"},
		currency:          {"Gross Transaction Currency"},
		tradeTime:         {"Transaction Completion Date"},
		description:       {"Transaction Subject"},
		paymentID:         {"PayPal Reference ID"},
		paypalGrossFlag:   {"Transaction Debit or Credit"},
		paypalFeeFlag:     {"Fee Debit or Credit"},
		paypalFeeCurrency: {"Fee Currency"},
		paypalInitiated:   {"Transaction Initiation Date"},
	},
	required: []field{tradeID, kind, gross, currency, tradeTime, paypalGrossFlag},
	unescape: strings.TrimSpace,
	prepare: func(r *record) { // what is pending or denied has not completed
		r.set(tradeTime, cmp.Or(r.value(tradeTime), r.value(paypalInitiated)))
	},
	complete: completePayPalReport,
	kinds:    always(billing.Kinds...),
	period:   paypalPeriod,
	totals: []total{
		{labels: []string{"gross credits"}, of: gross, only: paypalFlagged("CR"), eachCurrency: true, isWhole: true, optional: true},
		{labels: []string{"gross debits"}, of: gross, only: paypalFlagged("DR"), eachCurrency: true, isWhole: true, optional: true},
		{labels: []string{"count"}, of: rowCount, optional: true},
		{labels: []string{paypalFooter}, of: anything},
	},
	footer: paypalFrame,
})

func paypalFlagged(flag string) func(*record) bool {
	return func(r *record) bool { return r.word(paypalGrossFlag) == flag }
}

func completePayPalReport(r *record, bill *billing.Bill) {
	r.require(kind)
	bill.Gross, bill.Fee, r.stated.Fee = r.hundredths(gross, paypalGrossFlag), -r.hundredths(fee, paypalFeeFlag), r.holds(fee)
	if bill.Fee != 0 && r.has(paypalFeeCurrency) && r.word(paypalFeeCurrency) != string(r.currency) {
		r.fail(paypalFeeCurrency, "is not the currency of the gross, and a bill has only one")
	}
	code := r.word(kind)
	group := code[:min(len(code), len("T00"))]
	known := cmp.Or(paypalKinds[code], paypalKinds[group])
	if known == "PAYMENT" && bill.Gross < 0 { // the merchant has paid someone
		known = ""
	}
	bill.Kind, r.stated.Kind = cmp.Or(known, "ADJUSTMENT"), known != ""

	switch state := r.word(status); {
	case group == "T13", state == "V" && group == "T99": // an authorization moves no money, nor does its voiding
		bill.Status = "CANCELED"
	case paypalStatuses[state] == "":
		r.fail(status, "is not S, P, D, V or F")
	default:
		bill.Status = paypalStatuses[state]
	}
}

// hundredths reads an amount without a sign or a decimal mark, which has two decimals in every currency.
func (r *record) hundredths(amount, flag field) int64 {
	if !r.has(amount) {
		return 0
	}
	count, decimals := int64(r.integer(amount)), r.currency.Decimals()
	scale := int64(math.Pow10(max(decimals-2, 2-decimals)))
	switch {
	case count < 0 || count > math.MaxInt64/scale || strings.ContainsAny(r.value(amount), ".,"):
		r.fail(amount, "is not a count of hundredths, such as 1250")
	case decimals >= 2:
		count *= scale
	case count%scale != 0:
		r.fail(amount, "has more decimals than "+string(r.currency)+" has")
	default:
		count /= scale
	}
	if way := r.word(flag); way == "DR" {
		return -count
	} else if way != "CR" && count != 0 {
		r.fail(flag, "is neither CR nor DR")
	}
	return count
}

// paypalKinds has event codes, and groups of them.
var paypalKinds = map[string]billing.Kind{
	"T00": "PAYMENT", "T01": "FEE", "T02": "ADJUSTMENT", "T04": "PAYOUT",
	"T1107": "REFUND", "T1108": "FEE", "T1201": "CHARGEBACK", "T1202": "CHARGEBACK",
}

// A payment that was refunded, in full (V) or in part (F), did move money. Its refund has a row of its own.
var paypalStatuses = map[string]billing.Status{
	"": billing.Succeeded, "S": billing.Succeeded, "V": billing.Succeeded, "F": billing.Succeeded, "P": "PENDING", "D": "FAILED",
}

// paypalFrame takes the rows around the transactions. Only the report's footers are checked, since it can have several sections.
func paypalFrame(_, cells []string) (map[string]string, bool) {
	cell := func(i int) string { return strings.ToUpper(bare(cellAt(cells, i))) }
	switch {
	case cell(0) == paypalFooter && !isDigits(cell(1)):
		return map[string]string{paypalFooter: "", footerCurrency: cell(1), "gross credits": cell(2), "gross debits": cell(3)}, true
	case cell(0) == paypalFooter, cell(0) == "RC":
		return map[string]string{paypalFooter: "", "count": cell(1)}, true
	}
	return nil, slices.Contains([]string{"RH", "FH", "SH", "CH", "SF", "SC", "FF"}, cell(0))
}

// paypalPeriod reads the section's header, whose end includes its last second.
func paypalPeriod(titles []string, zone *time.Location) (billing.Span, error) {
	titles = xslices.Map(titles, bare)
	at := slices.Index(titles, "SH")
	if at < 0 {
		return billing.Span{}, nil
	}
	clock := clock{zone, newDates("", nil)}
	from, fromErr := clock.parse(cellAt(titles, at+1))
	to, toErr := clock.parse(cellAt(titles, at+2))
	if cmp.Or(fromErr, toErr, billing.CheckTime("", from), billing.CheckTime("", to)) != nil || !from.Before(to) {
		return billing.Span{}, errors.New("the row SH does not hold a start and a later end: use the original file")
	}
	_, offset := from.Zone()
	return billing.Span{From: from.In(time.FixedZone(from.Format("UTC-07:00"), offset)), To: to.Add(time.Second).Truncate(time.Minute)}, nil
}
