package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/shard"
	"github.com/refract/refract/internal/upstream"
	"github.com/refract/refract/writers/ledger"
	"github.com/refract/refract/writers/reconcile/db"
)

// CheckNow checks each window that touches a span, of one merchant or with 0 of all. It finds them from
// the bills and trades themselves, so it needs no worker. Unread is why the endpoint could not be read, if so.
func (r Reconciler) CheckNow(
	ctx context.Context, merchant billing.MerchantID, span billing.Span, report progress.Func, found func(Outcome),
) (unread, err error) {
	span.From, span.To = span.From.Truncate(time.Hour), span.To.Add(time.Hour-time.Nanosecond).Truncate(time.Hour)
	merchants, err := db.New(r.Main).Merchants(ctx, merchant)
	if err == nil && merchant != 0 && len(merchants) == 0 {
		err = ledger.ErrNoMerchant
	}
	if err != nil {
		return nil, err
	}
	fetch, unread := r.fetchSpan(ctx, merchant, span, report)
	for i, merchant := range merchants {
		windows, err := r.windowsOf(ctx, merchant, span)
		if err != nil {
			return unread, err
		}
		for round := range slices.Chunk(windows, windowsInRound) {
			report("checking merchants", int64(i), int64(len(merchants)))
			outcomes, err := r.checkAll(ctx, round, fetch)
			if err != nil {
				return unread, err
			}
			for _, outcome := range outcomes {
				found(outcome)
			}
		}
	}
	return unread, nil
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
			return each.To(hours, func(hour time.Time) billing.Window { return billing.WindowAt(merchant, hour) }), err
		})
	return each.Distinct(found.Rows), err
}
