package bills

import (
	"cmp"
	"context"
	"errors"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/store/pg"
)

// MaxBatch is the most bills that one call records.
const MaxBatch = 1000

// Bills writes bills.
type Bills struct {
	Main   *pg.DB
	Shards *shard.Router
	// Correcting lets a bill replace a recorded one of the same revision, and move its time.
	Correcting bool
	// restoring is set for the writes of an undo.
	restoring bool
}

type Outcome string

const (
	Applied      Outcome = "APPLIED"
	StaleIgnored Outcome = "STALE_IGNORED"
	Rejected     Outcome = "REJECTED"
	Unavailable  Outcome = "UNAVAILABLE"
)

// Result is the outcome for one bill.
type Result struct {
	Outcome Outcome
	BillID  *string
	Message *string
	// outage and merchant are set for UNAVAILABLE.
	outage   error
	merchant billing.MerchantID
}

func rejected(why error) Result { return Result{Outcome: Rejected, Message: new(why.Error())} }

// Record writes bills in order. One bad bill fails alone.
func (w Bills) Record(ctx context.Context, inputs []billing.Input) ([]Result, error) {
	if err := auth.From(ctx).Require(auth.BillsWrite); err != nil {
		return nil, err
	}
	if len(inputs) > MaxBatch {
		return nil, fault.BadInput("bills", "at most %d bills can be recorded at once", MaxBatch)
	}
	return deliver(ctx, w, inputs, billing.Input.Parse)
}

// Ingest is Record for the messages of a topic. Those for a database that is down are left for later.
func (w Bills) Ingest(ctx context.Context, messages []event.Message) error {
	results, err := deliver(ctx, w, messages, func(m event.Message) (billing.Bill, error) { return billing.DecodeBill(m.Value) })
	if err != nil {
		return err
	}
	refusals := event.Refusals{}
	for i, result := range results {
		switch {
		case result.Outcome == Rejected:
			refusals[i] = errors.New(*result.Message)
		case w.Shards.Spares(result.outage):
			refusals[i] = event.Later{About: ident.Merchant.Format(result.merchant), Cause: result.outage}
		case result.outage != nil:
			return result.outage
		}
	}
	return refusals.OrNil()
}

// Write is Record for bills that have been checked. It fails if any bill's shard is down.
func (w Bills) Write(ctx context.Context, bills []billing.Bill) ([]Result, error) {
	results, err := deliver(ctx, w, bills, func(bill billing.Bill) (billing.Bill, error) { return bill, nil })
	unavailable, _ := lo.Find(results, func(result Result) bool { return result.outage != nil })
	return results, cmp.Or(err, unavailable.outage)
}

// Preview returns what Write would, without writing. earlier carries the bills of previous previews, and gains these.
func (w Bills) Preview(ctx context.Context, bills []billing.Bill, earlier map[billing.Key]billing.Bill) ([]Result, error) {
	routes, err := w.Shards.Routes(ctx)
	if err != nil {
		return nil, err
	}
	recorded, err := w.Shards.Bills(ctx, xslices.Map(bills, billing.Bill.Identity))
	for _, bill := range recorded.Rows {
		if _, known := earlier[bill.Key]; !known {
			earlier[bill.Key] = bill
		}
	}
	return batch{Bills: w, routes: routes}.decide(bills, earlier).results, err
}
