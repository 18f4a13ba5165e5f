package statement

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refract/refract/internal/billing"
)

func TestNumbers(t *testing.T) {
	const (
		ambiguous = "may have decimals or thousands: name the decimal mark with --decimal '.' or --decimal ','"
		notNumber = "is not a number such as -1234.50"
	)
	commas, semicolons := notation{commaSeparated: true}, notation{}
	for _, c := range []struct {
		notation notation
		currency billing.Currency
		value    string
		want     any
	}{
		{commas, "USD", "90071992547.41", 9007199254741},
		{commas, "USD", "+.5", 50},
		{commas, "USD", "−12.5", -1250},
		{commas, "USD", "(12.50)", -1250},
		{commas, "USD", "12,50-", -1250},
		{commas, "CNY", "0.01000", 1},
		{commas, "JPY", "5000.00", 5000},
		{commas, "USD", "1,234,567", 123456700},
		{commas, "INR", "12,34,567.80", 123456780},
		{semicolons, "EUR", "1.234,50", 123450},
		{semicolons, "EUR", "1\u202f234,50", 123450},
		{semicolons, "CHF", "1'234.50", 123450},
		{semicolons, "KWD", "0,250", 250},
		{semicolons, "KWD", "1234,250", 1234250},

		{commas, "KWD", "1.250", 1250},
		{commas, "USD", "1.005", "has more decimals than USD has"},
		{commas, "USD", "1,234", 123400},
		{commas, "USD", "1,250", ambiguous},
		{commas, "KWD", "1,234", ambiguous},
		{commas, "JPY", "5.000", ambiguous},
		{semicolons, "JPY", "1.234", 1234},
		{semicolons, "KWD", "1.250", ambiguous},
		{semicolons, "USD", "1,005", ambiguous},
		{notation{decimal: ','}, "KWD", "1.250", 1250000},
		{notation{decimal: '.'}, "KWD", "1.250", 1250},
		{notation{decimal: ','}, "USD", "12.50", "is not a number with --decimal ','"},

		{commas, "USD", "1,23.50", notNumber},
		{commas, "USD", "1.2.3", notNumber},
		{commas, "USD", "(-1)", notNumber},
		{commas, "USD", "-", notNumber},
		{commas, "USD", "NaN", notNumber},
		{commas, "USD", "99999999999999999", "is too large"},
		{commas, "USD", "$1,234.50", 123450},
		{commas, "USD", "-US$ 5", -500},
		{commas, "USD", "$-5", -500},
		{commas, "USD", "($5.10)", -510},
		{commas, "USD", "$ (5.10)", -510},
		{commas, "USD", "$ -", 0},
		{commas, "CAD", "$5", 500},
		{semicolons, "EUR", "-12,50\u00a0€", -1250},
		{semicolons, "EUR", "eur 12,50", 1250},
		{commas, "CNY", "12.50元", 1250},
		{commas, "JPY", "¥1,234", 1234},
		{commas, "USD", "€5", "has the currency sign €, but its row is in USD"},
		{commas, "USD", "CA$5", "has the currency sign CA$, but its row is in USD"},
		{commas, "USD", "5 EUR", "has the currency sign EUR, but its row is in USD"},
		{commas, "USD", "5.00 CR", notNumber},
		{commas, "PKR", "Rs.500", notNumber},
		{commas, "USD", "$5$", notNumber},
		{commas, "USD", "9.0072E+10", "has an exponent, so a spreadsheet may have rounded it: format the column as a number with its decimals"},
	} {
		minor, err := c.notation.parse(c.value, unitOf(c.currency))
		var got any = int(minor)
		if err != nil {
			got = err.Error()
		}
		assert.Equal(t, c.want, got, "%s %s", c.value, c.currency)
	}
}
