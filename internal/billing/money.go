// Package billing holds the plain types and pure rules of merchants and bills.
// An amount is a whole number of minor units from the moment that it is read: no float ever holds one.
package billing

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"

	"github.com/refract/refract/internal/fault"
)

// MaxAmount is the largest amount either way, in minor units.
const MaxAmount = 1_000_000_000_000_000

// Decimal is an exact number as text, such as "-12.50".
type Decimal string

func isDigits(value string) bool { return value != "" && strings.TrimLeft(value, "0123456789") == "" }

// ParseAmount converts to minor units. It refuses what it would have to round.
func (c Currency) ParseAmount(field string, amount Decimal) (int64, error) {
	whole, fraction, hasPoint := strings.Cut(string(amount), ".")
	if unsigned := strings.TrimLeft(whole, "+-"); len(whole) > len(unsigned)+1 || !isDigits(unsigned) || hasPoint && !isDigits(fraction) {
		return 0, fault.BadInput(field, `%s is not a decimal number such as "-12.50"`, field)
	}
	if len(fraction) > c.Decimals() {
		return 0, fault.BadInput(field, "%s has more decimals than the %d of %s", field, c.Decimals(), c)
	}
	minor, err := strconv.ParseInt(whole+fraction+strings.Repeat("0", c.Decimals()-len(fraction)), 10, 64)
	if err != nil || minor > MaxAmount || minor < -MaxAmount {
		return 0, fault.BadInput(field, "%s is beyond 10^15 minor units", field)
	}
	return minor, nil
}

// Money is an amount as it is shown.
type Money struct {
	Amount   Decimal
	Currency Currency
}

// Money shows minor units with as many decimals as the currency has.
func (c Currency) Money(minor int64) Money { return c.withPoint(strconv.FormatInt(minor, 10)) }

// Total is Money for a sum, which can outgrow 64 bits.
func (c Currency) Total(minor *big.Int) Money { return c.withPoint(minor.String()) }

func (c Currency) withPoint(minor string) Money {
	decimals, digits := c.Decimals(), strings.TrimPrefix(minor, "-")
	if decimals == 0 {
		return Money{Decimal(minor), c}
	}
	sign := minor[:len(minor)-len(digits)]
	digits = strings.Repeat("0", max(0, decimals+1-len(digits))) + digits
	point := len(digits) - decimals
	return Money{Decimal(sign + digits[:point] + "." + digits[point:]), c}
}

// Sums adds amounts, each currency apart.
type Sums map[Currency]*big.Int

func (s Sums) Add(c Currency, minor int64) {
	if s[c] == nil {
		s[c] = new(big.Int)
	}
	s[c].Add(s[c], big.NewInt(minor))
}

// In is zero for a currency that was never added.
func (s Sums) In(c Currency) Money { return c.Total(cmp.Or(s[c], new(big.Int))) }
