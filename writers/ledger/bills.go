package ledger

import (
	"cmp"
	"context"
	"errors"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/shard"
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
	outage  error
}

func rejected(why error) Result { return Result{Outcome: Rejected, Message: new(why.Error())} }

// delivery is a valid bill, and where its result goes once that is final.
type delivery struct {
	billing.Bill
	result *Result
}

func (d delivery) undecided() bool { return d.result.Outcome == "" }

// Record takes each bill on its own merits, in order.
func (w Bills) Record(ctx context.Context, inputs []billing.Input) ([]Result, error) {
	if err := auth.From(ctx).Require(auth.BillsWrite); err != nil {
		return nil, err
	}
	if len(inputs) > MaxBatch {
		return nil, fault.BadInput("bills", "at most %d bills can be recorded at once", MaxBatch)
	}
	return deliver(ctx, w, inputs, billing.Input.Parse)
}

// Ingest is Record for the messages of a topic. While a shard is down it fails, to be called again.
func (w Bills) Ingest(ctx context.Context, messages []event.Message) error {
	results, err := deliver(ctx, w, messages, func(m event.Message) (billing.Bill, error) { return billing.DecodeBill(m.Value) })
	if err = cmp.Or(err, outageAmong(results)); err != nil {
		return err
	}
	refusals := event.Refusals{}
	for i, result := range results {
		if result.Outcome == Rejected {
			refusals[i] = errors.New(*result.Message)
		}
	}
	return refusals.OrNil()
}

// Write is Record for bills that have been checked. It fails if any met a shard that is down.
func (w Bills) Write(ctx context.Context, bills []billing.Bill) ([]Result, error) {
	results, err := deliver(ctx, w, bills, func(bill billing.Bill) (billing.Bill, error) { return bill, nil })
	return results, cmp.Or(err, outageAmong(results))
}

// Preview tells what Write would answer. Earlier holds what previous previews would have written, and is added to.
func (w Bills) Preview(ctx context.Context, bills []billing.Bill, earlier map[billing.Key]billing.Bill) ([]Result, error) {
	recorded, err := w.Shards.Bills(ctx, each.To(bills, billing.Bill.Identity))
	for _, bill := range recorded.Rows {
		if _, known := earlier[bill.Key]; !known {
			earlier[bill.Key] = bill
		}
	}
	results, _ := judge(bills, earlier)
	return results, err
}

func outageAmong(results []Result) error {
	for _, result := range results {
		if result.outage != nil {
			return result.outage
		}
	}
	return nil
}

// deliver rejects the inputs that cannot be bills, and records the others.
func deliver[T any](ctx context.Context, w Bills, inputs []T, parse func(T) (billing.Bill, error)) ([]Result, error) {
	results := make([]Result, len(inputs))
	var deliveries []delivery
	for i, input := range inputs {
		if bill, err := parse(input); err != nil {
			results[i] = rejected(err)
		} else {
			deliveries = append(deliveries, delivery{bill, &results[i]})
		}
	}
	exists, err := Existing(ctx, w.Main, each.To(deliveries, func(d delivery) billing.MerchantID { return d.MerchantID }))
	if err != nil {
		return nil, err
	}
	for _, d := range deliveries {
		if !exists[d.MerchantID] {
			*d.result = rejected(ErrNoMerchant)
		}
	}
	err = w.Shards.Follow(ctx, func(routes *shard.Routes) error {
		return route(ctx, routes, each.Where(deliveries, delivery.undecided))
	})
	if !fault.Is(err, fault.CodeUnavailable) {
		return results, err
	}
	for _, d := range each.Where(deliveries, delivery.undecided) {
		*d.result = Result{Outcome: Unavailable, Message: new("the bill's shard is unavailable"), outage: err}
	}
	return results, nil
}

// route records whichever deliveries it can, in one transaction for each database.
func route(ctx context.Context, routes *shard.Routes, deliveries []delivery) error {
	claimed, outage := claim(ctx, routes, deliveries)
	if outage != nil && !fault.Is(outage, fault.CodeUnavailable) {
		return outage
	}
	folded := fold(claimed)
	err := txn.InShards(ctx, routes, claimed, func(d delivery) int { return routes.OfClaim(shard.ClaimOf(d.Bill)) },
		func(tx *txn.Tx, part shard.Part[delivery]) error {
			results, err := record(ctx, tx, routes, each.To(part.Things, func(d delivery) billing.Bill { return d.Bill }), folded)
			tx.AfterCommit(func() {
				for i, d := range part.Things {
					*d.result = results[i]
				}
			})
			return err
		})
	return cmp.Or(err, outage)
}
