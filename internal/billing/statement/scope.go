package statement

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/refract/refract/internal/billing"
)

// Scope says which trades a file covers in full.
type Scope struct {
	// Coverage has an entry for each provider and each unbroken span.
	Coverage []billing.Coverage
	// Zone is the zone of the file's days.
	Zone *time.Location
	// Err says why the scope cannot be known without a flag.
	Err error
	// EmptyBecause says why the file covers nothing, if so.
	EmptyBecause string
}

// A file has an entry of coverage for each provider and span, so these bound its memory.
const mostProviders, mostCoverages = 100, 2000

var errDaysUnknown = errors.New("the file does not say in which zone its days begin and end: " +
	"name the zone that the report was made for with --time-zone, or give --partial to take no day as complete")

// scope collects the days, providers and currencies of a file's rows.
type scope struct {
	// zone is nil if it is not known.
	zone *time.Location
	// period is zero unless the file states one.
	period billing.Span
	// completeDays are those that the user vouches for, if any, and provider is then that of a file without rows.
	completeDays *billing.Days
	provider     string
	days         map[billing.Date]bool
	kinds        map[billing.Kind]bool
	currencies   map[string][]billing.Currency // by provider
}

func newScope(zone *time.Location, provider string, completeDays *billing.Days) scope {
	return scope{zone: zone, provider: provider, completeDays: completeDays, days: map[billing.Date]bool{}, kinds: map[billing.Kind]bool{}, currencies: map[string][]billing.Currency{}}
}

func (s *scope) add(bill billing.Bill) {
	if s.zone != nil {
		s.days[billing.DateOf(bill.TradeTime(), s.zone)] = true
	}
	s.kinds[bill.Kind] = true
	s.addCurrency(bill.Provider, bill.Currency)
}

func (s *scope) addCurrency(provider string, currency billing.Currency) {
	if known := s.currencies[provider]; len(s.currencies) <= mostProviders && !slices.Contains(known, currency) {
		s.currencies[provider] = append(known, currency)
	}
}

func (s *scope) result(h *header) Scope {
	kinds, emptyBecause := h.layout.kinds(h, s.kinds)
	switch {
	case s.completeDays != nil && s.zone != nil:
		if s.period = s.completeDays.Span(s.zone); len(s.currencies) == 0 {
			s.currencies[s.provider] = nil
		}
	case s.completeDays != nil:
		return Scope{Err: errDaysUnknown}
	case emptyBecause != "":
		return Scope{EmptyBecause: emptyBecause + ". If the files together hold whole days, name those with --complete-from and --complete-to"}
	case len(s.kinds) == 0 && s.period.To.IsZero():
		return Scope{EmptyBecause: "it has no rows, and states no period"}
	case len(s.currencies) == 0 && h.layout.currency == "":
		return Scope{EmptyBecause: "it has no rows, and names no currency"}
	case s.zone == nil:
		return Scope{Err: errDaysUnknown}
	}
	currencies := maps.Clone(s.currencies)
	if h.layout.currency != "" {
		currencies[h.layout.provider] = []billing.Currency{h.layout.currency}
	}
	// If other rows name their provider, a row without one does not mean that the file covers all trades without a provider.
	if len(currencies) > 1 {
		delete(currencies, "")
	}
	result, spans := Scope{Zone: s.zone}, s.spans()
	if len(s.currencies) > mostProviders || len(currencies)*len(spans) > mostCoverages {
		return Scope{Err: fmt.Errorf("it names more than %d providers, or too many separate days: split it, or give --partial", mostProviders)}
	}
	for _, provider := range slices.Sorted(maps.Keys(currencies)) {
		for _, span := range spans {
			result.Coverage = append(result.Coverage, billing.Coverage{
				Span: span, Provider: provider, Kinds: kinds, Currencies: slices.Sorted(slices.Values(currencies[provider])),
			})
		}
	}
	return result
}

func (s *scope) spans() (spans []billing.Span) {
	if !s.period.To.IsZero() {
		return []billing.Span{s.period}
	}
	for _, day := range slices.SortedFunc(maps.Keys(s.days), func(a, b billing.Date) int { return a.Compare(b.Time) }) {
		if span, last := day.Span(s.zone), len(spans)-1; last >= 0 && spans[last].To.Equal(span.From) {
			spans[last].To = span.To
		} else {
			spans = append(spans, span)
		}
	}
	return spans
}

// always is for a format whose every file can hold the same kinds.
func always(kinds ...billing.Kind) func(*header, map[billing.Kind]bool) ([]billing.Kind, string) {
	return func(*header, map[billing.Kind]bool) ([]billing.Kind, string) { return kinds, "" }
}

// never is for a format whose files do not hold whole days.
func never(because string) func(*header, map[billing.Kind]bool) ([]billing.Kind, string) {
	return func(*header, map[billing.Kind]bool) ([]billing.Kind, string) { return billing.Kinds, because }
}
