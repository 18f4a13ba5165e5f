package billing

import (
	"maps"
	"slices"

	"github.com/samber/lo"
)

// Verdict says whether some days agree with their statements. A closed period stores it as JSON.
type Verdict struct {
	Status                                         WindowStatus
	OpenDiscrepancyCount, ResolvedDiscrepancyCount int
	// IsChecking says that some bills or trades have yet to be compared.
	IsChecking        bool
	Totals            []PeriodTotal
	MissingStatements []MissingStatements
}

// PeriodTotal adds up the succeeded bills of one provider, currency and kind.
type PeriodTotal struct {
	Category
	Totals *Totals
}

func (t PeriodTotal) ProviderName() *string { return lo.EmptyableToPtr(t.Provider) }
func (t PeriodTotal) Count() int            { return t.Totals.Count }
func (t PeriodTotal) Gross() Money          { return t.Currency.Total(&t.Totals.Gross) }
func (t PeriodTotal) Discount() Money       { return t.Currency.Total(&t.Totals.Discount) }
func (t PeriodTotal) Fee() Money            { return t.Currency.Total(&t.Totals.Fee) }
func (t PeriodTotal) Net() Money            { return t.Currency.Total(t.Totals.Net()) }

// MissingStatements are the days that a provider's statements do not cover. The provider is empty for the bills that name none.
type MissingStatements struct {
	Provider string
	Days     []Date
}

func (m MissingStatements) ProviderName() *string { return lo.EmptyableToPtr(m.Provider) }

// InOrder lists the totals that are not zero.
func InOrder(tally Tally[Category]) []PeriodTotal {
	return lo.FilterMap(slices.SortedFunc(maps.Keys(tally), Category.Compare), func(c Category, _ int) (PeriodTotal, bool) {
		return PeriodTotal{c, tally[c]}, !tally[c].IsZero()
	})
}

// Since returns what must be added to an earlier verdict's totals to give this one's.
func (v Verdict) Since(earlier Verdict) []PeriodTotal {
	changes := Tally[Category]{}
	for sign, totals := range map[int][]PeriodTotal{1: v.Totals, -1: earlier.Totals} {
		for _, total := range totals {
			changes.Add(total.Category, total.Totals, sign)
		}
	}
	return InOrder(changes)
}
