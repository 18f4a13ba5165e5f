package bills

import (
	"cmp"
	"context"
	"slices"

	"github.com/bradenaw/juniper/parallel"
	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/writers/txn"
)

// delivery is a valid bill, and where its result goes once that is final.
type delivery struct {
	billing.Bill
	result *Result
}

func (d delivery) undecided() bool { return d.result.Outcome == "" }

// deliver rejects the inputs that cannot be bills, and records the others.
func deliver[T any](ctx context.Context, w Bills, inputs []T, parse func(T) (billing.Bill, error)) ([]Result, error) {
	results := make([]Result, len(inputs))
	deliveries := make([]delivery, len(inputs))
	// Reading a large batch takes as long as writing it, and meanwhile the databases would be idle.
	if err := parallel.DoContext(ctx, 0, len(inputs), func(_ context.Context, i int) error {
		return fault.Catch(func() error {
			bill, err := parse(inputs[i])
			if deliveries[i] = (delivery{Bill: bill, result: &results[i]}); err != nil {
				results[i] = rejected(err)
			}
			return nil
		})
	}); err != nil {
		return nil, err
	}
	deliveries = slices.DeleteFunc(deliveries, func(d delivery) bool { return !d.undecided() })
	exists, err := Existing(ctx, w.Main, xslices.Map(deliveries, func(d delivery) billing.MerchantID { return d.MerchantID }))
	if err != nil {
		return nil, err
	}
	for _, d := range deliveries {
		if !exists[d.MerchantID] {
			*d.result = rejected(ErrNoMerchant)
		}
	}
	err = w.Shards.Follow(ctx, func(routes *shard.Routes) error {
		return w.route(ctx, routes, lo.Filter(deliveries, func(d delivery, _ int) bool { return d.undecided() }))
	})
	if !fault.Is(err, fault.CodeUnavailable) {
		return results, err
	}
	for _, d := range lo.Filter(deliveries, func(d delivery, _ int) bool { return d.undecided() }) {
		*d.result = Result{Outcome: Unavailable, Message: new("the bill's shard is unavailable"), outage: err, merchant: d.MerchantID}
	}
	return results, nil
}

// route records whichever deliveries it can, in one transaction for each database.
func (w Bills) route(ctx context.Context, routes *shard.Routes, deliveries []delivery) error {
	claimed, outage := w.claim(ctx, routes, deliveries)
	if outage != nil && !fault.Is(outage, fault.CodeUnavailable) {
		return outage
	}
	folded := fold(claimed)
	err := txn.InShards(ctx, routes, claimed, func(d delivery) int { return routes.OfClaim(shard.ClaimOf(d.Bill)) },
		func(tx *txn.Tx, part shard.Part[delivery]) error {
			results, err := w.record(ctx, tx, routes, xslices.Map(part.Things, func(d delivery) billing.Bill { return d.Bill }), folded)
			tx.AfterCommit(func() {
				for i, d := range part.Things {
					*d.result = results[i]
				}
			})
			return err
		})
	return cmp.Or(err, outage)
}

// foldings maps each text of some bills to its folded form. Folding a batch can take seconds, so
// it is done before the transaction, which would otherwise time out as idle.
type foldings map[string]string

func fold(deliveries []delivery) foldings {
	folded := make(foldings, len(deliveries))
	for _, d := range deliveries {
		for _, value := range [...]string{d.Counterparty, d.Description} {
			if !lo.HasKey(folded, value) {
				folded[value] = text.Fold(value)
			}
		}
	}
	return folded
}
