package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/event"
)

func marker(shop *apptest.Merchant, from, to string) V {
	return V{"merchantId": shop.ID, "completeFrom": from, "completeTo": to}
}

func TestEachPlantedDifferenceIsFoundAndNoOther(t *testing.T) {
	hour := time.Date(2026, time.May, 1, 12, 0, 0, 0, time.UTC)
	endpoint := newTradeSystem(t)
	app := apptest.Start(t, endpoint.option())
	shop := app.SignUp("mei").OpenShop("UTC")
	shop.Promote()
	matching := shop.Bulk("t", 10_000, func(i int) V {
		return V{"gross": fmt.Sprintf("%d.00", i%10), "fee": "0.10", "tradeTime": hour.Add(time.Duration(i/3) * time.Second)}
	})
	bills := append(slices.Clone(matching),
		shop.Bill("no trade"), shop.Bill("amount"), shop.Bill("currency"), shop.Bill("fee"), shop.Bill("status"), shop.Bill("twice"), shop.Bill("all three"),
		shop.Bill("no fee stated", V{"fee": "0.30"}), shop.Bill("other clock", V{"tradeTime": "2026-05-01T12:59:59.900Z"}))
	endpoint.list(slices.Concat([]V{shop.Bill("twice")}, matching, []V{
		shop.Bill("no bill"), shop.Bill("amount", V{"gross": "1.01"}), shop.Bill("currency", V{"currency": "EUR", "gross": "7.00"}),
		shop.Bill("fee", V{"fee": "0.01"}), shop.Bill("status", V{"status": "PENDING"}), shop.Bill("twice", V{"gross": "9.00"}),
		shop.Bill("all three", V{"gross": "-1.00", "fee": "0.50", "status": "FAILED"}), shop.Bill("no fee stated"),
		shop.Bill("other clock", V{"tradeTime": "2026-05-01T13:00:00.100Z"}), shop.Bill("the hour before", V{"tradeTime": "2026-05-01T11:59:00Z"}),
	})...)
	app.Send(event.BillIngest, bills...)

	require.Equal(t, []string{"2026-05-01T13:00:00.000Z MATCHED 0 0 0", "2026-05-01T12:00:00.000Z MISMATCHED 10009 10009 10"}, shop.Windows())
	require.Equal(t, []string{
		"all three AMOUNT_MISMATCH OPEN", "all three FEE_MISMATCH OPEN", "all three STATUS_MISMATCH OPEN", "amount AMOUNT_MISMATCH OPEN",
		"currency CURRENCY_MISMATCH OPEN", "fee FEE_MISMATCH OPEN", "no bill MISSING_BILL OPEN", "no trade MISSING_TRADE OPEN",
		"status STATUS_MISMATCH OPEN", "twice DUPLICATE OPEN",
	}, shop.Discrepancies(V{"first": 3}))
	require.JSONEq(t, `[
		{"bills": {"amount": "0.00", "currency": "EUR"}, "trades": {"amount": "7.00"}},
		{"bills": {"amount": "45009.00", "currency": "USD"}, "trades": {"amount": "45006.01"}}]`, shop.WindowNodes()[1].Get("totals").Raw)
}

