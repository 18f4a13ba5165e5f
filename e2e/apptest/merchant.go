package apptest

import (
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/each"
)

const billFields = ` id tradeId orderId revision kind status tradeTime counterpartyName description
	gross { amount currency } fee { amount } net { amount } `

// BillsQuery's connection is at the path "bills".
const BillsQuery = `query($id: ID!, $filter: BillFilter, $order: BillOrder, $first: Int, $after: String) { merchant(id: $id) {
	bills(filter: $filter, orderBy: $order, first: $first, after: $after) {
		source partial totalCount edges { node {` + billFields + `} }` + Paging + `} } }`

// Merchant is a merchant, seen by its owner.
type Merchant struct {
	ID    string
	Owner *Person
}

func (p *Person) OpenShop(timeZone string) *Merchant {
	p.t.Helper()
	created := p.Do(`mutation($zone: String) { createMerchant(input: {name: "Shop", timeZone: $zone}) { merchant { id } } }`, V{"zone": timeZone})
	return &Merchant{created.Get("merchant.id").Str, p}
}

// Bill is an input: a succeeded payment of 1.00 USD, but for the fields given.
func (m *Merchant) Bill(tradeID string, fields ...V) V {
	bill := V{
		"merchantId": m.ID, "tradeId": tradeID, "revision": 1, "kind": "PAYMENT", "status": "SUCCEEDED",
		"gross": "1.00", "currency": "USD", "tradeTime": "2026-05-01T12:00:00Z",
	}
	for _, some := range fields {
		maps.Copy(bill, some)
	}
	return bill
}

const RecordBills = `mutation($bills: [BillInput!]!) { recordBills(bills: $bills) { results { outcome billId message } } }`

// Record sends bills as the trade system would, and returns the results.
func (a *App) Record(bills ...V) gjson.Result {
	a.T.Helper()
	return a.Caller("trade-system", auth.BillsWrite).Do(RecordBills, V{"bills": bills}).Get("results")
}

// Bills returns every page of a list. The variables are $filter, $order and $first.
func (m *Merchant) Bills(variables ...V) []gjson.Result {
	m.Owner.t.Helper()
	return m.Owner.Walk(BillsQuery, "bills", append(variables, V{"id": m.ID})...)
}

// Trades returns the trade ids of a whole list.
func (m *Merchant) Trades(variables ...V) []string {
	m.Owner.t.Helper()
	return Strings("edges.#.node.tradeId", m.Bills(variables...)...)
}

// Summary returns each row as "date currency kind count gross fee net".
func (m *Merchant) Summary(from, to, interval string) []string {
	m.Owner.t.Helper()
	rows := m.Owner.Do(`query($id: ID!, $from: Date!, $to: Date!, $interval: SummaryInterval) { merchant(id: $id) {
		billSummary(from: $from, to: $to, interval: $interval) { rows { date kind count gross { amount currency } fee { amount } net { amount } } } } }`,
		V{"id": m.ID, "from": from, "to": to, "interval": interval}).Get("billSummary.rows")
	return each.To(rows.Array(), func(row gjson.Result) string {
		return strings.Join(Strings("[date,gross.currency,kind,count,gross.amount,fee.amount,net.amount]", row), " ")
	})
}
