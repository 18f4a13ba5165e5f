package imports

import (
	"context"
	"fmt"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/writers/ledger"
)

const billsInBatch = 4000

// Bills records the rows as bills. One that contradicts an earlier row or a recorded bill is rejected alone.
func (i *Import) Bills(ctx context.Context, bills ledger.Bills) (Outcome, error) {
	outcome, _, err := i.check(ctx, bills.Main)
	if err != nil {
		return outcome, err
	}
	write, stage := bills.Write, "writing"
	if i.DryRun {
		if write, err = i.preview(ctx, bills); err != nil {
			return outcome, err
		}
		stage = "comparing"
	}
	err = each.Batch(i.rows(ctx, stage, i.Paths...), billsInBatch, func(rows []row) error {
		results, err := write(ctx, each.To(rows, func(r row) billing.Bill { return r.Bill }))
		if err != nil {
			return err
		}
		for n, result := range results {
			outcome.count(rows[n], result)
		}
		return nil
	})
	return outcome, unfinished(err)
}

// preview stands in for writing. Of what it would have written, it keeps only the trades that the files list again.
func (i *Import) preview(ctx context.Context, bills ledger.Bills) (func(context.Context, []billing.Bill) ([]ledger.Result, error), error) {
	repeats, err := billing.Repeats(i.rows(ctx, lookingForRepeats, i.Paths...))
	earlier := map[billing.Key]billing.Bill{}
	return func(ctx context.Context, batch []billing.Bill) ([]ledger.Result, error) {
		results, err := bills.Preview(ctx, batch, earlier)
		for _, bill := range batch {
			if !repeats[bill.Fingerprint()] {
				delete(earlier, bill.Key)
			}
		}
		return results, err
	}, err
}

func (o *Outcome) count(r row, result ledger.Result) {
	switch result.Outcome {
	case ledger.Applied:
		o.Written++
	case ledger.StaleIgnored:
		o.Unchanged++
	default:
		if o.Rejected++; len(o.Remarks) < mostRejections {
			o.Remarks = append(o.Remarks, fmt.Sprintf("%s: line %d: trade %q is rejected, since an earlier row or a recorded bill has this trade id: %s", r.path, r.Line, r.Bill.TradeID, *result.Message))
		}
	}
}

func unfinished(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\nThe import is unfinished. Run it again: nothing is written twice", err)
}
