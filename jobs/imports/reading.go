package imports

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/importing"
	"github.com/refract/refract/internal/billing/statement"
)

// A report names at most so many rows that cannot be read, or that are rejected.
const (
	mostProblems   = 20
	mostRejections = 1000
)

const lookingForRepeats = "looking for repeats in"

// part is a table, or a file that could not be unpacked.
type part struct {
	statement.Part
	failure     error
	hasSiblings bool
}

// file is one that was read to its end.
type file struct {
	path string
	statement.Summary
}

// unpack finds the files' tables, and writes those in archives to a folder.
func (i *run) unpack(ctx context.Context, files []statement.Part, folder string) {
	for n, file := range files {
		i.show("opening "+filepath.Base(file.Name), int64(n), int64(len(files)))
		parts, err := statement.Unpack(ctx, file, folder, i.options)
		if err != nil {
			i.parts = append(i.parts, part{failure: err})
		}
		for _, table := range parts {
			i.parts = append(i.parts, part{Part: table, hasSiblings: len(parts) > 1})
		}
	}
}

// check reads every row of every file.
func (i *run) check(ctx context.Context) (files []file, err error) {
	outcome := &i.report.Outcome
	var problems []error
	gross, fees, discounts, net := billing.Sums{}, billing.Sums{}, billing.Sums{}, billing.Sums{}
	for _, part := range i.parts {
		summary := i.read(ctx, "checking", part, func(r row, err error) bool {
			if err != nil {
				problems = append(problems, err)
				return len(problems) < mostProblems
			}
			outcome.Rows++
			window := billing.WindowAt(r.Bill.MerchantID, r.Bill.TradeTime())
			i.windows[window] = true
			i.report.Reach.Extend(r.Bill.Provider, billing.Span{From: window.Start(), To: window.End()})
			gross.Add(r.Bill.Currency, r.Bill.Gross)
			fees.Add(r.Bill.Currency, r.Bill.Fee)
			discounts.Add(r.Bill.Currency, r.Bill.Discount)
			net.Add(r.Bill.Currency, r.Bill.Net())
			return true
		})
		if files = append(files, file{part.Name, summary}); len(problems) >= mostProblems || ctx.Err() != nil {
			break
		}
	}
	if err := cmp.Or(refusalOf(problems), ctx.Err()); err != nil {
		return nil, err
	}
	outcome.Remarks, outcome.Notes, outcome.IgnoredColumns, outcome.Totals = []string{}, []string{}, []string{}, []importing.Total{}
	for _, f := range files {
		outcome.IgnoredColumns = lo.Uniq(append(outcome.IgnoredColumns, f.IgnoredColumns...))
		for _, note := range f.Notes {
			outcome.Notes = append(outcome.Notes, f.path+": "+note)
		}
	}
	for _, c := range slices.Sorted(maps.Keys(gross)) {
		outcome.Totals = append(outcome.Totals, importing.Total{
			Currency: c, Gross: gross.In(c).Amount, Fee: fees.In(c).Amount, Discount: discounts.In(c).Amount, Net: net.In(c).Amount,
		})
	}
	return files, nil
}

// refusal holds what is wrong with the files.
type refusal []error

func (r refusal) Error() string   { return errors.Join(r...).Error() + "\nNothing was written" }
func (r refusal) Unwrap() []error { return r }

func refusalOf(problems []error) error {
	if len(problems) == 0 {
		return nil
	}
	return refusal(problems)
}

// row is a row and its file.
type row struct {
	statement.Row
	path string
}

func (r row) Fingerprint() billing.Fingerprint { return r.Bill.Fingerprint() }

// rows reads some files from their start, each time that it is ranged over.
func (i *run) rows(ctx context.Context, stage string, parts ...part) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		for _, part := range parts {
			more := true
			i.read(ctx, stage, part, func(r row, err error) bool {
				more = yield(r, err)
				return more
			})
			if !more || ctx.Err() != nil && !yield(row{}, ctx.Err()) {
				return
			}
		}
	}
}

// read passes a file's rows and errors to take, until that returns false. The summary is empty unless the whole file was read.
func (i *run) read(ctx context.Context, stage string, part part, take func(row, error) bool) statement.Summary {
	source, size, err := part.open()
	if err != nil {
		take(row{}, err)
		return statement.Summary{}
	}
	defer func() { _ = source.Close() }()
	path := part.Name
	stage += " " + filepath.Base(path)
	reader, err := statement.Open(counted{source, func(done int64) { i.show(stage, done, size) }}, part.Sheet, i.options)
	if err != nil {
		if part.Sheet != nil && part.hasSiblings {
			err = fmt.Errorf("%w. To read only some sheets, name each with --sheet", err)
		}
		take(row{}, fmt.Errorf("%s: %w", path, err))
		return statement.Summary{}
	}
	for found, err := range reader.Rows() {
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
		if found.Bill.ImportID = i.id; !take(row{found, path}, cmp.Or(ctx.Err(), err)) || ctx.Err() != nil {
			return statement.Summary{}
		}
	}
	return reader.Summary()
}

func (p part) open() (*os.File, int64, error) {
	if p.failure != nil {
		return nil, 0, p.failure
	}
	info, err := os.Stat(p.Path)
	if err != nil {
		return nil, 0, err
	}
	source, err := os.Open(p.Path)
	return source, info.Size(), err
}

// counted reports how far into a file each read has come.
type counted struct {
	io.ReaderAt
	report func(int64)
}

func (c counted) ReadAt(into []byte, offset int64) (int, error) {
	n, err := c.ReaderAt.ReadAt(into, offset)
	c.report(offset + int64(n))
	return n, err
}
