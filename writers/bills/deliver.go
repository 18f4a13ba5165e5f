package bills

import (
	"cmp"
	"context"
	"slices"
	"time"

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
	zones, err := Zones(ctx, w.Main, xslices.Map(deliveries, func(d delivery) billing.MerchantID { return d.MerchantID }))
	if err != nil {
		return nil, err
	}
	for _, d := range deliveries {
		if zones[d.MerchantID] == nil {
			*d.result = rejected(ErrNoMerchant)
		}
	}
	err = w.Shards.Follow(ctx, func(routes *shard.Routes) error {
		return batch{Bills: w, routes: routes, zones: zones}.route(ctx, lo.Filter(deliveries, func(d delivery, _ int) bool { return d.undecided() }))
	})
	if !fault.Is(err, fault.CodeUnavailable) {
		return results, err
	}
	for _, d := range lo.Filter(deliveries, func(d delivery, _ int) bool { return d.undecided() }) {
		*d.result = Result{Outcome: Unavailable, Message: new("the bill's shard is unavailable"), outage: err, merchant: d.MerchantID}
	}
	return results, nil
}

// batch is one attempt at writing some bills.
type batch struct {
	Bills
	routes *shard.Routes
	zones  map[billing.MerchantID]*time.Location
	folded foldings
}

func (w batch) shardOf(b *billing.Bill) int { return w.routes.Of(b.MerchantID).OfBill(b.TradeMillis) }

// route records whichever deliveries it can, in one transaction for each database.
func (w batch) route(ctx context.Context, deliveries []delivery) error {
	claimed, outage := w.claim(ctx, deliveries)
	if outage != nil && !fault.Is(outage, fault.CodeUnavailable) {
		return outage
	}
	w.folded = fold(claimed)
	err := txn.InShards(ctx, w.routes, claimed, func(d delivery) int { return w.shardOf(&d.Bill) },
		func(tx *txn.Tx, part shard.Part[delivery]) error {
			results, err := w.record(ctx, tx, xslices.Map(part.Things, func(d delivery) billing.Bill { return d.Bill }))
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
