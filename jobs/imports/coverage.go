package imports

import (
	"fmt"
	"slices"
	"time"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/importing"
)

// cover returns the files' coverage, and adds it to the report.
func (i *run) cover(files []file) (all []billing.Coverage, err error) {
	o := &i.report.Outcome
	var problems []error
	for _, f := range files {
		if f.Scope.Err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", f.path, f.Scope.Err))
		}
		if f.Scope.EmptyBecause != "" {
			o.Notes = append(o.Notes, fmt.Sprintf("%s: no day is taken as complete, since %s", f.path, f.Scope.EmptyBecause))
		}
		for _, coverage := range f.Scope.Coverage {
			coverage.ImportID = i.id
			all = append(all, coverage)
			i.report.Reach.Extend(coverage.Provider, coverage.Span)
			entry := completeFor(o, coverage)
			entry.Currencies = append(entry.Currencies, coverage.Currencies...)
			entry.Days = append(entry.Days, wholeDays(coverage.Span, f.Scope.Zone)...)
		}
	}
	for n := range o.Complete {
		entry := &o.Complete[n]
		entry.Currencies, entry.Days = slices.Compact(slices.Sorted(slices.Values(entry.Currencies))), slices.Compact(slices.Sorted(slices.Values(entry.Days)))
		o.CompleteDays = slices.Compact(slices.Sorted(slices.Values(append(o.CompleteDays, entry.Days...))))
	}
	return all, refusalOf(problems)
}

func completeFor(o *importing.Outcome, coverage billing.Coverage) *importing.Complete {
	n := slices.IndexFunc(o.Complete, func(c importing.Complete) bool {
		return c.Provider == coverage.Provider && slices.Equal(c.Kinds, coverage.Kinds)
	})
	if n < 0 {
		n, o.Complete = len(o.Complete), append(o.Complete, importing.Complete{Provider: coverage.Provider, Kinds: coverage.Kinds})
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
