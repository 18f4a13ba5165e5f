package reconcile

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/billing/upstream"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/reconcile/db"
	billwriter "github.com/refract/refract/writers/bills"
)

// Request chooses the windows to check now.
type Request struct {
	// Merchant is 0 for all.
	Merchant billing.MerchantID
	// Span returns the time to check, for a merchant of a zone.
	Span func(*time.Location) billing.Span
	// Ingested waits for what the ingest topics hold now.
	Ingested func(context.Context) error
	Report   progress.Func
}

// Verdict is what a Request found.
type Verdict struct {
	Outcomes []Outcome
	// Unread is why the endpoint or a merchant's messages could not be read, if so.
	Unread error
	// These total, over all merchants, the hours that a statement, a marker or the endpoint covers, and the hours that none does.
	CoveredHours, UncoveredHours float64
}

// CheckNow checks each window that touches a span. It finds them from the bills and trades themselves, so it needs no worker.
func (r Reconciler) CheckNow(ctx context.Context, request Request) (verdict Verdict, err error) {
	spans, whole, err := r.spansOf(ctx, request)
	if err != nil {
		return verdict, err
	}
	var in round
	in.fetch, verdict.Unread = r.fetchSpan(ctx, request.Merchant, wholeHours(whole), request.Report)
	in.ingestedAt = time.Now()
	if err := request.Ingested(ctx); err != nil {
		return verdict, err
	}
	for i, merchant := range slices.Sorted(maps.Keys(spans)) {
		span := spans[merchant]
		covered, err := r.covered(ctx, merchant, span)
		if err != nil {
			return verdict, err
		}
		verdict.CoveredHours += covered.Hours()
		verdict.UncoveredHours += (span.To.Sub(span.From) - covered).Hours()
		verdict.Unread = cmp.Or(verdict.Unread, r.requireNothingHeld(ctx, merchant))
		windows, err := r.windowsOf(ctx, merchant, wholeHours(span))
		if err != nil {
			return verdict, err
		}
		for some := range slices.Chunk(windows, windowsInRound) {
			request.Report("checking merchants", int64(i), int64(len(spans)))
			outcomes, err := r.checkAll(ctx, some, in)
			if err != nil {
				return verdict, err
			}
			verdict.Outcomes = append(verdict.Outcomes, outcomes...)
		}
	}
	return verdict, nil
}

// spansOf returns the time to check for each merchant, and the span that holds them all.
func (r Reconciler) spansOf(ctx context.Context, request Request) (spans map[billing.MerchantID]billing.Span, whole billing.Span, err error) {
	merchants, err := db.New(r.Main).Merchants(ctx, request.Merchant)
	if err == nil && request.Merchant != 0 && len(merchants) == 0 {
		err = billwriter.ErrNoMerchant
	}
	if err != nil {
		return nil, whole, err
	}
	spans = map[billing.MerchantID]billing.Span{}
	for i, merchant := range merchants {
		zone, err := billing.Merchant{TimeZone: merchant.TimeZone}.Zone()
		if err != nil {
			return nil, whole, err
		}
		span := request.Span(zone)
		if spans[merchant.ID], whole.To = span, latest(whole.To, span.To); i == 0 || span.From.Before(whole.From) {
			whole.From = span.From
		}
	}
	return spans, whole, nil
}

func wholeHours(span billing.Span) billing.Span {
	return billing.Span{From: span.From.Truncate(time.Hour), To: span.To.Add(time.Hour - time.Nanosecond).Truncate(time.Hour)}
}

// covered returns how much of a span a statement, a marker or the endpoint covers.
func (r Reconciler) covered(ctx context.Context, merchant billing.MerchantID, span billing.Span) (time.Duration, error) {
	if r.Endpoint != nil {
		return max(0, min(span.To.Sub(span.From), time.Since(span.From))), nil
	}
	seconds, err := shard.From(ctx, r.Shards, shard.Home(merchant), func(conn pg.Conn) ([]float64, error) {
		seconds, err := db.New(conn).CoveredSeconds(ctx, db.CoveredSecondsParams{Shard: shard.Home(merchant), MerchantID: merchant, Start: span.From, Finish: span.To})
		return []float64{seconds}, err
	})
	if err != nil {
		return 0, err
	}
	return time.Duration(seconds[0] * float64(time.Second)), nil
}

// fetchSpan reads the endpoint hour by hour, up to now or to its first outage.
func (r Reconciler) fetchSpan(ctx context.Context, merchant billing.MerchantID, span billing.Span, report progress.Func) (_ fetcher, unread error) {
	fetched := map[int64]time.Time{}
	for hour := span.From; r.Endpoint != nil && hour.Before(span.To) && hour.Before(time.Now()) && !errors.Is(unread, upstream.ErrDown); hour = hour.Add(time.Hour) {
		report("fetching hours", int64(hour.Sub(span.From).Hours()), int64(span.To.Sub(span.From).Hours()))
		if began, err := r.fetch(ctx, merchant, hour); err != nil {
			unread = err
		} else {
			fetched[hour.Unix()] = began
		}
	}
	return func(_ context.Context, window billing.Window, _ time.Time) (time.Time, error) {
		if began, whole := fetched[window.Start().Unix()]; whole {
			return began, nil
		}
		return time.Time{}, cmp.Or(unread, errors.New("the hour has not begun"))
	}, unread
}

func (r Reconciler) windowsOf(ctx context.Context, merchant billing.MerchantID, span billing.Span) ([]billing.Window, error) {
	found, err := shard.Across(ctx, r.Shards, func(routes *shard.Routes) []int { return append(routes.Of(merchant).All(), shard.Home(merchant)) },
		func(conn pg.Conn, shards []int) ([]billing.Window, error) {
			hours, err := db.New(conn).HoursWithData(ctx, db.HoursWithDataParams{Shards: shards, MerchantID: merchant, Start: span.From, Finish: span.To})
			return xslices.Map(hours, func(hour time.Time) billing.Window { return billing.WindowAt(merchant, hour) }), err
		})
	return slices.Compact(slices.Sorted(slices.Values(found.Rows))), err
}
