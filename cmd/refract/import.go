package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/optional"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/statement"
	"github.com/refract/refract/writers/imports"
)

type importCommand struct {
	As       string     `arg:"" enum:"bills,trades" help:"What the rows are: bills, or the upstream trades to reconcile them with."`
	Files    []string   `arg:"" name:"file" help:"The files."`
	Merchant merchantID `required:"" placeholder:"ID" help:"Whose they are."`

	Format    *statement.Format `enum:"csv,wechat,alipay,stripe" placeholder:"F" help:"One of ${enum}. By default the header tells."`
	Encoding  string            `placeholder:"E" help:"Such as gb18030 or windows-1252, if not the format's own."`
	Delimiter delimiter         `placeholder:"C" help:"One character, or tab. By default the header tells."`
	TimeZone  zone              `placeholder:"Z" help:"The zone of times without an offset, if not the format's or the merchant's."`
	DateOrder *string           `enum:"dmy,mdy,ymd" placeholder:"O" help:"How to read a date such as 01/02/26: dmy, mdy or ymd."`
	Decimal   *string           `placeholder:"C" help:"The decimal separator: . or ,"`

	Partial bool       `help:"The files do not hold every trade of their days, so no bill counts as missing its trade."`
	DryRun  bool       `help:"Check and report, but write nothing."`
	Report  report     `embed:""`
	Stack   localStack `embed:""`
}

func (c importCommand) Validate() error {
	if c.Decimal != nil && *c.Decimal != "." && *c.Decimal != "," {
		return errors.New("--decimal must be . or ,")
	}
	return nil
}

func (c importCommand) Run(ctx context.Context) error {
	return c.Stack.with(func(stores *app.Stores) error {
		outcome, err := metered(func(report progress.Func) (imports.Outcome, error) {
			files := &imports.Import{Paths: c.Files, DryRun: c.DryRun, Report: report, Options: statement.Options{
				Merchant: int64(c.Merchant), Format: optional.Or(c.Format, ""), Encoding: c.Encoding, Delimiter: rune(c.Delimiter),
				Zone: c.TimeZone.Location, DateOrder: optional.Or(c.DateOrder, ""), Decimal: rune(optional.Or(c.Decimal, "\x00")[0]),
			}}
			if c.As == "bills" {
				return files.Bills(ctx, stores.Writers().Bills)
			}
			return files.Trades(ctx, stores.Writers().Reconciler, c.Partial)
		})
		if err != nil {
			return err
		}
		if err := c.Report.print(outcome, func(w io.Writer) { c.describe(w, outcome) }); err != nil || outcome.Rejected == 0 {
			return err
		}
		return fmt.Errorf("%s rejected", plural(outcome.Rejected, "row was", "rows were"))
	})
}

func (c importCommand) describe(w io.Writer, outcome imports.Outcome) {
	for _, remark := range outcome.Remarks {
		fmt.Fprintln(w, remark)
	}
	written, refused := "written", fmt.Sprintf("%d rejected", outcome.Rejected)
	if c.DryRun {
		written = "would be written"
	}
	if c.As == "trades" {
		refused = plural(outcome.Duplicates, "duplicate", "duplicates")
	}
	fmt.Fprintf(w, "%s: %d %s, %d unchanged, %s.\n", plural(outcome.Rows, "row", "rows"), outcome.Written, written, outcome.Unchanged, refused)
	if days := outcome.CompleteDays; len(days) > 3 {
		fmt.Fprintf(w, "Taken as complete: %d days from %s to %s.\n", len(days), days[0], days[len(days)-1])
	} else if len(days) > 0 {
		fmt.Fprintf(w, "Taken as complete: %s.\n", strings.Join(days, ", "))
	}
	for _, total := range outcome.Totals {
		fmt.Fprintf(w, "%s\tgross %s\tfee %s\n", total.Currency, total.Gross, total.Fee)
	}
}
