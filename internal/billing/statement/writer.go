package statement

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/refract/refract/internal/billing"
)

// Writer writes an export. Its header is buffered, so an export with no rows is a header.
type Writer interface {
	Write([]Cell) error
	// Flush sends what has been written. Close also ends the file.
	Flush() error
	Close() error
}

// ExportFormat is "CSV" or "XLSX". In lower case, it is the file's extension.
type ExportFormat string

func NewWriter(w io.Writer, format ExportFormat, columns []string) Writer {
	if format == "XLSX" {
		return newWorkbookWriter(w, columns)
	}
	out := bufio.NewWriterSize(w, 64<<10)
	_, _ = out.WriteString(byteOrderMark + strings.Join(columns, ",") + "\r\n") // only fills the buffer
	return csvWriter{out}
}

// Cell is one value of an export. Its zero value is empty.
type Cell struct {
	text     string
	isNumber bool
	decimals int
}

// Text makes a cell that no spreadsheet runs as a formula.
func Text[T ~string](text T) Cell { return Cell{text: escape(string(text))} }

func Amount(m billing.Money) Cell { return Cell{string(m.Amount), true, m.Currency.Decimals()} }

// Time is empty for nil.
func Time(t *time.Time, zone *time.Location) Cell {
	if t == nil {
		return Cell{}
	}
	return Cell{text: timeCell(t.In(zone))}
}

// BillColumns head an export of bills, which reads back as the very same bills.
var BillColumns = exportColumns

func BillRow(b billing.Bill, zone *time.Location) []Cell {
	amount := func(minor int64) Cell { return Amount(b.Currency.Money(minor)) }
	return []Cell{
		Text(b.TradeID), Text(b.OrderID), {text: string(b.Kind)}, {text: string(b.Status)}, amount(b.Gross), amount(b.Fee), amount(b.Net()), {text: string(b.Currency)},
		Time(new(b.TradeTime()), zone), Text(b.Counterparty), Text(b.Description), {text: strconv.Itoa(b.Revision), isNumber: true}, Text(b.Provider), amount(b.Discount),
		Text(b.PayoutID), Time(b.AvailableAt(), zone), Text(b.PaymentID),
	}
}

type csvWriter struct{ out *bufio.Writer }

func (w csvWriter) Write(cells []Cell) error {
	row := w.out.AvailableBuffer()
	for _, cell := range cells {
		row = append(append(row, quoted(cell.text)...), ',')
	}
	_, err := w.out.Write(append(row[:len(row)-1], "\r\n"...))
	return err
}

func (w csvWriter) Flush() error { return w.out.Flush() }
func (w csvWriter) Close() error { return w.out.Flush() }

// quoted quotes more than encoding/csv would: spaces at the end, which an import
// otherwise takes for padding, and the delimiters that other spreadsheets split at.
func quoted(text string) string {
	if strings.ContainsAny(text, "\",;\t\r\n") || strings.TrimSpace(text) != text {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func timeCell(t time.Time) string {
	// RFC 3339 cannot spell an offset with seconds, such as Liberia's until 1972.
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC()
	}
	if t.Nanosecond() == 0 {
		return t.Format(time.RFC3339)
	}
	return t.Format("2006-01-02T15:04:05.000Z07:00")
}
