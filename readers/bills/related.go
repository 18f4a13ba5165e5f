package bills

import (
	"context"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
)

// mostRevisions is how many of a bill's earlier revisions are shown.
const mostRevisions = 50

// BillRevision is a bill as it once was.
type BillRevision struct {
	*Bill
	ReplacedAt time.Time
}

func merchantOfBill(bill billing.Bill) billing.MerchantID { return bill.MerchantID }

func (b *Bills) readRevisions(ctx context.Context, bills []billing.Bill, merchants memberships) (map[billing.Bill]*[]BillRevision, error) {
	found := map[billing.Bill]*[]BillRevision{}
	for merchant, bills := range lo.GroupBy(bills, merchantOfBill) {
		versions, err := b.shards.Versions(ctx, merchant, lo.Uniq(xslices.Map(bills, billing.Bill.Identity)))
		if err != nil {
			return nil, err
		}
		for _, bill := range bills {
			// A version is also kept of a delivery that repeats another, and of what an undo has since restored.
			seen, revisions := map[billing.Bill]bool{bill.Content(): true}, []BillRevision{}
			for _, version := range slices.Backward(versions[bill.Key]) {
				if earlier := shown(version.Bill, merchants[merchant]); !seen[earlier.Content()] && !version.IsDeliveryOf(bill) && len(revisions) < mostRevisions {
					seen[earlier.Content()], revisions = true, append(revisions, BillRevision{earlier, version.KeptAt})
				}
			}
			found[bill] = &revisions
		}
	}
	return found, nil
}

func (b *Bills) readPayments(ctx context.Context, bills []billing.Bill, merchants memberships) (map[billing.Bill]*Bill, error) {
	found := map[billing.Bill]*Bill{}
	for merchant, refunds := range lo.GroupBy(lo.Filter(bills, func(b billing.Bill, _ int) bool { return b.GoesBack() }), merchantOfBill) {
		candidates, err := b.shards.Payments(ctx, merchant, refunds)
		if err != nil {
			return nil, err
		}
		for _, refund := range refunds {
			if payment := refund.PaymentAmong(candidates); payment != nil {
				found[refund] = shown(*payment, merchants[merchant])
			}
		}
	}
	return found, nil
}
