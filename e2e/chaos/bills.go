package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/refract/refract/e2e/chaos/history"
)

func (p *person) newBill(merchant string) history.BillWrite {
	p.bills = append(p.bills, history.BillWrite{Merchant: merchant, Bill: history.Bill{Trade: p.unique(), Currency: pick(p.random, "USD", "JPY"), Revision: 1}})
	return p.bills[len(p.bills)-1]
}

// someBill is new, or any of a recent one's first revisions, in no order.
func (p *person) someBill() history.BillWrite {
	if len(p.bills) == 0 || p.chance(50) {
		return p.newBill(pick(p.random, p.world.merchants...))
	}
	bill := recent(p.random, p.bills)
	bill.Revision += p.random.IntN(5)
	return bill
}

// complete derives a bill's amount and time from its trade id and revision. Ten amounts add up to more than a float holds exactly.
func (p *person) complete(bill history.BillWrite) (history.BillWrite, time.Time) {
	n, _ := strconv.Atoi(strings.TrimPrefix(bill.Trade, p.handle+"x"))
	bill.Amount = fmt.Sprintf(map[string]string{"USD": "999999%07d.%02d", "JPY": "999999%07d%02d"}[bill.Currency], n, bill.Revision)
	return bill, time.Date(2026, time.Month(1+n%3), 1, 0, 0, n, 0, time.UTC)
}

func (p *person) record(ctx context.Context, bills ...history.BillWrite) error {
	inputs := make([]object, len(bills))
	for i, bill := range bills {
		var at time.Time
		bills[i], at = p.complete(bill)
		inputs[i] = object{
			"merchantId": bill.Merchant, "tradeId": bill.Trade, "revision": bill.Revision, "kind": "PAYMENT", "status": "SUCCEEDED", "description": bill.Trade + ".",
			"gross": bills[i].Amount, "currency": bill.Currency, "tradeTime": at,
		}
	}
	a := p.ask(ctx, `mutation($bills: [BillInput!]!) { recordBills(bills: $bills) { results { outcome message } } }`, object{"bills": inputs})
	err, h := a.err, p.world.history
	for i, bill := range bills {
		result := a.data.Get(fmt.Sprint("results.", i))
		outcome := result.Get("outcome").Str
		if outcome == "REJECTED" {
			history.Add(h, &h.Failures, history.Failure{Span: a.Span, Code: outcome, Message: result.Raw})
		}
		if bill.Span, bill.Acknowledged = a.Span, outcome == "APPLIED" || outcome == "STALE_IGNORED"; !bill.Acknowledged {
			err = cmp.Or(err, fmt.Errorf("a bill was not recorded: %s", result.Raw))
		}
		history.Add(h, &h.BillWrites, bill)
	}
	return err
}
