package statement

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/refract/refract/internal/billing"
)

// int64Digits is how many digits always fit.
const int64Digits = 18

// unit is what a number counts.
type unit struct {
	name     string
	decimals int
}

var wholeNumber = unit{name: "a whole number"}

func unitOf(c billing.Currency) unit { return unit{string(c), c.Decimals()} }

// notation holds how a file writes its numbers.
type notation struct {
	// decimal is the decimal mark, if it was given.
	decimal        rune
	commaSeparated bool
	// fileMark finds the decimal mark that the file's other amounts agree on, or 0. It may be nil.
	fileMark func() rune
}

func newNotation(decimal rune, commaSeparated bool, amounts iter.Seq[string]) notation {
	return notation{decimal, commaSeparated, sync.OnceValue(func() (agreed rune) {
		for amount := range amounts {
			amount, _ = cutCurrency(amount)
			_, digits := cutSign(amount)
			switch mark, certain := ownMark(digits); {
			case !certain || !strings.ContainsAny(digits, ".,") || strings.ContainsFunc(digits, unicode.IsLetter):
			case agreed != 0 && mark != agreed:
				return 0
			default:
				agreed = mark
			}
		}
		return agreed
	})}
}

// parse returns a number in minor units. It neither rounds nor guesses.
func (n notation) parse(value string, u unit) (int64, error) {
	if number, symbol := cutCurrency(value); symbol != "" {
		switch {
		case u.isWrittenAs(symbol) && isDash(number):
			return 0, nil
		case u.isWrittenAs(symbol):
			value = number
		case u != wholeNumber && namesACurrency(symbol):
			return 0, fmt.Errorf("has the currency sign %s, but its row is in %s", symbol, u.name)
		}
	}
	sign, digits := cutSign(value)
	mark := n.decimal
	if mark == 0 {
		if mark = n.decimalMark(digits, u); mark == 0 {
			return 0, errors.New("may have decimals or thousands: name the decimal mark with --decimal '.' or --decimal ','")
		}
	}
	whole, fraction, _ := strings.Cut(digits, string(mark))
	whole = ungroup(whole)
	if whole == "" && fraction == "" || !isDigits(whole) || !isDigits(fraction) {
		return 0, n.explain(digits)
	}
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > u.decimals {
		return 0, fmt.Errorf("has more decimals than %s has", u.name)
	}
	if len(strings.TrimLeft(whole, "0"))+u.decimals > int64Digits {
		return 0, errors.New("is too large")
	}
	var minor int64
	for _, digit := range whole + fraction {
		minor = minor*10 + int64(digit-'0')
	}
	for range u.decimals - len(fraction) {
		minor *= 10
	}
	return sign * minor, nil
}

func (n notation) explain(digits string) error {
	switch {
	case isScientific(digits):
		return errors.New("has an exponent, so a spreadsheet may have rounded it: format the column as a number with its decimals")
	case n.decimal != 0:
		return fmt.Errorf("is not a number with --decimal %q", n.decimal)
	}
	return errors.New("is not a number such as -1234.50")
}

// decimalMark tells which mark is a number's decimal one, or returns 0.
func (n notation) decimalMark(digits string, u unit) rune {
	mark, certain := ownMark(digits)
	if certain {
		return mark
	}
	if n.fileMark != nil && n.fileMark() != 0 {
		return n.fileMark()
	}
	// Too many decimals do not imply a thousands separator: 1.005 USD is far more often an unrounded figure.
	tooFine := len(strings.TrimRight(digits[len(digits)-3:], "0")) > u.decimals
	switch {
	case n.commaSeparated && mark == '.' && (tooFine || u.decimals >= 3):
		return mark
	case tooFine && (n.commaSeparated || u.decimals == 0):
		return otherMark(mark)
	}
	return 0
}

// ownMark tells the decimal mark from a number alone. For one like 1.234 or 1,234 it returns the mark that is there, as not certain.
func ownMark(digits string) (mark rune, certain bool) {
	last := strings.LastIndexAny(digits, ".,")
	if last < 0 {
		return '.', true
	}
	mark = rune(digits[last])
	before, after := digits[:last], digits[last+1:]
	if strings.ContainsRune(before, mark) {
		return otherMark(mark), true
	}
	return mark, len(after) != 3 || before == "" || len(before) > 3 || before[0] == '0' || !isDigits(before+after)
}

func otherMark(mark rune) rune {
	if mark == '.' {
		return ','
	}
	return '.'
}

// isDash recognises a spreadsheet's accounting format for zero.
func isDash(value string) bool {
	return value == "-" || value == "−" || value == "–" || value == "—"
}

func cutSign(value string) (sign int64, digits string) {
	if value != "" && isDigits(value[:1]) && isDigits(value[len(value)-1:]) {
		return 1, value
	}
	if inside, opens := strings.CutPrefix(value, "("); opens && strings.HasSuffix(inside, ")") {
		return -1, strings.TrimSpace(strings.TrimSuffix(inside, ")"))
	}
	for _, minus := range []string{"-", "−", "–"} {
		if digits, found := strings.CutPrefix(value, minus); found {
			return -1, digits
		}
		if digits, found := strings.CutSuffix(value, minus); found {
			return -1, digits
		}
	}
	return 1, strings.TrimPrefix(value, "+")
}

// grouped matches thousands, and India's lakhs and crores.
var grouped = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:[.,'’\p{Zs}]\d{3})+|(?:,\d\d)+,\d{3})$`)

// ungroup drops the separators of a whole number, if they are in the right places.
func ungroup(whole string) string {
	if isDigits(whole) || !grouped.MatchString(whole) {
		return whole
	}
	return strings.Join(strings.FieldsFunc(whole, isNotDigit), "")
}

func isNotDigit(r rune) bool     { return r < '0' || r > '9' }
func isDigits(value string) bool { return !strings.ContainsFunc(value, isNotDigit) }

var scientific = regexp.MustCompile(`^\d(?:[.,]\d+)?[Ee]\+\d+$`)

// isScientific recognises 4.2E+27, which is what a spreadsheet makes of a long id.
func isScientific(value string) bool {
	return strings.Contains(value, "+") && scientific.MatchString(value)
}
