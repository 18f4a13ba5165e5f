// Package imports brings statement files in, as bills or as upstream trades. It reads every file to its
// end before it writes, so a file with a fault writes nothing. Writing is repeatable, so an import
// that was cut off is simply run again. It may import other writers and internal, less docstore.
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
	"time"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/statement"
	"github.com/refract/refract/writers/imports/db"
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
}

// Outcome is what an import did, or in a dry run would do.
type Outcome struct {
	Rows      int `json:"rows"`
	Written   int `json:"written"`
	Unchanged int `json:"unchanged"`
	// Rejected counts bills, and Duplicates trades.
	Rejected   int `json:"rejected"`
	Duplicates int `json:"duplicates"`
	// Remarks name the first of those.
	Remarks []string `json:"remarks"`
	// CompleteDays are those that an import of trades vouches for, each with its zone.
	CompleteDays []string `json:"completeDays,omitempty"`
	// Totals add up the files' rows, whatever their status.
	Totals []Total `json:"totals"`
}

type Total struct {
	Currency billing.Currency `json:"currency"`
	Gross    billing.Decimal  `json:"gross"`
	Fee      billing.Decimal  `json:"fee"`
}

// check reads every row, and returns the whole days that the rows touch.
func (i *Import) check(ctx context.Context, main *pg.DB) (outcome Outcome, days []day, err error) {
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
	gross, fees, touched := billing.Sums{}, billing.Sums{}, map[day]bool{}
	for row, err := range i.rows(ctx, "checking", i.Paths...) {
		if err != nil {
			if problems = append(problems, err); len(problems) == mostProblems {
				break
			}
			continue
		}
		outcome.Rows++
		gross.Add(row.Bill.Currency, row.Bill.Gross)
		fees.Add(row.Bill.Currency, row.Bill.Fee)
		touched[day{billing.DateOf(row.Bill.TradeTime(), row.zone), row.zone}] = true
	}
	if len(problems) > 0 {
		return outcome, nil, fmt.Errorf("%w\nNothing was written", errors.Join(problems...))
	}
	outcome.Remarks, outcome.Totals = []string{}, []Total{}
	for _, currency := range slices.Sorted(maps.Keys(gross)) {
		outcome.Totals = append(outcome.Totals, Total{currency, gross.In(currency).Amount, fees.In(currency).Amount})
	}
	return outcome, slices.Collect(maps.Keys(touched)), nil
}

type day struct {
	billing.Date
	zone *time.Location
}

// row is a row and its file.
type row struct {
	statement.Row
	path string
	zone *time.Location
}

func (r row) Fingerprint() billing.Fingerprint { return r.Bill.Fingerprint() }

// rows reads some files from their start, each time that it is ranged over.
func (i *Import) rows(ctx context.Context, stage string, paths ...string) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		for _, path := range paths {
			more := true
			err := i.read(path, stage, func(r row, err error) bool {
				if err != nil {
					err = fmt.Errorf("%s: %w", path, err)
				}
				more = yield(r, cmp.Or(ctx.Err(), err)) && ctx.Err() == nil
				return more
			})
			if !more || err != nil && !yield(row{}, err) {
				return
			}
		}
	}
}

func (i *Import) read(path, stage string, take func(row, error) bool) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s: it must be a regular file, since it is read more than once", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	stage += " " + filepath.Base(path)
	reader, err := statement.Open(&counted{Reader: file, report: func(done int64) { i.Report(stage, done, info.Size()) }}, i.Options)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for found, err := range reader.Rows() {
		if !take(row{found, path, reader.Zone()}, err) {
			break
		}
	}
	return nil
}

type counted struct {
	io.Reader
	done   int64
	report func(int64)
}

func (c *counted) Read(into []byte) (int, error) {
	n, err := c.Reader.Read(into)
	c.done += int64(n)
	c.report(c.done)
	return n, err
}
