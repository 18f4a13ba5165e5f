// Package statement reads statement files into bills, and writes the export.
//
// Every format takes one path: a table cuts the file into rows, a header says
// which cell holds which field, and a record reads those cells as values. What
// is particular to a format is declared in its layout.
package statement

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"time"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
)

// Row is one movement of money in a file.
type Row struct {
	// Line is the physical line where the row starts.
	Line   int
	Bill   billing.Bill
	Stated billing.Stated
}

// Reader yields one file's rows, once, in constant memory. Where a date or an
// amount has two readings, it scans the other rows for one that decides between them.
type Reader struct {
	file      io.ReaderAt
	dialect   dialect
	table     *table
	record    record
	footer    *tally
	totalRows *totalRows
	scope     scope
}

// Open reads a file as far as its header. sheet is that of its Part. No error of a Reader names the file.
func Open(file io.ReaderAt, sheet *Sheet, options Options) (*Reader, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if sheet != nil {
		options.Delimiter = ','
	}
	head := make([]byte, headBytes)
	size, err := file.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	dialect, header, err := recognise(head[:size], options)
	if err != nil {
		return nil, err
	}
	layout := header.layout
	r := &Reader{file: file, dialect: dialect, footer: newTally(layout), totalRows: newTotalRows(options.TotalLabel)}
	r.table = r.fromStart()
	var cells, titles []string
	for r.table.start < header.line {
		titles = append(titles, cells...)
		if cells, err = r.table.next(); err != nil {
			return nil, err
		}
	}
	// The head may have ended within the header.
	header = newHeader(layout, header.line, cells, options)
	if err := header.check(options); err != nil {
		return nil, err
	}
	provider, _ := billing.ParseProvider("", options.Provider) // Check has seen it
	if layout.provider != "" && provider != "" && provider != layout.provider {
		return nil, fmt.Errorf("--provider %s does not fit this file, which is a statement of %s", provider, layout.provider)
	}

	zone := zoneOf(header, options)
	r.record = record{
		header: header, merchant: ident.Merchant.Format(options.Merchant), provider: cmp.Or(layout.provider, provider), signs: options.Signs, sheet: sheet,
		clock:    clock{zone, newDates(options.DateOrder, r.column(tradeTime))},
		notation: newNotation(options.Decimal, dialect.delimiter == ",", r.column(layout.amounts()...)),
	}
	if layout.format == CSV { // a provider's other columns are known not to be these fields
		if err := header.checkLookalikes(r.unparsedRows(header)); err != nil {
			return nil, err
		}
		r.record.timeColumn = header.unclaimedLike(timeLookalike)
	}
	if r.record.availability = r.record.clock; utcWords.MatchString(headerWords(header.name[availableAt])) {
		r.record.availability.zone = time.UTC
	}
	if header.inUTC() {
		r.record.clock.zone = time.UTC
	}
	r.scope = newScope(zone, r.record.provider, options.CompleteDays)
	if layout.period != nil {
		r.scope.period, err = layout.period(titles, zone)
		if r.scope.zone == nil && !r.scope.period.To.IsZero() {
			r.scope.zone = r.scope.period.From.Location()
		}
	}
	return r, err
}

// zoneOf is the zone that a file was made for, or nil if only the user knows it.
func zoneOf(h *header, options Options) *time.Location {
	switch {
	case options.Zone != nil || h.layout.zone != nil:
		return cmp.Or(options.Zone, h.layout.zone)
	case h.layout.format != CSV || h.inUTC() || h.inOtherZone() || h.unclaimedLike(zoneLookalike) != "":
		return nil
	}
	return cmp.Or(options.MerchantZone, time.UTC)
}

func (r *Reader) fromStart() *table {
	return r.dialect.open(bufio.NewReaderSize(io.NewSectionReader(r.file, 0, math.MaxInt64), headBytes))
}

// unparsedRows reads the rows' cells in a separate pass. It skips errors, which Rows reports.
func (r *Reader) unparsedRows(h *header) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for table := r.fromStart(); table.failure == nil; {
			cells, err := table.next()
			if err == nil && table.start > h.line && !yield(h.layout.rejoin(cells, h.width, table.delimiter)) {
				return
			}
		}
	}
}

// column yields the values of some fields.
func (r *Reader) column(fields ...field) iter.Seq[string] {
	return func(yield func(string) bool) {
		row := record{header: r.record.header, sheet: r.record.sheet}
		for cells := range r.unparsedRows(row.header) {
			row.load(0, cells)
			for _, f := range fields {
				if row.has(f) && !yield(row.value(f)) {
					return
				}
			}
		}
	}
}

// Rows yields the file's rows. One that cannot be read yields an error, and
// reading goes on where it can. Last come the faults in the file's own totals.
func (r *Reader) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		faulty := false
		for {
			cells, err := r.table.next()
			if errors.Is(err, io.EOF) {
				break
			}
			if err == nil && (isBlank(cells) || r.footer.takeFooter(r.table.start, cells)) {
				continue
			}
			var row Row
			if err == nil {
				cells = r.record.layout.rejoin(cells, r.record.width, r.table.delimiter)
				r.record.load(r.table.start, cells)
				if !r.totalRows.isTotal(&r.record, cells) {
					row, err = r.read(cells)
				} else if err = r.totalRows.compare(&r.record); err == nil || faulty {
					continue
				}
			}
			faulty = faulty || err != nil
			if !yield(row, err) || r.table.failure != nil && !errors.Is(r.table.failure, io.EOF) {
				return
			}
		}
		for _, err := range append(r.footer.differences(faulty), r.totalRows.doubt()) {
			if err != nil && !yield(Row{}, err) {
				return
			}
		}
	}
}

// read turns the loaded record into a row, and counts it.
func (r *Reader) read(cells []string) (Row, error) {
	record, line := &r.record, r.table.start
	switch filled := filledWidth(cells); {
	case filled > record.width:
		return Row{}, fmt.Errorf("line %d: the row has %d cells and the header %d: name every column, and quote a value that holds %q",
			line, filled, record.width, r.table.delimiter)
	// Spreadsheets leave out empty cells at the end of a row, but then they do end the line.
	case len(cells) < record.width && !endsLine(cells[len(cells)-1]):
		return Row{}, fmt.Errorf("line %d: the file ends in the middle of this row, so it seems to be cut off", line)
	}
	row := record.row()
	if record.err == nil {
		r.footer.add(record, row.Bill.Kind)
		r.totalRows.add(record)
		r.scope.add(row.Bill)
	}
	switch {
	case record.err == nil:
		return row, nil
	case len(cells) < record.width:
		return Row{}, fmt.Errorf("%w (the row has only %d of %d cells)", record.err, len(cells), record.width)
	}
	return Row{}, record.err
}

// Summary describes a file, apart from its rows.
type Summary struct {
	IgnoredColumns []string
	// Notes tell the user how the file was read, where that may surprise them.
	Notes []string
	Scope Scope
}

// Summary is complete once Rows has ended.
func (r *Reader) Summary() Summary {
	header := r.record.header
	for key := range r.footer.stated {
		if code, err := billing.ParseCurrency("", string(key.currency)); err == nil {
			r.scope.addCurrency(header.layout.provider, code)
		}
	}
	summary := Summary{IgnoredColumns: header.ignored, Notes: append(r.totalRows.notes(), r.record.notes...), Scope: r.scope.result(header)}
	if header.layout.provider != "" && !header.holds(fee) && !header.holds(net) {
		summary.Notes = append(summary.Notes, fmt.Sprintf("there is no column %s, so each net is before the provider's fee", header.name[fee]))
	}
	return summary
}
