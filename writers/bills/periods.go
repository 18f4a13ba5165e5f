package bills

import (
	"context"
	"encoding/json"
	"time"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/bills/db"
	"github.com/refract/refract/writers/txn"
)

// checksPatience is how long a close waits for the comparisons that are under way.
const checksPatience = 6 * time.Second

// ClosePeriod stores the verdict on some days that are over. Closing the same days again changes nothing.
func (w Merchants) ClosePeriod(
	ctx context.Context, merchant billing.MerchantID, days billing.Days, judge func(*time.Location) (billing.Verdict, error),
) error {
	if err := days.Check(); err != nil {
		return err
	}
	isClosed := false
	unlessClosed := func(work func(*txn.Tx) error) error {
		return txn.AsViewer(ctx, w.DB, func(tx *txn.Tx) (err error) {
			if isClosed, err = lockPeriod(ctx, tx, merchant, days); err != nil || isClosed {
				return err
			}
			return work(tx)
		})
	}
	if err := unlessClosed(func(*txn.Tx) error { return nil }); err != nil || isClosed {
		return err
	}
	zones, err := Zones(ctx, w.DB, []billing.MerchantID{merchant})
	if err != nil {
		return err
	}
	if days.Span(zones[merchant]).To.After(time.Now()) {
		return fault.BadInput("to", "that day is not over yet")
	}
	verdict, asOf, err := finalVerdict(ctx, func() (billing.Verdict, error) { return judge(zones[merchant]) })
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(verdict)
	if err != nil {
		return err
	}
	return unlessClosed(func(tx *txn.Tx) error {
		return db.New(tx).ClosePeriod(ctx, db.ClosePeriodParams{
			MerchantID: merchant, FirstDay: days.From.Time, LastDay: days.To.Time, ClosedAt: asOf, ClosedBy: &tx.Viewer, Verdict: encoded,
		})
	})
}

// lockPeriod checks that the viewer may close some days, and reports whether those very days are closed already.
func lockPeriod(ctx context.Context, tx *txn.Tx, merchant billing.MerchantID, days billing.Days) (isClosed bool, err error) {
	if err := RequireBookkeeper(ctx, tx, merchant, "merchantId", "merchant"); err != nil {
		return false, err
	}
	if err := db.New(tx).LockPeriods(ctx, merchant); err != nil {
		return false, err
	}
	switch other, err := db.New(tx).OverlappingPeriod(ctx, merchant, days.To.Time, days.From.Time); {
	case pg.NoRows(err):
		return false, nil
	case err != nil || other.FirstDay.Equal(days.From.Time) && other.LastDay.Equal(days.To.Time):
		return true, err
	default:
		return false, fault.Conflict("from", "the days from %s to %s are closed already", other.FirstDay.UTC().Format(time.DateOnly), other.LastDay.UTC().Format(time.DateOnly))
	}
}

// finalVerdict refuses one that the next seconds would change, or that leaves something open.
func finalVerdict(ctx context.Context, judge func() (billing.Verdict, error)) (verdict billing.Verdict, asOf time.Time, err error) {
	for began := time.Now(); ; {
		asOf = time.Now()
		switch verdict, err = judge(); {
		case err != nil:
			return verdict, asOf, err
		case !verdict.IsChecking && verdict.OpenDiscrepancyCount > 0:
			return verdict, asOf, fault.Conflict("", "open discrepancies in these days: %d. Mend or resolve them first", verdict.OpenDiscrepancyCount)
		case !verdict.IsChecking:
			return verdict, asOf, nil
		case time.Since(began) > checksPatience || !loop.Pause(ctx, 250*time.Millisecond):
			return verdict, asOf, fault.Conflict("", "these days are still being compared: close them once isChecking is false")
		}
	}
}