func TestADiscrepancysLife(t *testing.T) {
	app := apptest.Start(t)
	mei, fin, vic := app.SignUp("mei"), app.SignUp("fin"), app.SignUp("vic")
	shop := mei.OpenShop("UTC")
	shop.SetMember(fin, "FINANCE")
	shop.SetMember(vic, "VIEWER")
	now := V{"tradeTime": time.Now().Add(10 * time.Minute)}
	send := func(topic event.Topic, records ...V) {
		app.Send(topic, records...)
		app.Settle("ingest_bills", "ingest_trades", "reconcile")
	}

	send(event.BillIngest, shop.Bill("a", now), shop.Bill("waiting for its trade", now))
	send(event.TradeIngest, shop.Bill("a", now, V{"gross": "2.00"}), shop.Bill("waiting for its bill", now))
	require.Equal(t, []string{"a AMOUNT_MISMATCH OPEN"}, shop.Discrepancies(), "a difference shows at once, and a missing side only when the hour closes")
	found := shop.DiscrepancyNodes()[0]
	require.JSONEq(t, `[null, "1.00", "2.00", null]`, found.Get("[reconciliation,bill.gross.amount,upstream.gross.amount,upstream.fee]").Raw)
	require.Empty(t, shop.Windows())

	resolve := func(by *apptest.Person, note string) apptest.Reply {
		return by.Try(apptest.Resolve, V{"id": found.Get("id").Str, "note": note})
	}
	require.Equal(t, "FORBIDDEN", resolve(vic, "fine").Code())
	require.Equal(t, "BAD_USER_INPUT", resolve(fin, " \n").Code())
	for range 2 {
		require.JSONEq(t, `{"status": "RESOLVED", "note": "a tip", "resolvedBy": {"id": "`+fin.ID+`"}}`, resolve(fin, "a tip").Get("data.*.discrepancy").Raw)
	}
	require.Equal(t, "CONFLICT", resolve(mei, "another note").Code())

	send(event.BillIngest, shop.Bill("a", now, V{"revision": 2, "description": "no figure changes"}))
	require.Equal(t, []string{"a AMOUNT_MISMATCH RESOLVED"}, shop.Discrepancies())
	require.Empty(t, shop.Discrepancies(V{"status": "OPEN"}))
	send(event.TradeIngest, shop.Bill("a", now, V{"gross": "3.00"}))
	require.JSONEq(t, `["OPEN", null, null, "a tip"]`, shop.DiscrepancyNodes()[0].Get("[status,resolvedAt,resolvedBy,note]").Raw)
	send(event.BillIngest, shop.Bill("a", now, V{"revision": 3, "gross": "3.00"}))
	require.Equal(t, []string{"a AMOUNT_MISMATCH CLEARED"}, shop.Discrepancies())
	require.Equal(t, "CONFLICT", resolve(fin, "too late").Code())
}

func TestLateDataReopensAWindowAndItsPeopleAreToldOnce(t *testing.T) {
	app := apptest.Start(t)
	mei, fin, vic := app.SignUp("mei"), app.SignUp("fin"), app.SignUp("vic")
	shop := mei.OpenShop("UTC")
	shop.SetMember(fin, "FINANCE")
	shop.SetMember(vic, "VIEWER")
	const window = "2026-05-01T12:00:00.000Z "

	app.Record(shop.Bill("a"), shop.Bill("b"))
	app.Send(event.TradeIngest, shop.Bill("a"), marker(shop, "2026-05-01T12:00:00Z", "2026-05-01T12:30:00Z"),
		shop.Bill("x", V{"status": "DONE"}), marker(shop, "2026-05-02T00:00:00Z", "2026-05-01T00:00:00Z"), shop.Bill("x", V{"merchantId": "merchant_999"}))
	require.Equal(t, []string{window + "INCOMPLETE 2 1 0"}, shop.Windows(), "half an hour is covered, so the trade may yet come")
	require.ElementsMatch(t, []string{
		"status must be one of [PENDING SUCCEEDED FAILED CANCELED]", "completeTo must be after completeFrom", "merchantId names no merchant",
	}, app.Texts(`SELECT reason FROM dead_letters`))

	app.Send(event.TradeIngest, marker(shop, "2026-05-01T12:30:00Z", "2026-05-01T13:00:00Z"))
	require.Equal(t, []string{window + "MISMATCHED 2 1 1"}, shop.Windows())
	app.Send(event.TradeIngest, shop.Bill("b"), shop.Bill("c"))
	require.Equal(t, []string{window + "MISMATCHED 2 3 1"}, shop.Windows())
	require.Equal(t, []string{"b MISSING_TRADE CLEARED", "c MISSING_BILL OPEN"}, shop.Discrepancies())
	require.Equal(t, []string{"c"}, apptest.Strings("discrepancies.edges.#.node.tradeId", shop.WindowNodes()...))
	lastChecked, revision := shop.WindowNodes()[0].Get("checkedAt").Str, 1
	app.Eventually("a steady trickle of revisions does not put the next check off", func() bool {
		revision++
		app.Record(shop.Bill("a", V{"revision": revision}))
		return shop.WindowNodes()[0].Get("checkedAt").Str != lastChecked
	})
	app.Record(shop.Bill("c", V{"tradeTime": "2026-05-01T11:59:59Z"}))
	require.Equal(t, []string{window + "MATCHED 2 2 0", "2026-05-01T11:00:00.000Z INCOMPLETE 1 1 0"}, shop.Windows(V{"first": 1}), "a pair counts in its bill's hour")

	app.CatchUp()
	const inbox = `{ inbox { edges { node { kind actorCount actors { id } target { ... on Reconciliation { windowStart status } } } } } }`
	told := func(target string) string {
		return `[{"node": {"kind": "BILL_DISCREPANCY", "actorCount": 0, "actors": [], "target": ` + target + `}}]`
	}
	for _, bookkeeper := range []*apptest.Person{mei, fin} {
		require.JSONEq(t, told(`{"windowStart": "2026-05-01T12:00:00.000Z", "status": "MATCHED"}`), bookkeeper.Do(inbox).Get("edges").Raw)
	}
	require.JSONEq(t, `[]`, vic.Do(inbox).Get("edges").Raw)
	fin.Do(`mutation($id: ID!, $user: ID!) { removeMerchantMember(merchantId: $id, userId: $user) { merchant { id } } }`, V{"id": shop.ID, "user": fin.ID})
	require.JSONEq(t, told(`null`), fin.Do(inbox).Get("edges").Raw)
	app.Stop(shop.Database(time.May))
	require.JSONEq(t, `["UNAVAILABLE", `+told(`null`)+`]`, mei.Try(inbox).Get("[errors.0.extensions.code,data.inbox.edges]").Raw)
}

