package statement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/text"
)

// record reads the cells of one row as values. It keeps the first error, so
// that a layout can be written as if nothing failed.
type record struct {
	*header
	merchant string
	// provider is for a row that names none.
	provider string
	signs    []SignRule
	notation notation
	// clock reads the trade time, and availability the column availableAt.
	clock, availability clock
	// timeColumn is a column that is not read, and seems to hold the time of day.
	timeColumn string
	// sheet is nil unless the file was one.
	sheet *Sheet
	zones map[string]*time.Location
	notes []string

	line int
	// cells are unquoted, and trimmed has them without spaces around.
	cells, trimmed [fieldCount]string
	currency       billing.Currency
	unit           unit
	stated         billing.Stated
	// unsigned says that the row's gross got its sign from its kind, so that its net has none either.
	unsigned bool
	err      error
}

func (r *record) load(line int, cells []string) {
	r.line, r.unsigned, r.err = line, false, nil
	for f, i := range r.index {
		if i >= 0 {
			r.cells[f] = strings.TrimPrefix(unquote(cellAt(cells, i)), r.layout.marker)
			r.trimmed[f] = strings.TrimSpace(r.cells[f])
		}
	}
	if r.sheet != nil {
		r.sheet.spell(r)
	}
	if r.has(tradeTime) && r.has(clockTime) {
		r.set(tradeTime, r.value(tradeTime)+" "+r.value(clockTime))
	}
	if r.layout.prepare != nil {
		r.layout.prepare(r)
	}
}

// set replaces a cell, of a field that has a column.
func (r *record) set(f field, value string) { r.cells[f], r.trimmed[f] = value, value }

// mostNotes keeps a report short.
const mostNotes = 20

// note tells the user something about the file, once.
func (r *record) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); len(r.notes) < mostNotes && !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// row is valid only if it leaves no error.
func (r *record) row() Row {
	r.require(tradeID, gross, tradeTime)
	code, err := billing.ParseCurrency("currency", cmp.Or(string(r.layout.currency), r.value(currency)))
	if r.blame(err); err != nil {
		return Row{}
	}
	r.setCurrency(code)

	bill := billing.Bill{
		Key: billing.Key{TradeID: r.id(tradeID)}, OrderID: r.id(orderID), Provider: cmp.Or(strings.TrimSpace(r.text(provider)), r.provider),
		Kind: "PAYMENT", Status: billing.Succeeded, Revision: 1,
		Gross: r.amount(gross), Discount: r.amount(discount), Fee: r.amount(fee),
		PayoutID: r.id(payoutID), Counterparty: r.text(counterparty), Description: r.text(description),
	}
	r.stated = billing.Stated{Kind: r.has(kind), Discount: r.has(discount), Fee: r.has(fee)}
	r.layout.complete(r, &bill)
	if bill.GoesBack() && r.has(paymentID) && r.id(paymentID) != bill.TradeID {
		bill.PaymentID = r.id(paymentID)
	}
	r.checkNet(bill)
	when := r.time()
	if r.timeColumn != "" && !strings.Contains(r.value(tradeTime), ":") {
		r.fail(tradeTime, fmt.Sprintf("is a date alone, and the column %q looks like its time: join the two in one column, or give --ignore-column %s to take the day's first instant",
			r.timeColumn, shellWord(r.timeColumn)))
	}

	bill, err = billing.Input{
		MerchantID: r.merchant, TradeID: bill.TradeID, OrderID: &bill.OrderID, Provider: &bill.Provider,
		Kind: bill.Kind, Status: bill.Status, Revision: bill.Revision, TradeTime: when, Currency: string(code),
		Gross: code.Money(bill.Gross).Amount, Discount: new(code.Money(bill.Discount).Amount), Fee: new(code.Money(bill.Fee).Amount),
		CounterpartyName: &bill.Counterparty, Description: &bill.Description,
		PayoutID: &bill.PayoutID, PaymentID: &bill.PaymentID, AvailableAt: r.availableAt(),
	}.Parse()
	r.blame(err)
	return Row{r.line, bill, r.stated}
}

