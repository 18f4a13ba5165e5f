// Package imports brings statement files in, as bills or as upstream trades. It reads every file to its
// end before it writes, so a file with a fault writes nothing. Writing is repeatable, so an import
// that was cut off is simply run again.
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
	"github.com/refract/refract/internal/billing/statement"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/imports/db"
)

// A report names at most so many rows that cannot be read, or that are rejected.
const (
	mostProblems   = 20
	mostRejections = 1000
)

const lookingForRepeats = "looking for repeats in"

// Import is some files for one merchant.
type Import struct {
	Paths []string
	// Options need no MerchantZone, which is looked up.
	Options statement.Options
	DryRun  bool
	Report  progress.Func

	parts []part
}

// part is a table, or a file that could not be unpacked.
type part struct {
	statement.Part
	failure error
}

// Outcome is what an import did, or in a dry run would do.
type Outcome struct {
	Rows      int `json:"rows"`
	Written   int `json:"written"`
	Unchanged int `json:"unchanged"`
	// Rejected counts bills, and Duplicates trades.
	Rejected   int `json:"rejected"`
	Duplicates int `json:"duplicates"`
	// Remarks describes the first few of those rows.
	Remarks []string `json:"remarks"`
	// Notes say how a file was read, where that may surprise.
	Notes          []string `json:"notes"`
	IgnoredColumns []string `json:"ignoredColumns"`
	// Complete is the coverage that an import of trades records. CompleteDays joins the days of all its entries.
	Complete     []Complete `json:"complete,omitempty"`
	CompleteDays []string   `json:"completeDays,omitempty"`
	// Totals add up the files' rows, whatever their status.
	Totals []Total `json:"totals"`
}

type Total struct {
	Currency billing.Currency `json:"currency"`
	Gross    billing.Decimal  `json:"gross"`
	Fee      billing.Decimal  `json:"fee"`
	Discount billing.Decimal  `json:"discount"`
	Net      billing.Decimal  `json:"net"`
}

// file is one that was read to its end.
type file struct {
	path string
	statement.Summary
}

// unpacked runs work with the files' tables in parts.
func (i *Import) unpacked(ctx context.Context, work func() (Outcome, error)) (Outcome, error) {
	folder, err := os.MkdirTemp("", "refract-import")
	if err != nil {
		return Outcome{}, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	i.parts = nil
	for n, path := range i.Paths {
		i.Report("opening "+filepath.Base(path), int64(n), int64(len(i.Paths)))
		parts, err := statement.Unpack(ctx, path, folder, i.Options)
		if err != nil {
			i.parts = append(i.parts, part{failure: err})
		}
		for _, table := range parts {
			i.parts = append(i.parts, part{Part: table})
		}
	}
	return work()
}

// check reads every row of every file.
func (i *Import) check(ctx context.Context, main *pg.DB) (outcome Outcome, files []file, err error) {
	zone, err := db.New(main).MerchantZone(ctx, i.Options.Merchant)
	if pg.NoRows(err) {
		return outcome, nil, fmt.Errorf("there is no %s", ident.Merchant.Format(i.Options.Merchant))
	} else if err != nil {
		return outcome, nil, err
	}
	if i.Options.MerchantZone, err = (billing.Merchant{TimeZone: zone}).Zone(); err != nil {
		return outcome, nil, err
	}
	var problems []error
	gross, fees, discounts, net := billing.Sums{}, billing.Sums{}, billing.Sums{}, billing.Sums{}
	for _, part := range i.parts {
		summary := i.read(ctx, "checking", part, func(r row, err error) bool {
			if err != nil {
				problems = append(problems, err)
				return len(problems) < mostProblems
			}
			outcome.Rows++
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
	if err := cmp.Or(errors.Join(problems...), ctx.Err()); err != nil {
		return outcome, nil, nothingWritten(err)
	}
	outcome.Remarks, outcome.Notes, outcome.IgnoredColumns, outcome.Totals = []string{}, []string{}, []string{}, []Total{}
	for _, f := range files {
		outcome.IgnoredColumns = lo.Uniq(append(outcome.IgnoredColumns, f.IgnoredColumns...))
		for _, note := range f.Notes {
			outcome.Notes = append(outcome.Notes, f.path+": "+note)
		}
	}
	for _, c := range slices.Sorted(maps.Keys(gross)) {
		outcome.Totals = append(outcome.Totals, Total{c, gross.In(c).Amount, fees.In(c).Amount, discounts.In(c).Amount, net.In(c).Amount})
	}
	return outcome, files, nil
}

func nothingWritten(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\nNothing was written", err)
}

// row is a row and its file.
type row struct {
	statement.Row
	path string
}

func (r row) Fingerprint() billing.Fingerprint { return r.Bill.Fingerprint() }

// rows reads some files from their start, each time that it is ranged over.
func (i *Import) rows(ctx context.Context, stage string, parts ...part) iter.Seq2[row, error] {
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
func (i *Import) read(ctx context.Context, stage string, part part, take func(row, error) bool) statement.Summary {
	source, size, err := part.open()
	if err != nil {
		take(row{}, err)
		return statement.Summary{}
	}
	defer func() { _ = source.Close() }()
	path := part.Name
	stage += " " + filepath.Base(path)
	reader, err := statement.Open(counted{source, func(done int64) { i.Report(stage, done, size) }}, part.Sheet, i.Options)
	if err != nil {
		if part.Sheet != nil && len(i.parts) > len(i.Paths) {
			err = fmt.Errorf("%w. To read only some sheets, name each with --sheet", err)
		}
		take(row{}, fmt.Errorf("%s: %w", path, err))
		return statement.Summary{}
	}
	for found, err := range reader.Rows() {
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
		if !take(row{found, path}, cmp.Or(ctx.Err(), err)) || ctx.Err() != nil {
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
