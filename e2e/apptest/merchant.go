package apptest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
)

const billFields = ` id tradeId orderId revision kind status tradeTime counterpartyName description
	gross { amount currency } fee { amount } net { amount } `

// BillsQuery's connection is at the path "bills".
const BillsQuery = `query($id: ID!, $filter: BillFilter, $order: BillOrder, $first: Int, $after: String) { merchant(id: $id) {
	bills(filter: $filter, orderBy: $order, first: $first, after: $after) {
		source partial indexDelayed totalCount edges { node {` + billFields + `} }` + Paging + `} } }`

// Merchant is a merchant, seen by its owner.
type Merchant struct {
	ID    string
	Owner *Person
}

// OpenShop numbers a deployment's merchants from 1, since a merchant's id decides which shard and database its bills are in.
func (p *Person) OpenShop(timeZone string) *Merchant {
	p.t.Helper()
	ctx := ident.Choose(p.Context(), p.app.shops.Add(1))
	id, err := p.app.direct.Writers().Merchants.Create(ctx, billing.Merchant{Name: "Shop", TimeZone: timeZone}, nil)
	require.NoError(p.t, err)
	return &Merchant{ident.Merchant.Format(id), p}
}

// Bill is an input: a succeeded payment of 1.00 USD, with the given fields overridden.
func (m *Merchant) Bill(tradeID string, fields ...V) V {
	bill := V{
		"merchantId": m.ID, "tradeId": tradeID, "revision": 1, "kind": "PAYMENT", "status": "SUCCEEDED",
		"gross": "1.00", "currency": "USD", "tradeTime": "2026-05-01T12:00:00Z",
	}
	return lo.Assign(bill, lo.Assign(fields...))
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
	return xslices.Map(rows.Array(), func(row gjson.Result) string {
		return strings.Join(Strings("[date,gross.currency,kind,count,gross.amount,fee.amount,net.amount]", row), " ")
	})
}

func (m *Merchant) Number() billing.MerchantID { return ident.Merchant.Parse(m.ID) }

// Bulk makes count bills, called prefix00000 and so on.
func (m *Merchant) Bulk(prefix string, count int, fields func(i int) V) []V {
	return lo.Times(count, func(i int) V { return m.Bill(fmt.Sprintf("%s%05d", prefix, i), fields(i)) })
}

// Send puts records on an ingest topic, as the trade system would.
func (a *App) Send(topic event.Topic, records ...V) {
	a.T.Helper()
	a.Publish(a.encode(topic, records)...)
}

// SendInTransaction is Send in a Kafka transaction, which stays open until end is called.
func (a *App) SendInTransaction(topic event.Topic, records ...V) (end func(kgo.TransactionEndTry)) {
	a.T.Helper()
	client := a.kafka(kgo.TransactionalID(a.Settings.Namespace+rand.Text()), kgo.TransactionTimeout(longestWait))
	a.T.Cleanup(client.Close)
	require.NoError(a.T, client.BeginTransaction())
	a.produce(client, a.encode(topic, records))
	return func(how kgo.TransactionEndTry) { require.NoError(a.T, client.EndTransaction(a.T.Context(), how)) }
}

func (a *App) encode(topic event.Topic, records []V) []Message {
	return xslices.Map(records, func(record V) Message {
		value, err := json.Marshal(record)
		require.NoError(a.T, err)
		return Message{topic, fmt.Sprint(record["merchantId"]), string(value)}
	})
}

// SetMember gives a person a role.
func (m *Merchant) SetMember(person *Person, role string) {
	m.Owner.t.Helper()
	m.Owner.Do(`mutation($id: ID!, $user: ID!, $role: MerchantRole!) { setMerchantMember(merchantId: $id, userId: $user, role: $role) { merchant { id } } }`,
		V{"id": m.ID, "user": person.ID, "role": role})
}

const CreateExport = `mutation($id: ID!, $filter: BillFilter) { createBillExport(merchantId: $id, filter: $filter) { url expiresAt } }`

// Export downloads the bills. The variable is $filter.
func (m *Merchant) Export(variables ...V) string {
	m.Owner.t.Helper()
	status, file, err := Download(m.Owner.Do(CreateExport, append(variables, V{"id": m.ID})...).Get("url").Str)
	require.NoError(m.Owner.t, err)
	require.Equal(m.Owner.t, http.StatusOK, status, file)
	return file
}

// Download follows a link, without a token.
func Download(url string) (status int, body string, err error) {
	response, err := client.Get(url)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	return response.StatusCode, string(content), err
}
