package statement

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/refract/refract/internal/billing"
)

// Writer writes the export, which reads back as the very same bills. Its header is buffered, so an export with no bills is a header.
type Writer interface {
	Write(billing.Bill) error
	// Flush sends what has been written. Close also ends the file.
	Flush() error
	Close() error
}

// ExportFormat is "CSV" or "XLSX". In lower case, it is the file's extension.
type ExportFormat string

func NewWriter(w io.Writer, format ExportFormat, zone *time.Location) Writer {
	if format == "XLSX" {
		return newWorkbookWriter(w, zone)
	}
	out := bufio.NewWriterSize(w, 64<<10)
	_, _ = out.WriteString(byteOrderMark + strings.Join(exportColumns, ",") + "\r\n") // only fills the buffer
	return csvWriter{out, zone}
}

// exportRow holds a bill's fields, in the order of exportColumns.
func exportRow(bill billing.Bill, zone *time.Location) [discount + 1]string {
	amount := func(minor int64) string { return string(bill.Currency.Money(minor).Amount) }
	return [...]string{
		escape(bill.TradeID), escape(bill.OrderID), string(bill.Kind), string(bill.Status),
		amount(bill.Gross), amount(bill.Fee), amount(bill.Net()), string(bill.Currency),
		timeCell(bill.TradeTime().In(zone)), escape(bill.Counterparty), escape(bill.Description),
		strconv.Itoa(bill.Revision), escape(bill.Provider), amount(bill.Discount),
	}
}

type csvWriter struct {
	out  *bufio.Writer
	zone *time.Location
}

func (w csvWriter) Write(bill billing.Bill) error {
	row := w.out.AvailableBuffer()
	for _, cell := range exportRow(bill, w.zone) {
		row = append(append(row, quoted(cell)...), ',')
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
