package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/jobs/reconcile"
	"github.com/refract/refract/readers/bills"
	billwriter "github.com/refract/refract/writers/bills"
)

// mostListed is how many of a merchant's open discrepancies are named.
const mostListed = 50

// describeMerchant gives the verdict on one merchant's windows.
func (c reconcileCommand) describeMerchant(ctx context.Context, w io.Writer, stores *app.Stores, outcomes []reconcile.Outcome) error {
	merchant, status := outcomes[0].Window.MerchantID(), billing.Matched
	for _, worse := range []billing.WindowStatus{billing.Incomplete, billing.Mismatched} {
		if slices.ContainsFunc(outcomes, func(o reconcile.Outcome) bool { return o.Status == worse }) {
			status = worse
		}
	}
	open := lo.SumBy(outcomes, func(o reconcile.Outcome) int { return o.Open })
	fmt.Fprintf(w, "%s: %s. %s, %s, %s.\n", ident.Merchant.Format(merchant), status,
		plural(lo.SumBy(outcomes, func(o reconcile.Outcome) int { return o.BillCount }), "bill", "bills"),
		plural(lo.SumBy(outcomes, func(o reconcile.Outcome) int { return o.TradeCount }), "trade", "trades"), plural(open, "open discrepancy", "open discrepancies"))
	zones, err := billwriter.Zones(ctx, stores.Main, []int64{merchant})
	if err != nil {
		return err
	}
	if c.From.isDate && c.To.isDate {
		verdict, err := stores.Judge().Verdict(ctx, merchant, zones[merchant], billing.Days{From: billing.Date{Time: c.From.Time}, To: billing.Date{Time: c.To.AddDate(0, 0, -1)}})
		if err != nil {
			return err
		}
		describeVerdict(w, verdict)
	}
	span := billing.Span{From: outcomes[0].Window.Start(), To: outcomes[len(outcomes)-1].Window.End()}
	listed, err := bills.Latest(ctx, stores.Shards, billing.DiscrepancyQuery{MerchantID: merchant, Span: span, Status: billing.Open}, mostListed)
	slices.SortStableFunc(listed, func(a, b *bills.Discrepancy) int { return a.TradeTime.Compare(b.TradeTime) })
	if len(listed) > 0 {
		fmt.Fprintln(w, "\nTRADE\tDISCREPANCY\tPROVIDER\tTIME")
	}
	for _, d := range listed {
		fmt.Fprintf(w, "%q\t%s\t%s\t%s\n", d.TradeID, d.Kind, lo.FromPtrOr(d.Provider, "-"), d.TradeTime.In(zones[merchant]).Format(time.RFC3339))
	}
	if open > len(listed) {
		fmt.Fprintf(w, "and %d more, which createDiscrepancyExport lists.\n", open-len(listed))
	}
	fmt.Fprintln(w)
	return err
}

func describeVerdict(w io.Writer, verdict billing.Verdict) {
	if len(verdict.Totals) > 0 {
		fmt.Fprintln(w, "\nPROVIDER\tCURRENCY\tKIND\tBILLS\tGROSS\tDISCOUNT\tFEE\tNET")
	}
	for _, t := range verdict.Totals {
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%s\t%s\t%s\t%s\n", cmp.Or(t.Provider, "-"), t.Currency, t.Kind, t.Count(), t.Gross().Amount, t.Discount().Amount, t.Fee().Amount, t.Net().Amount)
	}
	for _, missing := range verdict.MissingStatements {
		days := xslices.Map(missing.Days, func(day billing.Date) string { return day.Format(time.DateOnly) })
		fmt.Fprintf(w, "No statement%s covers %s.\n", lo.Ternary(missing.Provider == "", "", " of "+missing.Provider), describeDays(days))
	}
}
