package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/importing"
	"github.com/refract/refract/internal/progress"
)

type importCommand struct {
	Statements importFilesCommand `cmd:"" default:"withargs" help:"Read statement files. The word \"statements\" can be left out: import bills|trades FILE…"`
	Site       importSiteCommand  `cmd:"" help:"Read another site's people, communities, relations and posts. Run it again to resume."`
}

type importFilesCommand struct {
	As       string     `arg:"" enum:"bills,trades" help:"bills for a merchant's bills, or trades for the upstream trades to reconcile them with."`
	Files    []string   `arg:"" name:"file" help:"The files: text, xlsx, or a zip or gzip of those."`
	Merchant merchantID `required:"" placeholder:"ID" help:"The merchant whose files these are."`

	Format    *string  `enum:"${formats}" placeholder:"F" help:"One of ${enum}. By default it is detected from the header."`
	Sheet     []string `sep:"none" placeholder:"NAME" help:"Read this sheet of a workbook, instead of all. Can be repeated."`
	Encoding  string   `placeholder:"E" help:"Such as gb18030 or windows-1252, if not the format's own."`
	Delimiter string   `placeholder:"C" help:"One character, or tab. By default it is detected from the header."`
	TimeZone  string   `placeholder:"Z" help:"The zone of the file's days, and of its times without an offset, if not the merchant's. Stripe's reports have none of their own."`
	DateOrder *string  `enum:"dmy,mdy,ymd" placeholder:"O" help:"How to read a date such as 01/02/26: dmy, mdy or ymd."`
	Decimal   string   `placeholder:"C" help:"The decimal separator: . or ,"`

	Column       []string `sep:"none" placeholder:"FIELD=HEADER" help:"Read a field of the export, such as fee, from the column with this header. Can be repeated."`
	IgnoreColumn []string `sep:"none" placeholder:"HEADER" help:"Leave out the column with this header. Can be repeated."`
	Signs        []string `placeholder:"RULE" help:"What unusual signs mean: any of by-kind, negative-fees, refunded-fees and as-written."`
	TotalRow     string   `placeholder:"ID" help:"The trade id of the rows that are totals, or none if every row is a trade."`
	Provider     string   `placeholder:"NAME" help:"Who moved the money, for the rows of a plain CSV that do not say."`

	Partial      bool       `help:"The files do not hold every trade of their days, so no bill counts as missing its trade."`
	CompleteFrom *date      `placeholder:"DATE" help:"The files hold every trade from this day on, even of days that have no row."`
	CompleteTo   *date      `placeholder:"DATE" help:"The last such day."`
	Correct      bool       `help:"Let rows replace recorded bills of the same revision, which an earlier import read wrongly."`
	DryRun       bool       `help:"Check and report, but write nothing."`
	Report       report     `embed:""`
	Stack        localStack `embed:""`
}

func (c *importFilesCommand) Validate() error {
	_, err := c.request().Options(int64(c.Merchant))
	return err
}

func (c *importFilesCommand) request() importing.Request {
	return importing.Request{
		Side: importing.Side(strings.ToUpper(c.As)), DryRun: c.DryRun, Correct: c.Correct, Partial: c.Partial, CompleteFrom: c.CompleteFrom.day(), CompleteTo: c.CompleteTo.day(),
		Format: lo.FromPtr(c.Format), Encoding: c.Encoding, Delimiter: c.Delimiter, TimeZone: c.TimeZone, DateOrder: lo.FromPtr(c.DateOrder), Decimal: c.Decimal,
		TotalRow: c.TotalRow, Provider: c.Provider, Sheets: c.Sheet, Columns: c.Column, IgnoreColumns: c.IgnoreColumn, Signs: c.Signs,
	}
}

func (c *importFilesCommand) Run(ctx context.Context) error {
	return c.Stack.with(func(stores *app.Stores) error {
		outcome, err := metered(func(report progress.Func) (importing.Outcome, error) {
			return stores.Writers().Importer.Run(ctx, int64(c.Merchant), c.request(), c.Files, report)
		})
		if err != nil {
			return err
		}
		if err := c.Report.print(outcome, func(w io.Writer) { c.describe(w, outcome) }); err != nil || outcome.Rejected == 0 {
			return err
		}
		advice := ". If an earlier import read the same rows wrongly, add --correct"
		if c.Correct {
			advice = ""
		}
		return fmt.Errorf("%s rejected%s", plural(outcome.Rejected, "row was", "rows were"), advice)
	})
}

func (c *importFilesCommand) describe(w io.Writer, outcome importing.Outcome) {
	for _, line := range slices.Concat(outcome.Notes, outcome.Remarks) {
		fmt.Fprintln(w, line)
	}
	written, refused := "written", fmt.Sprintf("%d rejected", outcome.Rejected)
	if c.DryRun {
		written = "would be written"
	}
	if c.As == "trades" {
		refused = plural(outcome.Duplicates, "duplicate", "duplicates")
	}
	fmt.Fprintf(w, "%s: %d %s, %d unchanged, %s.\n", plural(outcome.Rows, "row", "rows"), outcome.Written, written, outcome.Unchanged, refused)
	for _, complete := range outcome.Complete {
		fmt.Fprintf(w, "Taken as complete: %s. Provider: %s. Kinds: %s.\n", describeDays(complete.Days), cmp.Or(complete.Provider, "none named"),
			strings.Join(xslices.Map(complete.Kinds, func(kind billing.Kind) string { return string(kind) }), ", "))
	}
	if len(outcome.IgnoredColumns) > 0 {
		fmt.Fprintf(w, "Ignored columns: %s.\n", strings.Trim(fmt.Sprintf("%q", outcome.IgnoredColumns), "[]"))
	}
	for _, total := range outcome.Totals {
		fmt.Fprintf(w, "%s\tgross %s\tfee %s\tdiscount %s\tnet %s\n", total.Currency, total.Gross, total.Fee, total.Discount, total.Net)
	}
	if outcome.ID != "" && (outcome.Written > 0 || len(outcome.Complete) > 0) {
		fmt.Fprintf(w, "To take it back: refract undo-import %s\n", outcome.ID)
	}
}

func describeDays(days []string) string {
	switch {
	case len(days) == 0:
		return "part of a day"
	case len(days) > 3:
		return fmt.Sprintf("%d days from %s to %s", len(days), days[0], days[len(days)-1])
	}
	return strings.Join(days, ", ")
}

type undoImportCommand struct {
	ID    importID   `arg:"" help:"The id that the import printed, or that the API lists."`
	Stack localStack `embed:""`
}

func (c undoImportCommand) Run(ctx context.Context) error {
	return c.Stack.with(func(stores *app.Stores) error {
		return say(metered(func(report progress.Func) (string, error) {
			return "The import is undone.", stores.Writers().Importer.UndoNow(ctx, int64(c.ID), report)
		}))
	})
}
