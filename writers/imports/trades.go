package imports

import (
	"context"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/writers/reconcile"
)

// Trades stores the rows as upstream trades, each file as one delivery. Unless the files are
// partial, it then records that the days which they touch are complete.
func (i *Import) Trades(ctx context.Context, reconciler reconcile.Reconciler, partial bool) (Outcome, error) {
	outcome, days, err := i.check(ctx, reconciler.Main)
	if err != nil {
		return outcome, err
	}
	deliver, stage := reconciler.Deliver, "writing"
	if i.DryRun {
		deliver, stage = reconciler.Preview, "comparing"
	}
	for _, path := range i.Paths {
		stages := []string{"looking for repeats in", stage}
		done, err := deliver(ctx, func(yield func(billing.Trade, error) bool) {
			for r, err := range i.rows(ctx, stages[0], path) {
				if !yield(r.Bill.AsTrade(r.HasFee), err) {
					return
				}
			}
			stages = stages[1:]
		})
		if err != nil {
			return outcome, unfinished(err)
		}
		outcome.Written, outcome.Unchanged, outcome.Duplicates = outcome.Written+done.Written, outcome.Unchanged+done.Unchanged, outcome.Duplicates+done.Duplicates
	}
	if partial || i.DryRun {
		return outcome, nil
	}
	return outcome, unfinished(reconciler.Cover(ctx, i.Options.Merchant, days...))
}
