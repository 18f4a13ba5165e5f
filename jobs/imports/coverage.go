package imports

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/refract/refract/internal/billing"
)

// Complete is a period for which the files hold every trade of one provider and one set of kinds.
type Complete struct {
	// Provider is empty if the files name none.
	Provider   string             `json:"provider"`
	Kinds      []billing.Kind     `json:"kinds"`
	Currencies []billing.Currency `json:"currencies"`
	// Days are written with their time zone.
	Days []string `json:"days"`
}

// cover returns the files' coverage, and adds it to the report.
func (o *Outcome) cover(files []file) (all []billing.Coverage, err error) {
	var problems []error
	for _, f := range files {
		if f.Scope.Err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", f.path, f.Scope.Err))
		}
		if f.Scope.EmptyBecause != "" {
			o.Notes = append(o.Notes, fmt.Sprintf("%s: no day is taken as complete, since %s", f.path, f.Scope.EmptyBecause))
		}
		for _, coverage := range f.Scope.Coverage {
			entry := o.completeFor(coverage)
			entry.Currencies = append(entry.Currencies, coverage.Currencies...)
			entry.Days = append(entry.Days, wholeDays(coverage.Span, f.Scope.Zone)...)
		}
		all = append(all, f.Scope.Coverage...)
	}
	for n := range o.Complete {
		entry := &o.Complete[n]
		entry.Currencies, entry.Days = slices.Compact(slices.Sorted(slices.Values(entry.Currencies))), slices.Compact(slices.Sorted(slices.Values(entry.Days)))
		o.CompleteDays = slices.Compact(slices.Sorted(slices.Values(append(o.CompleteDays, entry.Days...))))
	}
	return all, nothingWritten(errors.Join(problems...))
}

func (o *Outcome) completeFor(coverage billing.Coverage) *Complete {
	n := slices.IndexFunc(o.Complete, func(c Complete) bool { return c.Provider == coverage.Provider && slices.Equal(c.Kinds, coverage.Kinds) })
	if n < 0 {
		n, o.Complete = len(o.Complete), append(o.Complete, Complete{Provider: coverage.Provider, Kinds: coverage.Kinds})
	}
	return &o.Complete[n]
}

func wholeDays(span billing.Span, zone *time.Location) (days []string) {
	for day := billing.DateOf(span.From, zone); !day.Span(zone).To.After(span.To); day.Time = day.AddDate(0, 0, 1) {
		if !day.Start(zone).Before(span.From) {
			days = append(days, day.Format(time.DateOnly)+" "+zone.String())
		}
	}
	return days
}
