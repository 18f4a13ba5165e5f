package apptest

import (
	"time"

	"github.com/tidwall/gjson"
)

const (
	totalFields  = `{ provider kind count gross { amount currency } fee { amount } net { amount } }`
	periodFields = `{ status isChecking openDiscrepancyCount resolvedDiscrepancyCount closedAt closedBy { id } missingStatements { provider days }
		totals ` + totalFields + ` adjustments ` + totalFields + ` adjustedBills { edges { node { tradeId } } } current { status totals ` + totalFields + ` } }`
	PeriodQuery = `query($id: ID!, $from: Date!, $to: Date!) { merchant(id: $id) { period(from: $from, to: $to) ` + periodFields + ` } }`
	ClosePeriod = `mutation($id: ID!, $from: Date!, $to: Date!) { closePeriod(merchantId: $id, from: $from, to: $to) ` + periodFields + ` }`
	ResolveAll  = `mutation($id: ID!, $ids: [ID!], $filter: DiscrepancyFilter) {
		resolveDiscrepancies(merchantId: $id, ids: $ids, filter: $filter, note: "agreed by mail") { resolvedCount remainingCount } }`
)

// Period returns a period once nothing in it is left to compare.
func (m *Merchant) Period(from, to string) (period gjson.Result) {
	m.Owner.t.Helper()
	m.Owner.app.Eventually("the period is checked", func() bool {
		period = m.Owner.Do(PeriodQuery, V{"id": m.ID, "from": from, "to": to}).Get("period")
		return !period.Get("isChecking").Bool()
	})
	return period
}

// Totals returns each of a period's as "provider currency kind count gross fee net".
func Totals(list gjson.Result) []string {
	return joined("[provider,gross.currency,kind,count,gross.amount,fee.amount,net.amount]", list.Array())
}

// Balances returns each as "currency available pending".
func (m *Merchant) Balances(at time.Time) []string {
	m.Owner.t.Helper()
	return joined("[available.currency,available.amount,pending.amount]", m.Owner.Do(`query($id: ID!, $at: DateTime) { merchant(id: $id) {
		balances(at: $at) { available { amount currency } pending { amount } } } }`, V{"id": m.ID, "at": at}).Get("balances").Array())
}

// Payouts returns each as "provider id count difference bill", in pages of two.
func (m *Merchant) Payouts() []string {
	m.Owner.t.Helper()
	return joined("[provider,payoutId,billCount,difference.amount,bill.tradeId]", nodes(m.Owner.Walk(`query($id: ID!, $after: String) { merchant(id: $id) {
		payouts(first: 2, after: $after) { edges { node { provider payoutId billCount difference { amount } bill { tradeId } } }`+Paging+`} } }`, "payouts", V{"id": m.ID})))
}
