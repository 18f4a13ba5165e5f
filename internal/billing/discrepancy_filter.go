package billing

import (
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
)

// MostResolved is how many discrepancies one call resolves.
const MostResolved = 5000

// DiscrepancyFilterInput is a filter as a client wrote it.
type DiscrepancyFilterInput struct {
	From, To *Date
	Kinds    []DiscrepancyKind
	Provider *string
}

// DiscrepancyQuery chooses among one merchant's discrepancies. A field that is empty does not filter.
type DiscrepancyQuery struct {
	MerchantID MerchantID
	// Span is of the trades' times.
	Span
	Kinds    []DiscrepancyKind
	Provider string
	Status   DiscrepancyStatus
	Window   Window
}

// Parse checks a filter, which may be nil.
func (in *DiscrepancyFilterInput) Parse(merchant MerchantID, zone *time.Location) (q DiscrepancyQuery, err error) {
	given := lo.FromPtr(in)
	q = DiscrepancyQuery{MerchantID: merchant, Span: Span{time.Unix(0, 0).UTC(), time.UnixMilli(EndOfTime).UTC()}, Kinds: given.Kinds}
	if given.From != nil && given.To != nil && given.To.Before(given.From.Time) {
		return q, fault.BadInput("to", "to is before from")
	}
	if given.From != nil && given.From.Year() >= q.From.Year() {
		q.From = given.From.Start(zone).UTC()
	}
	if given.To != nil && given.To.Year() < q.To.Year() {
		q.To = given.To.Span(zone).To.UTC()
	}
	q.Provider, err = ParseProvider("provider", lo.FromPtr(given.Provider))
	return q, err
}
