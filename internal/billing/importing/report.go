package importing

import (
	"slices"

	"github.com/refract/refract/internal/billing"
)

// Report is how far an import has come. It is stored as JSON.
type Report struct {
	Outcome
	// Problems say why it failed.
	Problems []string
	Progress Progress
	// Crashes counts the attempts that began, and neither ended nor stopped in good order.
	Crashes int
	// Reach is stored before the first row is written, for an undo.
	Reach Reach
}

// Progress is of one stage. A total of 0 is unknown.
type Progress struct {
	Stage       string
	Done, Total int64
}

// Share is from 0 to 1, or nil if that is not known.
func (p Progress) Share() *float64 {
	if p.Total == 0 {
		return nil
	}
	return new(min(1, float64(p.Done)/float64(p.Total)))
}

// Reach is all that an import may have touched.
type Reach struct {
	billing.Span
	Providers []string
}

// Extend takes in a provider's span.
func (r *Reach) Extend(provider string, span billing.Span) {
	if r.To.IsZero() || span.From.Before(r.From) {
		r.From = span.From.UTC()
	}
	if span.To.After(r.To) {
		r.To = span.To.UTC()
	}
	// A file may name a new provider on every row.
	if len(r.Providers) < 100 && !slices.Contains(r.Providers, provider) {
		r.Providers = append(r.Providers, provider)
	}
}

// Outcome is what an import did, or in a dry run would do.
type Outcome struct {
	// ID is empty for the command's dry run.
	ID        string `json:"id,omitempty"`
	Rows      int    `json:"rows"`
	Written   int    `json:"written"`
	Unchanged int    `json:"unchanged"`
	// Rejected counts bills, and Duplicates trades.
	Rejected   int `json:"rejected"`
	Duplicates int `json:"duplicates"`
	// Remarks describes the first few of those rows.
	Remarks []string `json:"remarks"`
	// Notes say how a file was read, where that may surprise.
	Notes          []string `json:"notes"`
	IgnoredColumns []string `json:"ignoredColumns"`
	// Complete is the coverage that an import of trades records. CompleteDays joins the days of all its entries.
	Complete     []Complete `json:"complete,omitempty"`
	CompleteDays []string   `json:"completeDays,omitempty"`
	// Totals add up the files' rows, whatever their status.
	Totals []Total `json:"totals"`
}

type Total struct {
	Currency billing.Currency `json:"currency"`
	Gross    billing.Decimal  `json:"gross"`
	Fee      billing.Decimal  `json:"fee"`
	Discount billing.Decimal  `json:"discount"`
	Net      billing.Decimal  `json:"net"`
}

// Complete is a period for which the files hold every trade of one provider and one set of kinds.
type Complete struct {
	// Provider is empty if the files name none.
	Provider   string             `json:"provider"`
	Kinds      []billing.Kind     `json:"kinds"`
	Currencies []billing.Currency `json:"currencies"`
	// Days are written with their time zone.
	Days []string `json:"days"`
}