func TestDowntimeSkipsNoWindowAndRaisesNothingFalse(t *testing.T) {
	endpoint := newTradeSystem(t)
	app := apptest.Start(t, endpoint.option())
	shop := app.SignUp("mei").OpenShop("UTC")
	app.Eventually("the last hour is swept", func() bool { return app.Number(`SELECT count(swept_at) FROM trade_sweeps`) > 0 })
	app.StopWorkers()

	// Five hours pass without a worker. Their bills wait on the topic, but for the third hour's, which were never sent.
	app.Exec(`UPDATE trade_sweeps SET starts_at = starts_at - interval '6 hours'`)
	first := time.Unix(int64(app.Number(`SELECT extract(epoch FROM max(starts_at))::integer FROM trade_sweeps`)), 0).Add(time.Hour)
	hourOf := func(i int) time.Time { return first.Add(time.Duration(i) * time.Hour).UTC() }
	trades := shop.Bulk("t", 25, func(i int) V { return V{"tradeTime": hourOf(i / 5).Add(30 * time.Minute)} })
	endpoint.list(trades...)
	endpoint.paging(2, 3)
	app.Send(event.BillIngest, slices.Delete(slices.Clone(trades), 10, 15)...)
	windows := func(states ...string) (lines []string) {
		for i, state := range slices.Backward(states) {
			if state != "" {
				lines = append(lines, hourOf(i).Format("2006-01-02T15:04:05.000Z ")+state)
			}
		}
		return lines
	}
	app.StartWorkers()
	const unread, matched = "INCOMPLETE 5 0 0", "MATCHED 5 5 0"
	require.Equal(t, windows(unread, unread, "", unread, unread), shop.Windows(), "the endpoint fails on page three")
	require.Empty(t, shop.Discrepancies())

	endpoint.paging(2, 0)
	app.Exec(`UPDATE trade_sweeps SET due_at = now()`)
	app.Eventually("every hour is swept", func() bool { return app.Number(`SELECT count(*) - count(swept_at) FROM trade_sweeps`) == 0 })
	require.Equal(t, windows(matched, matched, "MISMATCHED 0 5 5", matched, matched), shop.Windows())

	// Another merchant's invalid trade affects only that merchant's hour.
	other := shop.Owner.OpenShop("UTC")
	endpoint.list(append(slices.Clone(trades), other.Bill("bad", V{"gross": "1.005", "tradeTime": hourOf(0)}),
		other.Bill("bad", V{"merchantId": "merchant_999", "gross": 1, "tradeTime": hourOf(0)}))...)
	app.Exec(`UPDATE trade_sweeps SET swept_at = NULL, due_at = now() WHERE starts_at = $1`, hourOf(0))
	app.Eventually("the hour is swept", func() bool { return app.Number(`SELECT count(*) - count(swept_at) FROM trade_sweeps`) == 0 })
	require.Equal(t, windows("INCOMPLETE 0 0 0"), other.Windows())

	// A trade comes late to both sides. The endpoint is asked again before the bill is reported as lacking a trade.
	late := shop.Bill("late", V{"tradeTime": hourOf(0)})
	endpoint.list(append(trades, late)...)
	app.Record(late)
	require.Contains(t, shop.Windows(), windows("MATCHED 6 6 0")[0])
	require.Len(t, shop.Discrepancies(), 5)
}

