// Package importing holds what an import is asked to do, and what it reports.
package importing

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/statement"
)

// Side is what a file's rows are taken as.
type Side string

const (
	Bills  Side = "BILLS"
	Trades Side = "TRADES"
)

// Request holds an import's choices as they were given, by the command's flags or the API. It is stored as JSON.
type Request struct {
	Side                     Side
	DryRun, Correct, Partial bool
	CompleteFrom, CompleteTo *billing.Date

	Format, Encoding, Delimiter, TimeZone, DateOrder, Decimal, TotalRow, Provider string
	Sheets, Columns, IgnoreColumns, Signs                                         []string
}

// Options checks the request. Its errors name the command's flags.
func (r Request) Options(merchant billing.MerchantID) (o statement.Options, err error) {
	o = statement.Options{
		Merchant: merchant, Format: statement.Format(r.Format), Encoding: r.Encoding, DateOrder: r.DateOrder, Provider: r.Provider, TotalLabel: r.TotalRow,
		Columns: map[string]string{}, IgnoredColumns: r.IgnoreColumns, Sheets: r.Sheets,
		Signs: xslices.Map(r.Signs, func(rule string) statement.SignRule { return statement.SignRule(rule) }),
	}
	if offset, err := time.Parse("Z07:00", r.TimeZone); err == nil {
		_, seconds := offset.Zone()
		o.Zone = time.FixedZone(r.TimeZone, seconds)
	} else if r.TimeZone != "" {
		if o.Zone, err = (billing.Merchant{TimeZone: r.TimeZone}).Zone(); err != nil {
			return o, errors.New("--time-zone: it must be an IANA name such as Asia/Shanghai, or an offset such as +08:00")
		}
	}
	if characters := []rune(strings.NewReplacer("tab", "\t", `\t`, "\t").Replace(r.Delimiter)); len(characters) > 0 {
		if o.Delimiter = characters[0]; len(characters) > 1 || strings.ContainsRune("\"\r\n\x00\uFFFD", o.Delimiter) {
			return o, errors.New("--delimiter: it must be one character, or tab")
		}
	}
	switch r.Decimal {
	case "":
	case ".", ",":
		o.Decimal = rune(r.Decimal[0])
	default:
		return o, errors.New("--decimal must be . or ,")
	}
	switch {
	case r.CompleteFrom == nil && r.CompleteTo == nil:
	case r.CompleteFrom == nil || r.CompleteTo == nil || r.Partial || r.Side != Trades:
		return o, errors.New("--complete-from and --complete-to go together, for trades, and without --partial")
	default:
		o.CompleteDays = &billing.Days{From: *r.CompleteFrom, To: *r.CompleteTo}
	}
	for _, column := range r.Columns {
		field, header, found := strings.Cut(column, "=")
		if !found {
			return o, fmt.Errorf("--column %q is not FIELD=HEADER, such as fee=Commission", column)
		}
		if _, repeated := o.Columns[field]; repeated {
			return o, fmt.Errorf("--column names the field %s twice", field)
		}
		o.Columns[field] = header
	}
	return o, o.Check()
}

var fieldNames = map[string]string{
	"--time-zone": "timeZone", "--date-order": "dateOrder", "--total-row": "totalRow", "--complete-from": "completeFrom", "--complete-to": "completeTo",
	"--sheet": "sheets", "--column": "columns", "--ignore-column": "ignoreColumns", "--format": "format", "--encoding": "encoding", "--delimiter": "delimiter",
	"--decimal": "decimal", "--signs": "signs", "--provider": "provider", "--partial": "partial", "--correct": "correct",
}

// flagOrQuote also matches what is in quotes, which is the file's own text.
var flagOrQuote = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B--[a-z]+(?:-[a-z]+)?`)

// ForAPI rewrites a message with the input's fields in place of the command's flags.
func ForAPI(message string) string {
	return flagOrQuote.ReplaceAllStringFunc(message, func(found string) string {
		if field, isFlag := fieldNames[found]; isFlag {
			return "`" + field + "`"
		}
		return found
	})
}
