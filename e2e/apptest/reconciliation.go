package apptest

import (
	"slices"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/tidwall/gjson"
)

const (
	// DiscrepanciesQuery's connection is at the path "discrepancies", and WindowsQuery's at "reconciliations".
	DiscrepanciesQuery = `query($id: ID!, $status: DiscrepancyStatus, $first: Int = 100, $after: String) { merchant(id: $id) {
		discrepancies(status: $status, first: $first, after: $after) { edges { node {
			id tradeId kind status note resolvedAt resolvedBy { id } reconciliation { id windowStart }
			bill { id gross { amount } } upstream { status gross { amount currency } fee { amount } tradeTime } } }` + Paging + `} } }`
	WindowsQuery = `query($id: ID!, $first: Int, $after: String) { merchant(id: $id) { reconciliations(first: $first, after: $after) { edges { node {
		id windowStart windowEnd checkedAt status billCount tradeCount openDiscrepancyCount totals { bills { amount currency } trades { amount } }
		discrepancies(status: OPEN) { edges { node { tradeId } } } } }` + Paging + `} } }`

	Resolve = `mutation($id: ID!, $note: String!) { resolveDiscrepancy(id: $id, note: $note) { discrepancy { status note resolvedBy { id } } } }`
)

func joined(path string, nodes []gjson.Result) []string {
	return xslices.Map(nodes, func(node gjson.Result) string { return strings.Join(Strings(path, node), " ") })
}

// DiscrepancyNodes returns the whole list. The variables are $status and $first.
func (m *Merchant) DiscrepancyNodes(variables ...V) []gjson.Result {
	m.Owner.t.Helper()
	return nodes(m.Owner.Walk(DiscrepanciesQuery, "discrepancies", append(variables, V{"id": m.ID})...))
}

// Discrepancies returns each as "trade kind status", sorted.
func (m *Merchant) Discrepancies(variables ...V) []string {
	m.Owner.t.Helper()
	return slices.Sorted(slices.Values(joined("[tradeId,kind,status]", m.DiscrepancyNodes(variables...))))
}

func (m *Merchant) WindowNodes(variables ...V) []gjson.Result {
	m.Owner.t.Helper()
	return nodes(m.Owner.Walk(WindowsQuery, "reconciliations", append(variables, V{"id": m.ID})...))
}

// Windows returns each as "start status bills trades open", the latest first, once none is waiting to be checked.
func (m *Merchant) Windows(variables ...V) []string {
	m.Owner.t.Helper()
	m.Owner.app.CloseWindows()
	return joined("[windowStart,status,billCount,tradeCount,openDiscrepancyCount]", m.WindowNodes(variables...))
}

// CloseWindows waits for the workers to check every window that is due within seconds.
func (a *App) CloseWindows() {
	a.T.Helper()
	a.Eventually("the windows are checked", func() bool {
		a.Settle("ingest_bills", "ingest_trades", "reconcile")
		return a.InBillDatabases(`SELECT FROM reconciliations WHERE due_at < now() + interval '10 seconds'`) == 0
	})
}
