package ledger

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/shard"
	"github.com/refract/refract/writers/ledger/db"
	"github.com/refract/refract/writers/txn"
)

// MaxBatch is the most bills that one call records.
const MaxBatch = 1000

// Bills writes bills.
type Bills struct {
	Main   *pg.DB
	Shards *shard.Router
}

type Outcome string

const (
	Applied      Outcome = "APPLIED"
	StaleIgnored Outcome = "STALE_IGNORED"
	Rejected     Outcome = "REJECTED"
	Unavailable  Outcome = "UNAVAILABLE"
)

// Result is what became of one bill.
type Result struct {
	Outcome Outcome
	BillID  *string
	Message *string
}

func refused(outcome Outcome, why string) Result { return Result{Outcome: outcome, Message: &why} }

// delivery is a valid bill, and where its result goes.
type delivery struct {
	billing.Bill
	result *Result
}

// Record takes each bill on its own merits, in order, in one transaction for each database.
func (w Bills) Record(ctx context.Context, inputs []billing.Input) ([]Result, error) {
	if err := auth.From(ctx).Require(auth.BillsWrite); err != nil {
		return nil, err
	}
	if len(inputs) > MaxBatch {
		return nil, fault.BadInput("bills", "at most %d bills can be recorded at once", MaxBatch)
	}
	results := make([]Result, len(inputs))
	deliveries, err := w.check(ctx, inputs, results)
	if err != nil {
		return nil, err
	}
	groups, err := shard.Group(ctx, w.Shards, deliveries, func(d delivery) billing.MerchantID { return d.MerchantID })
	if err != nil {
		return nil, err
	}
	var work errgroup.Group
	for database, deliveries := range groups {
		work.Go(func() error {
			err := txn.Run(ctx, database, func(tx *txn.Tx) error { return record(ctx, tx, deliveries) })
			if !fault.Is(err, fault.CodeUnavailable) {
				return err
			}
			for _, d := range deliveries {
				*d.result = refused(Unavailable, "the bill's shard is unavailable")
			}
			return nil
		})
	}
	return results, work.Wait()
}

// check rejects the inputs that cannot be bills, and returns the others.
func (w Bills) check(ctx context.Context, inputs []billing.Input, results []Result) ([]delivery, error) {
	var deliveries []delivery
	for i, input := range inputs {
		if bill, err := input.Parse(); err != nil {
			results[i] = refused(Rejected, err.Error())
		} else {
			deliveries = append(deliveries, delivery{bill, &results[i]})
		}
	}
	existing, err := db.New(w.Main).ExistingMerchants(ctx, each.To(deliveries, func(d delivery) int64 { return d.MerchantID }))
	return slices.DeleteFunc(deliveries, func(d delivery) bool {
		unknown := !slices.Contains(existing, d.MerchantID)
		if unknown {
			*d.result = refused(Rejected, "merchantId names no merchant")
		}
		return unknown
	}), err
}
