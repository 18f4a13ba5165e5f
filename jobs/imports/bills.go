package imports

import (
	"context"
	"fmt"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/importing"
	"github.com/refract/refract/internal/loop"
	billwriter "github.com/refract/refract/writers/bills"
)

const billsInBatch = 4000

// writeBills records the rows as bills. One that contradicts an earlier row is rejected alone.
// So is one that contradicts a recorded bill, unless the import corrects those.
func (i *run) writeBills(ctx context.Context) (err error) {
	bills, corrects := i.Bills, i.Correct
	// awaited holds the trades that appear more than once, and is true until their first row is seen.
	var awaited map[billing.Fingerprint]bool
	if i.DryRun || corrects {
		if awaited, err = billing.Repeats(i.rows(ctx, lookingForRepeats, i.parts...)); err != nil {
			return err
		}
	}
	write, stage := func(w billwriter.Bills, batch []billing.Bill) ([]billwriter.Result, error) {
		return w.Write(ctx, batch)
	}, "writing"
	if i.DryRun {
		write, stage = preview(ctx, awaited), "comparing"
	}
	take := func(rows []row, correcting bool) error {
		if len(rows) == 0 {
			return nil
		}
		bills.Correcting = correcting
		results, err := write(bills, xslices.Map(rows, func(r row) billing.Bill { return r.Bill }))
		if err != nil {
			return err
		}
		for n, result := range results {
			count(&i.report.Outcome, rows[n], result)
		}
		return nil
	}
	return loop.InBatches(i.rows(ctx, stage, i.parts...), billsInBatch, func(rows []row) error {
		mayCorrect := lo.GroupBy(rows, func(r row) bool {
			isFirst, repeats := awaited[r.Fingerprint()]
			if isFirst {
				awaited[r.Fingerprint()] = false
			}
			return corrects && (isFirst || !repeats)
		})
		if err := take(mayCorrect[true], true); err != nil {
			return err
		}
		return take(mayCorrect[false], false)
	})
}

// preview replaces the write in a dry run. It remembers only the trades that the files list again.
func preview(ctx context.Context, repeated map[billing.Fingerprint]bool) func(billwriter.Bills, []billing.Bill) ([]billwriter.Result, error) {
	earlier := map[billing.Key]billing.Bill{}
	return func(w billwriter.Bills, batch []billing.Bill) ([]billwriter.Result, error) {
		results, err := w.Preview(ctx, batch, earlier)
		for _, bill := range batch {
			if _, repeats := repeated[bill.Fingerprint()]; !repeats {
				delete(earlier, bill.Key)
			}
		}
		return results, err
	}
}

func count(o *importing.Outcome, r row, result billwriter.Result) {
	switch result.Outcome {
	case billwriter.Applied:
		o.Written++
	case billwriter.StaleIgnored:
		o.Unchanged++
	default:
		if o.Rejected++; len(o.Remarks) < mostRejections {
			o.Remarks = append(o.Remarks, fmt.Sprintf("%s: line %d: trade %q is rejected, since an earlier row or a recorded bill has this trade id: %s", r.path, r.Line, r.Bill.TradeID, *result.Message))
		}
	}
}
