package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/writers/reconcile"
)

const longestSpan = 366 * 24 * time.Hour

type reconcileCommand struct {
	From     instant    `required:"" placeholder:"T" help:"The start: a time with its offset, or a UTC date."`
	To       instant    `required:"" placeholder:"T" help:"The end, which is not included."`
	Merchant merchantID `placeholder:"ID" help:"One merchant, if not all."`
	Report   report     `embed:""`
	Stack    localStack `embed:""`
}

func (c reconcileCommand) Validate() error {
	if span := c.To.Sub(c.From.Time); !c.From.IsZero() && !c.To.IsZero() && (span <= 0 || span > longestSpan) {
		return errors.New("--to must be after --from, by at most 366 days")
	}
	return nil
}

type checkedWindow struct {
	ID         string               `json:"id"`
	Merchant   string               `json:"merchant"`
	Start      time.Time            `json:"windowStart"`
	Status     billing.WindowStatus `json:"status"`
	BillCount  int                  `json:"billCount"`
	TradeCount int                  `json:"tradeCount"`
	Open       int                  `json:"openDiscrepancyCount"`
}

func (c reconcileCommand) Run(ctx context.Context) error {
	return c.Stack.with(func(stores *app.Stores) error {
		windows, open := []checkedWindow{}, 0
		var unreadWindow error
		unreadEndpoint, err := metered(func(report progress.Func) (error, error) {
			return stores.Writers().Reconciler.CheckNow(ctx, int64(c.Merchant), billing.Span{From: c.From.Time, To: c.To.Time}, report, func(o reconcile.Outcome) {
				w := o.Window
				windows = append(windows, checkedWindow{w.GlobalID(), ident.Merchant.Format(w.MerchantID()), w.Start(), o.Status, o.BillCount, o.TradeCount, o.Open})
				open, unreadWindow = open+o.Open, cmp.Or(unreadWindow, o.Unread)
			})
		})
		if err != nil {
			return err
		}
		err = c.Report.print(windows, func(w io.Writer) { describeWindows(w, windows) })
		if open > 0 {
			err = errors.Join(err, fmt.Errorf("%s open", plural(open, "discrepancy is", "discrepancies are")))
		}
		return errors.Join(err, cmp.Or(unreadEndpoint, unreadWindow))
	})
}

func describeWindows(w io.Writer, windows []checkedWindow) {
	if len(windows) > 0 {
		fmt.Fprintln(w, "MERCHANT\tWINDOW\tSTATUS\tBILLS\tTRADES\tOPEN")
	}
	count := map[billing.WindowStatus]int{}
	for _, window := range windows {
		count[window.Status]++
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%d\t%d\n", window.Merchant, window.Start.Format(time.RFC3339), window.Status, window.BillCount, window.TradeCount, window.Open)
	}
	fmt.Fprintf(w, "%s: %d matched, %d mismatched, %d incomplete.\n",
		plural(len(windows), "window", "windows"), count[billing.Matched], count[billing.Mismatched], count[billing.Incomplete])
}
