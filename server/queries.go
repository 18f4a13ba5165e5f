package server

import (
	"context"

	"github.com/vektah/gqlparser/v2/validator/core"
	"github.com/vektah/gqlparser/v2/validator/rules"

	"github.com/refract/refract/internal/store/memory"
)

// A parsed query takes up to a hundred times the memory of its text.
const maxCachedQuery, maxCachedText = 64 << 10, 512 << 10

// queryCache is a cache that is bounded by the length of its queries' text.
type queryCache[K comparable, T any] struct {
	cache  memory.Cache[K, T]
	length func(key K, value T) int
}

func newQueryCache[K comparable, T any](length func(key K, value T) int) queryCache[K, T] {
	return queryCache[K, T]{memory.New(maxCachedText, func(key K, value T) int { return 100 + length(key, value) }), length}
}

func (c queryCache[K, T]) Get(_ context.Context, key K) (T, bool) { return c.cache.GetIfPresent(key) }

func (c queryCache[K, T]) Add(_ context.Context, key K, value T) {
	if c.length(key, value) <= maxCachedQuery {
		c.cache.Set(key, value)
	}
}

const mostValidationErrors = 20

// validationRules is for one query. They make no suggestions, which take long for a long name
// and would reveal a schema whose introspection is off.
func validationRules() *rules.Rules {
	set, reported := rules.NewDefaultRules(), 0
	for name, rule := range set.GetInner() {
		if plain, ok := withoutSuggestions[name]; ok {
			rule = plain.RuleFunc
		}
		set.ReplaceRule(name, func(events *core.Events, report core.AddErrFunc) {
			rule(events, func(options ...core.ErrorOption) {
				if reported++; reported <= mostValidationErrors {
					report(options...)
				}
			})
		})
	}
	return set
}

var withoutSuggestions = map[string]core.Rule{
	rules.FieldsOnCorrectTypeRule.Name: rules.FieldsOnCorrectTypeRuleWithoutSuggestions,
	rules.KnownArgumentNamesRule.Name:  rules.KnownArgumentNamesRuleWithoutSuggestions,
	rules.KnownTypeNamesRule.Name:      rules.KnownTypeNamesRuleWithoutSuggestions,
	rules.ValuesOfCorrectTypeRule.Name: rules.ValuesOfCorrectTypeRuleWithoutSuggestions,
}
