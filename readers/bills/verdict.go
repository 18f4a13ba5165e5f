package bills

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/readers/bills/db"
)

// Judge gives verdicts on a merchant's days, for callers that have checked their right to them.
type Judge struct {
	Main   *pg.DB
	Shards *shard.Router
}

// Verdict fails if any shard that it needs is down.
func (j Judge) Verdict(ctx context.Context, merchant billing.MerchantID, zone *time.Location, days billing.Days) (v billing.Verdict, err error) {
	dates, bounds, err := billing.Periods(days.From, days.To, billing.Day, zone)
	if err != nil {
		return v, err
	}
	// In this order, whatever changes between two reads shows as still to be checked, or is counted.
	home, span, starts, ends := shard.Home(merchant), days.Span(zone), bounds[:len(dates)], bounds[1:]
	if v.IsChecking, err = db.New(j.Main).IsImporting(ctx, merchant); err != nil {
		return v, err
	}
	fetched, err := db.New(j.Main).FetchedDays(ctx, starts, ends)
	if err != nil {
		return v, err
	}
	coverage, err := shard.From(ctx, j.Shards, home, func(conn pg.Conn) ([]db.CoverageByDayRow, error) {
		return db.New(conn).CoverageByDay(ctx, db.CoverageByDayParams{Shard: home, MerchantID: merchant, Starts: starts, Ends: ends, Start: span.From, Finish: span.To})
	})
	if err != nil {
		return v, err
	}
	windows, err := shard.From(ctx, j.Shards, home, func(conn pg.Conn) ([]db.WindowsByDayRow, error) {
		return db.New(conn).WindowsByDay(ctx, db.WindowsByDayParams{Shard: home, MerchantID: merchant, Starts: starts, Ends: ends})
	})
	if err != nil {
		return v, err
	}
	counts, err := countDiscrepancies(ctx, j.Shards, billing.DiscrepancyQuery{MerchantID: merchant, Span: span})
	if err != nil {
		return v, err
	}
	sums, err := summarize(ctx, j.Shards, merchant, bounds)
	if err != nil {
		return v, err
	}

	totals, byDay := billing.Tally[billing.Category]{}, lo.KeyBy(windows, func(row db.WindowsByDayRow) int { return row.Day })
	if len(fetched) > 0 {
		coverage = append(coverage, db.CoverageByDayRow{Provider: billing.AllProviders, Days: fetched})
	}
	v.IsChecking = v.IsChecking || slices.ContainsFunc(windows, func(day db.WindowsByDayRow) bool { return day.IsChecking })
	for _, row := range sums.Rows {
		totals.Add(billing.Category{Provider: row.Provider, Currency: billing.Currency(row.Currency), Kind: billing.Kind(row.Kind)}, totalsOf(row), 1)
		// Until its event has come through Kafka, a changed bill has made no window due.
		v.IsChecking = v.IsChecking || row.ChangedAt.Unix() > 0 && row.ChangedAt.After(byDay[row.Period].BillsChangedAt)
	}
	v.Totals, v.OpenDiscrepancyCount, v.ResolvedDiscrepancyCount = billing.InOrder(totals), counts[billing.Open], counts[billing.Resolved]
	v.MissingStatements = missingStatements(lo.Filter(dates, func(_ billing.Date, n int) bool { return ends[n].Before(time.Now()) }), sums.Rows, coverage)
	// An hour that straddles midnight may lack only the other day's statement.
	isUnmatched := func(day db.WindowsByDayRow) bool {
		return !day.IsMatched || !day.IsMatchedWithEdges && (ends[day.Day-1].After(time.Now()) ||
			slices.ContainsFunc(v.MissingStatements, func(m billing.MissingStatements) bool { return slices.Contains(m.Days, dates[day.Day-1]) }))
	}
	switch {
	case v.OpenDiscrepancyCount+v.ResolvedDiscrepancyCount > 0:
		v.Status = billing.Mismatched
	case v.IsChecking, len(coverage) == 0 && len(v.Totals) == 0, slices.ContainsFunc(windows, isUnmatched):
		v.Status = billing.Incomplete
	default:
		v.Status = billing.Matched
	}
	return v, nil
}

// missingStatements looks at each provider that has a bill or a statement in the period. A day needs
// a statement for each kind of bill that it has, and a day without bills needs any.
func missingStatements(dates []billing.Date, sums []db.SummarizeRow, coverage []db.CoverageByDayRow) (missing []billing.MissingStatements) {
	needed := map[string]map[int][]string{}
	for _, row := range coverage {
		if row.Provider != billing.AllProviders && row.Provider != "" {
			needed[row.Provider] = map[int][]string{}
		}
	}
	for _, row := range lo.Filter(sums, func(row db.SummarizeRow, _ int) bool { return row.Count != 0 }) {
		needed[row.Provider] = lo.CoalesceMapOrEmpty(needed[row.Provider])
		needed[row.Provider][row.Period] = append(needed[row.Provider][row.Period], row.Kind)
	}
	if len(needed) == 0 {
		needed[""] = nil
	}
	for _, provider := range slices.Sorted(maps.Keys(needed)) {
		sources := lo.Filter(coverage, func(c db.CoverageByDayRow, _ int) bool {
			return provider == "" || c.Provider == provider || c.Provider == billing.AllProviders
		})
		days := lo.Filter(dates, func(_ billing.Date, n int) bool {
			kinds := lo.FilterMap(sources, func(c db.CoverageByDayRow, _ int) (string, bool) { return c.Kind, slices.Contains(c.Days, n+1) })
			return len(kinds) == 0 || !slices.Contains(kinds, "") && !lo.Every(kinds, needed[provider][n+1])
		})
		if len(days) > 0 {
			missing = append(missing, billing.MissingStatements{Provider: provider, Days: days})
		}
	}
	return missing
}
