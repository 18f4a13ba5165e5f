package imports

import (
	"context"
	"fmt"

	"github.com/refract/refract/internal/billing"
)

// writeTrades stores the rows as upstream trades, each file as one delivery, and then their coverage.
func (i *run) writeTrades(ctx context.Context, coverage []billing.Coverage) error {
	reconciler, outcome := i.Reconciler, &i.report.Outcome
	deliver, stage := reconciler.Deliver, "writing"
	if i.DryRun {
		deliver, stage = reconciler.Preview, "comparing"
	}
	lastFile, err := i.lastFiles(ctx)
	if err != nil {
		return err
	}
	for n, part := range i.parts {
		stages, replaced := []string{lookingForRepeats, stage}, 0
		done, err := deliver(ctx, func(yield func(billing.Trade, error) bool) {
			replaced = 0
			for r, err := range i.rows(ctx, stages[0], part) {
				if err == nil && lastFile[r.Fingerprint()] > n {
					replaced++
				} else if !yield(r.Bill.AsTrade(r.Stated), err) {
					return
				}
			}
			stages = stages[1:]
		})
		if err != nil {
			return err
		}
		outcome.Written, outcome.Unchanged, outcome.Duplicates = outcome.Written+done.Written, outcome.Unchanged+done.Unchanged+replaced, outcome.Duplicates+done.Duplicates
		for _, trade := range done.Repeated {
			outcome.Remarks = append(outcome.Remarks, fmt.Sprintf("%s: trade %q stands more than once, which raises DUPLICATE", part.Name, trade))
		}
	}
	if i.DryRun || len(coverage) == 0 {
		return nil
	}
	return reconciler.Cover(ctx, i.options.Merchant, coverage...)
}

// lastFiles maps each repeated trade to the last file that lists it.
// Writing the earlier rows too would change the trade back and forth on every run.
func (i *run) lastFiles(ctx context.Context) (map[billing.Fingerprint]int, error) {
	last := map[billing.Fingerprint]int{}
	if len(i.parts) == 1 {
		return last, nil
	}
	repeats, err := billing.Repeats(i.rows(ctx, lookingForRepeats, i.parts...))
	if err != nil || len(repeats) == 0 {
		return last, err
	}
	for n, part := range i.parts {
		for r, err := range i.rows(ctx, lookingForRepeats, part) {
			if err != nil {
				return nil, err
			}
			if repeats[r.Fingerprint()] {
				last[r.Fingerprint()] = n
			}
		}
	}
	return last, nil
}
