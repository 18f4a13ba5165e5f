package statement

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	symbols "golang.org/x/text/currency"

	"github.com/refract/refract/internal/billing"
)

var (
	symbolFirst = regexp.MustCompile(`^([-−–+(]?)[\s\p{Zs}]*([\pL\p{Sc}]+)[\s\p{Zs}]*([^\pL\p{Sc}]+)$`)
	symbolLast  = regexp.MustCompile(`^([^\pL\p{Sc}]+?)[\s\p{Zs}]*([\pL\p{Sc}]+)([-−–)]?)$`)
	// abbreviated matches Rs.500, whose dot is no decimal mark.
	abbreviated = regexp.MustCompile(`\pL[.,]`)
)

// cutCurrency takes a sign or a word, such as $ or EUR, from either end of an amount.
func cutCurrency(value string) (number, symbol string) {
	if !strings.ContainsFunc(value, func(r rune) bool { return unicode.IsLetter(r) || isCurrencySign(r) }) {
		return value, ""
	}
	for _, pattern := range []*regexp.Regexp{symbolFirst, symbolLast} {
		if parts := pattern.FindStringSubmatch(value); parts != nil && !abbreviated.MatchString(value) {
			return parts[1] + parts[3], parts[2]
		}
	}
	return value, ""
}

func isCurrencySign(r rune) bool { return unicode.Is(unicode.Sc, r) }

func namesACurrency(symbol string) bool {
	_, err := billing.ParseCurrency("", symbol)
	return err == nil || strings.ContainsFunc(symbol, isCurrencySign)
}

// localSymbols are those that CLDR's English data lacks.
var localSymbols = map[string][]string{"CNY": {"元", "RMB"}, "JPY": {"円"}, "CAD": {"C$"}, "AUD": {"AU$"}, "SGD": {"S$"}}

func (u unit) isWrittenAs(symbol string) bool {
	known := append([]string{u.name}, localSymbols[u.name]...)
	if code, err := symbols.ParseISO(u.name); err == nil {
		known = append(known, fmt.Sprint(symbols.Symbol(code)), fmt.Sprint(symbols.NarrowSymbol(code)))
	}
	return slices.ContainsFunc(known, func(other string) bool { return strings.EqualFold(other, symbol) })
}
