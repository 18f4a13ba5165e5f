package billing

import (
	"cmp"
	"slices"
)

// Source is what is known of one provider's trades in one hour.
type Source struct {
	// Complete lists the kinds whose trades of the hour have all arrived.
	Complete []Kind
	// Currencies are those that it is known to use, or AnyCurrency.
	Currencies []Currency
	// Partly has the kinds that are complete for only a part of the hour.
	Partly []Coverage
}

const AnyCurrency Currency = ""

// Sources holds a merchant's providers by name, or under AllProviders. The name "" is that of the files that give none.
type Sources map[string]Source

// Learn notes that a provider uses a currency, and reports whether that is new.
func (s Sources) Learn(provider string, currency Currency) bool {
	source := s[provider]
	if source.dealsIn(currency) {
		return false
	}
	source.Currencies = append(source.Currencies, currency)
	s[provider] = source
	return true
}

func (s Source) dealsIn(currency Currency) bool {
	return slices.Contains(s.Currencies, currency) || slices.Contains(s.Currencies, AnyCurrency)
}

// Scope returns the provider and the kind under which a statement would list a pair. The provider is empty if neither side names one.
func (p Pair) Scope() (provider string, kind Kind, currency Currency) {
	if t := p.Trade; t != nil {
		provider, kind, currency = t.Provider, t.Kind, t.Currency
	}
	if b := p.Bill; b != nil {
		provider, kind, currency = cmp.Or(provider, b.Provider), cmp.Or(kind, b.Kind), cmp.Or(currency, b.Currency)
	}
	return provider, kind, currency
}

// Cover reports whether all trades of a pair's provider and kind have arrived.
func (s Sources) Cover(pair Pair) bool {
	provider, kind, currency := pair.Scope()
	isComplete := func(name string) bool {
		return slices.Contains(s[name].Complete, kind) || slices.ContainsFunc(s[name].Partly, func(c Coverage) bool {
			return slices.Contains(c.Kinds, kind) && !pair.Time().Before(c.From) && pair.Time().Before(c.To)
		})
	}
	switch {
	case isComplete(AllProviders), pair.Trade != nil && isComplete(pair.Trade.Provider):
		return true
	case provider != "":
		return isComplete(provider)
	}
	// It could belong to any provider that uses its currency, so all of those must be complete.
	covered := false
	for name, source := range s {
		if source.dealsIn(currency) {
			if covered = isComplete(name); !covered {
				break
			}
		}
	}
	return covered
}
