package billing

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/text"
)

const maxFilterText = 200

// FilterInput is a filter as a client wrote it.
type FilterInput struct {
	From, To                   *time.Time
	Provider, Currency         *string
	MinGross, MaxGross         *Decimal
	Statuses                   []Status
	Kinds                      []Kind
	TradeID, OrderID, PayoutID *string
	Counterparty, Text         *string
}

// Filter means the same to the index, the shards and Matches. An empty string or list does not filter.
type Filter struct {
	// FromMillis is inclusive and ToMillis exclusive.
	FromMillis, ToMillis int64
	Currency             Currency
	// Provider and PayoutID are left out of the JSON when empty, since cursors are sealed with that.
	Provider, PayoutID string `json:",omitempty"`
	// Settlement keeps exactly one payout's bills.
	Settlement *PayoutKey `json:",omitempty"`
	// MinGross and MaxGross are inclusive.
	MinGross, MaxGross int64
	Statuses           []Status
	Kinds              []Kind
	// The ids are as they were given, and match any of their Spellings.
	TradeID, OrderID string
	// Counterparty and each of Parts are folded, and match anywhere in the folded text.
	Counterparty string
	Parts        []string
}

// EndOfTime is later than any trade, and still a time that every store can hold.
var EndOfTime = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMilli()

// During is the filter for every bill of a span of time.
func During(fromMillis, toMillis int64) Filter {
	return Filter{FromMillis: fromMillis, ToMillis: toMillis, MinGross: math.MinInt64, MaxGross: math.MaxInt64}
}

// Parse checks a filter, which may be nil.
func (in *FilterInput) Parse() (filter Filter, err error) {
	filter = During(0, EndOfTime)
	if in == nil {
		return filter, nil
	}
	if in.From != nil {
		filter.FromMillis = millisAtOrAfter(*in.From)
	}
	if in.To != nil {
		filter.ToMillis = millisAtOrAfter(*in.To)
	}
	if in.From != nil && in.To != nil && in.To.Before(*in.From) {
		return filter, fault.BadInput("to", "to is before from")
	}
	if err := in.parseAmounts(&filter); err != nil {
		return filter, err
	}
	if filter.Provider, err = ParseProvider("provider", lo.FromPtrOr(in.Provider, "")); err != nil {
		return filter, err
	}
	filter.Statuses, filter.Kinds = slices.Compact(slices.Sorted(slices.Values(in.Statuses))), slices.Compact(slices.Sorted(slices.Values(in.Kinds)))
	filter.TradeID, filter.OrderID, filter.PayoutID = lo.FromPtr(in.TradeID), lo.FromPtr(in.OrderID), lo.FromPtr(in.PayoutID)
	if err := cmp.Or(text.Check("tradeId", filter.TradeID, maxIDBytes), text.Check("orderId", filter.OrderID, maxIDBytes), text.Check("payoutId", filter.PayoutID, maxIDBytes),
		text.Check("counterparty", lo.FromPtrOr(in.Counterparty, ""), maxFilterText), text.Check("text", lo.FromPtrOr(in.Text, ""), maxFilterText),
	); err != nil {
		return filter, err
	}
	filter.Counterparty = text.Trim(text.Fold(lo.FromPtrOr(in.Counterparty, "")))
	filter.Parts = strings.Fields(text.Trim(text.Fold(lo.FromPtrOr(in.Text, ""))))
	return filter, nil
}

func (in *FilterInput) parseAmounts(filter *Filter) (err error) {
	if in.Currency == nil {
		if in.MinGross != nil || in.MaxGross != nil {
			return fault.BadInput("currency", "minGross and maxGross need a currency")
		}
		return nil
	}
	if filter.Currency, err = ParseCurrency("currency", *in.Currency); err == nil && in.MinGross != nil {
		filter.MinGross, err = filter.Currency.ParseAmount("minGross", *in.MinGross)
	}
	if err == nil && in.MaxGross != nil {
		filter.MaxGross, err = filter.Currency.ParseAmount("maxGross", *in.MaxGross)
	}
	return err
}

// millisAtOrAfter keeps a bound exact against trade times, which are whole milliseconds.
func millisAtOrAfter(t time.Time) int64 {
	return t.Add(time.Millisecond - time.Nanosecond).UnixMilli()
}

// Matches is the filter's definition.
func (f Filter) Matches(b Bill) bool {
	return !b.IsWithdrawn() && f.FromMillis <= b.TradeMillis && b.TradeMillis < f.ToMillis &&
		f.MinGross <= b.Gross && b.Gross <= f.MaxGross &&
		(f.Currency == "" || f.Currency == b.Currency) &&
		(f.Provider == "" || f.Provider == b.Provider) &&
		(len(f.Statuses) == 0 || slices.Contains(f.Statuses, b.Status)) &&
		(len(f.Kinds) == 0 || slices.Contains(f.Kinds, b.Kind)) &&
		(f.TradeID == "" || slices.Contains(Spellings(f.TradeID), b.TradeID)) &&
		(f.OrderID == "" || slices.Contains(Spellings(f.OrderID), b.OrderID)) &&
		(f.PayoutID == "" || slices.Contains(Spellings(f.PayoutID), b.PayoutID)) &&
		(f.Settlement == nil || *f.Settlement == b.Payout()) &&
		holdsAll(b.Counterparty, f.Counterparty) && holdsAll(b.Description, f.Parts...)
}

// Spellings lists the stored ids that an id in a filter may mean: the id as given, and without the spaces and marks that pasting adds.
// None is empty, since that would match every bill without an order id.
func Spellings(id string) []string {
	return lo.Filter(lo.Uniq([]string{id, text.Trim(id), text.Pasted(id)}), func(spelling string, _ int) bool { return spelling != "" })
}

func holdsAll(value string, parts ...string) bool {
	if cmp.Or(parts...) == "" {
		return true
	}
	folded := text.Fold(value)
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(folded, part) })
}