func TestABillThatIsStillOnItsTopicIsNotMissing(t *testing.T) {
	app, shop := startWithShop(t)
	app.Settle("ingest_bills", "ingest_trades")
	database, err := app.Stores().Shards.Named(shop.Database(time.May))
	require.NoError(t, err)
	app.HoldingIn(database, `LOCK TABLE bills IN SHARE MODE`, func() {
		app.Send(event.BillIngest, shop.Bill("slow"))
		app.Send(event.TradeIngest, shop.Bill("slow"))
		app.Eventually("the window has been due for a while, or is closed", func() bool {
			return app.InBillDatabases(`SELECT FROM reconciliations WHERE due_at < now() - interval '4 seconds' OR checked_at IS NOT NULL`) > 0
		})
	})
	require.Equal(t, []string{"2026-05-01T12:00:00.000Z INCOMPLETE 1 1 0"}, shop.Windows())
	require.Empty(t, shop.Discrepancies())
}

func TestNoMemberReachesAnotherMerchantsThings(t *testing.T) {
	app := apptest.Start(t)
	mei, eve := app.SignUp("mei"), app.SignUp("eve")
	shop, second, eves := mei.OpenShop("UTC"), mei.OpenShop("UTC"), eve.OpenShop("UTC")
	for _, m := range []*apptest.Merchant{shop, eves} {
		app.Record(m.Bill("a"))
		app.Send(event.TradeIngest, m.Bill("a", V{"gross": "2.00"}))
	}
	app.CloseWindows()
	app.CatchUp()
	found := shop.DiscrepancyNodes()[0]
	ids := V{"ids": apptest.Strings("[id,bill.id,reconciliation.id]", found)}
	const nodes = `query($ids: [ID!]!) { nodes(ids: $ids) { __typename } }`
	require.Equal(t, []string{"Discrepancy", "Bill", "Reconciliation"}, apptest.Strings("#.__typename", mei.Do(nodes, ids)))
	for _, stranger := range []*apptest.Client{eve.Client, app.Anonymous(), app.Caller("root", auth.Admin, auth.BillsWrite)} {
		require.JSONEq(t, `[null, null, null]`, stranger.Do(nodes, ids).Raw)
	}
	require.JSONEq(t, `[null, null, null]`, mei.Do(nodes, V{"ids": []string{"discrepancy_2_1_", "discrepancy_9_1_YQ", "reconciliation_-1"}}).Raw)
	require.Equal(t, "NOT_FOUND", eve.Try(apptest.Resolve, V{"id": found.Get("id").Str, "note": "mine"}).Code())
	require.Equal(t, []string{"a AMOUNT_MISMATCH OPEN"}, shop.Discrepancies())

	for path, query := range map[string]string{"bills": apptest.BillsQuery, "discrepancies": apptest.DiscrepanciesQuery, "reconciliations": apptest.WindowsQuery} {
		cursor := mei.Do(query, V{"id": shop.ID}).Get(path + ".pageInfo.endCursor").Str
		require.Equal(t, "null", eve.Do(query, V{"id": shop.ID, "after": cursor}).Raw)
		require.Equal(t, "BAD_CURSOR", eve.Try(query, V{"id": eves.ID, "after": cursor}).Code())
		require.Equal(t, "BAD_CURSOR", mei.Try(query, V{"id": second.ID, "after": cursor}).Code())
		require.Equal(t, http.StatusNotFound, app.Get("/exports/"+cursor))
	}
}
