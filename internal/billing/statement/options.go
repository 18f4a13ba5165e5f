package statement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/refract/refract/internal/billing"
)

// Options name a file's merchant, and decide what the file leaves ambiguous. A zero value means "not given".
type Options struct {
	Merchant billing.MerchantID
	// MerchantZone is for times without an offset in a plain CSV.
	MerchantZone *time.Location
	Format       Format
	// Encoding is a WHATWG name. A byte-order mark wins over it.
	Encoding  string
	Delimiter rune
	// Zone replaces the merchant's zone, and must agree with the format's. Times in a column named as UTC stay in UTC.
	Zone *time.Location
	// DateOrder is "dmy", "mdy" or "ymd".
	DateOrder string
	// Decimal is '.' or ','.
	Decimal rune
	// Provider is for the rows of a plain CSV that name none.
	Provider string
	// Columns has the file's header for a field, by the field's name in the export.
	Columns map[string]string
	// IgnoredColumns are headers that are not to be read, whatever they look like.
	IgnoredColumns []string
	Signs          []SignRule
	// TotalLabel is the trade id of the rows that are totals, or "none".
	TotalLabel string
	// Sheets names those to read of a workbook, instead of all.
	Sheets []string
	// CompleteDays are days whose every trade the files hold, whatever their rows suggest.
	CompleteDays *billing.Days
}

// Check validates the options by themselves.
func (o Options) Check() error {
	switch {
	case o.Format != "" && !slices.Contains(Formats(), string(o.Format)):
		return fmt.Errorf("--format %q is not one of %s", o.Format, strings.Join(Formats(), ", "))
	case o.DateOrder != "" && !slices.Contains(dateOrders, o.DateOrder):
		return fmt.Errorf("--date-order %q is not %s, %s or %s", o.DateOrder, dayFirst, monthFirst, yearFirst)
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return fmt.Errorf("--decimal %q is neither '.' nor ','", o.Decimal)
	case o.Delimiter == '"' || o.Delimiter == '\r' || o.Delimiter == '\n':
		return fmt.Errorf("--delimiter %q cannot separate cells", o.Delimiter)
	}
	if d := o.CompleteDays; d != nil && cmp.Or(d.Check(), billing.CheckTime("", d.From.AddDate(0, 0, -1)), billing.CheckTime("", d.To.Time)) != nil {
		return fmt.Errorf("--complete-from and --complete-to must name the first and the last of up to %d days", billing.MaxSummaryDays)
	}
	for _, rule := range o.Signs {
		if !slices.Contains([]SignRule{asWritten, byKind, negativeFees, refundedFees}, rule) {
			return fmt.Errorf("--signs %q is not %s, %s, %s or %s", rule, asWritten, byKind, negativeFees, refundedFees)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Columns)) {
		switch header := o.Columns[name]; {
		case !slices.Contains(exportColumns, name):
			return fmt.Errorf("--column %q is not one of the fields %s", name, strings.Join(exportColumns, ", "))
		case columnKey(header) == "":
			return fmt.Errorf("--column %s names no header: to leave a column out, use --ignore-column", name)
		case hasColumn(o.IgnoredColumns, header):
			return fmt.Errorf("--column and --ignore-column both name %q", header)
		}
	}
	_, err := billing.ParseProvider("--provider", o.Provider)
	return err
}

// headerFor is the header that --column gives a field, if any.
func (o Options) headerFor(f field) string { return o.Columns[f.exportName()] }
