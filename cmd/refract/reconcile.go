package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/jobs/reconcile"
)

const longestSpan = 366 * 24 * time.Hour

type reconcileCommand struct {
	From     instant       `required:"" placeholder:"T" help:"The start: a time with its offset, or a date in the merchant's zone."`
	To       instant       `required:"" placeholder:"T" help:"The end, which is not included."`
	Merchant merchantID    `placeholder:"ID" help:"One merchant, if not all."`
	Wait     time.Duration `default:"1m" placeholder:"D" help:"How long to wait for the bills and trades that are still on their topics."`
	Report   report        `embed:""`
	Stack    localStack    `embed:""`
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
	Uncovered  []string             `json:"uncovered,omitempty"`
}

func (c reconcileCommand) Run(ctx context.Context) error {
	return c.Stack.with(func(stores *app.Stores) error {
		verdict, err := metered(func(report progress.Func) (reconcile.Verdict, error) {
			return stores.Writers().Reconciler.CheckNow(ctx, reconcile.Request{
				Merchant: int64(c.Merchant), Report: report,
				Span: func(zone *time.Location) billing.Span {
					return billing.Span{From: c.From.within(zone), To: c.To.within(zone)}
				},
				Ingested: func(ctx context.Context) error {
					if err := stores.AwaitIngest(ctx, c.Wait); err != nil {
						return fmt.Errorf("nothing was checked, since bills or trades may still be on their topics: %w. See why with: refract status", err)
					}
					return nil
				},
			})
		})
		if err != nil {
			return err
		}
		windows := append([]checkedWindow{}, xslices.Map(verdict.Outcomes, func(o reconcile.Outcome) checkedWindow {
			w := o.Window
			return checkedWindow{w.GlobalID(), ident.Merchant.Format(w.MerchantID()), w.Start(), o.Status, o.BillCount, o.TradeCount, o.Open, o.Uncovered}
		})...)
		var accounts bytes.Buffer
		for _, outcomes := range lo.PartitionBy(verdict.Outcomes, func(o reconcile.Outcome) int64 { return o.Window.MerchantID() }) {
			if err == nil && !c.Report.JSON {
				err = c.describeMerchant(ctx, &accounts, stores, outcomes)
			}
		}
		return errors.Join(err, objections(verdict), c.Report.print(windows, func(w io.Writer) {
			_, _ = accounts.WriteTo(w)
			describeWindows(w, windows, verdict.UncoveredHours)
		}))
	})
}

// objections is nil only if something was compared, and all of it agrees.
func objections(verdict reconcile.Verdict) error {
	open, resolved, incomplete, unread := 0, 0, 0, verdict.Unread
	var uncovered []string
	for _, o := range verdict.Outcomes {
		open, unread, uncovered = open+o.Open, cmp.Or(unread, o.Unread), append(uncovered, o.Uncovered...)
		if o.Status == billing.Incomplete {
			incomplete++
		} else if o.Status == billing.Mismatched && o.Open == 0 {
			resolved++
		}
	}
	var found []error
	object := func(applies bool, format string, args ...any) {
		if applies {
			found = append(found, fmt.Errorf(format, args...))
		}
	}
	object(open > 0, "%s open", plural(open, "discrepancy is", "discrepancies are"))
	object(resolved > 0, "%s only in what has been resolved", plural(resolved, "window differs", "windows differ"))
	object(incomplete > 0, "%s incomplete", plural(incomplete, "window is", "windows are"))
	object(verdict.CoveredHours == 0, "no statement or marker covers any of that time: import one with refract import trades")
	object(verdict.CoveredHours > 0 && unread == nil && len(uncovered) > 0, "no statement or marker covers bills of: %s", strings.Join(slices.Compact(slices.Sorted(slices.Values(uncovered))), "; "))
	return errors.Join(append(found, unread)...)
}

func describeWindows(w io.Writer, windows []checkedWindow, uncoveredHours float64) {
	count := lo.CountValuesBy(windows, func(window checkedWindow) billing.WindowStatus { return window.Status })
	fmt.Fprintf(w, "%s: %d matched, %d mismatched, %d incomplete.\n",
		plural(len(windows), "window", "windows"), count[billing.Matched], count[billing.Mismatched], count[billing.Incomplete])
	if uncoveredHours > 0 {
		fmt.Fprintf(w, "No source covers %s of that time, where a trade without a bill would go unseen.\n", plural(int(math.Ceil(uncoveredHours)), "hour", "hours"))
	}
}