func (r *record) time() time.Time {
	clock := r.clock
	if r.holds(clockTime) {
		r.require(clockTime)
	}
	if r.has(zoneName) {
		clock.zone = r.zone()
	}
	when, err := clock.parse(r.value(tradeTime))
	r.check(tradeTime, err)
	return when
}

func (r *record) availableAt() *time.Time {
	if !r.has(availableAt) {
		return nil
	}
	when, err := r.availability.parse(r.value(availableAt))
	if err != nil && r.availability.zone == nil { // the rest of the file may well do without a zone
		r.note("the column %s is not read, since its zone is not known: name that with --time-zone", r.name[availableAt])
		return nil
	}
	r.check(availableAt, err)
	return &when
}

func (r *record) setCurrency(code billing.Currency) { r.currency, r.unit = code, unitOf(code) }

// settle sets the gross, and as the discount the part that the provider does not pay out. Both get the same sign.
func (r *record) settle(bill *billing.Bill, d direction, whole, part field) {
	bill.Gross = d.sign(r.amount(whole))
	// Older files have one column for both, and so state no discounts.
	if r.stated.Discount = r.holds(part) && r.index[part] != r.index[whole]; r.stated.Discount {
		r.require(part)
		bill.Discount = bill.Gross - d.sign(r.amount(part))
	}
}

// value is for anything but free text. A Chinese keyboard types digits and letters at full width.
func (r *record) value(f field) string {
	value := r.trimmed[f]
	if len(value) != utf8.RuneCountInString(value) {
		return width.Fold.String(value)
	}
	return value
}

func (r *record) has(f field) bool    { return r.trimmed[f] != "" }
func (r *record) word(f field) string { return strings.ToUpper(r.value(f)) }
func (r *record) text(f field) string { return r.layout.unescape(r.cells[f]) }

func (r *record) id(f field) string {
	switch id := r.trimmed[f]; {
	case id == "":
		return ""
	case isScientific(id):
		r.fail(f, "is an id that a spreadsheet has rounded to a number: use the original file, or open the column as text")
	}
	return r.text(f)
}

// amount is in minor units, and 0 for an empty cell or a dash.
func (r *record) amount(f field) int64 {
	if !r.has(f) || isDash(r.value(f)) {
		return 0
	}
	minor, err := r.notation.parse(r.value(f), r.unit)
	r.check(f, err)
	return minor
}

func (r *record) integer(f field) int {
	number, err := r.notation.parse(r.value(f), wholeNumber)
	r.check(f, err)
	return int(number)
}

func (r *record) require(fields ...field) {
	for _, f := range fields {
		if !r.has(f) {
			r.fail(f, "")
		}
	}
}

func (r *record) check(f field, err error) {
	if err != nil {
		r.fail(f, err.Error())
	}
}

// fail records an error. The problem is the rest of a sentence that starts with the value.
func (r *record) fail(f field, problem string) {
	switch {
	case r.err != nil:
	case r.has(f):
		r.err = fmt.Errorf("line %d, column %s: %s %s", r.line, r.name[f], show(r.value(f)), problem)
	default:
		r.err = fmt.Errorf("line %d, column %s: the value is missing", r.line, r.name[f])
	}
}

// inputFields are the fields of billing.Input, as its errors name them.
var inputFields = map[string]field{
	"tradeId": tradeID, "orderId": orderID, "kind": kind, "status": status, "gross": gross, "fee": fee, "currency": currency,
	"tradeTime": tradeTime, "counterpartyName": counterparty, "description": description, "revision": revision,
	"provider": provider, "discount": discount, "payoutId": payoutID, "paymentId": paymentID, "availableAt": availableAt,
}

// blame attributes an error from billing to its column.
func (r *record) blame(err error) {
	if bad, ok := errors.AsType[*fault.Error](err); ok {
		r.fail(inputFields[bad.Field], strings.TrimPrefix(bad.Message, bad.Field+" "))
	} else {
		r.check(tradeID, err)
	}
}

// show quotes and shortens a value for a message.
func show(value string) string { return strconv.Quote(text.Start(value, 40)) }
