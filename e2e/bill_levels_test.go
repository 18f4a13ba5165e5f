package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/event"
)

func tradeIDs(bills []V) []string {
	return xslices.Map(bills, func(bill V) string { return bill["tradeId"].(string) })
}

func TestPagingPassesBetweenTheIndexAndTheShards(t *testing.T) {
	app, shop := startWithShop(t)
	// Five hundred share each millisecond, and the engine stops plain paging and counting at 10,000.
	bills := shop.Bulk("t", 10_250, func(i int) V { return V{"tradeTime": time.UnixMilli(1_777_000_000_000 + int64(i/500))} })
	app.Send(event.BillIngest, bills...)
	app.CatchUp()

	const query = `query($id: ID!, $after: String) { merchant(id: $id) { bills(orderBy: TRADE_TIME_ASC, first: 100, after: $after) {
		source partial totalCount edges { node { tradeId } }` + apptest.Paging + `} } }`
	var listed, sources []string
	for variables, more := (V{"id": shop.ID}), true; more; {
		switch len(sources) {
		case 2:
			app.Stop("search")
		case 4:
			app.Restore("search")
		}
		page := shop.Owner.Do(query, variables).Get("bills")
		require.JSONEq(t, `[false, 10250]`, page.Get("[partial,totalCount]").Raw)
		listed, sources = append(listed, apptest.Strings("edges.#.node.tradeId", page)...), append(sources, page.Get("source").Str)
		variables["after"], more = page.Get("pageInfo.endCursor").Str, page.Get("pageInfo.hasNextPage").Bool()
	}
	require.Equal(t, tradeIDs(bills), listed)
	require.Equal(t, []string{"SEARCH_INDEX", "DATABASE", "SEARCH_INDEX"}, slices.Compact(sources))
}

func TestCachedRecentBillsAnswerWhenAllElseIsDown(t *testing.T) {
	app := apptest.Start(t)
	mei := app.SignUp("mei")
	shop, unread := mei.OpenShop("UTC"), mei.OpenShop("UTC")
	app.Record(shop.Bill("a", V{"description": "龙井"}), shop.Bill("b"), shop.Bill("c", V{"description": "龙井"}), unread.Bill("a"))
	app.CatchUp()
	shop.Bills()
	for _, store := range []string{"search", "bills-1", "bills-2"} {
		app.Stop(store)
	}

	tea := V{"filter": V{"text": "龙井"}, "order": "TRADE_TIME_ASC", "first": 1}
	require.JSONEq(t, `["CACHE", true, null, false]`, shop.Bills(tea)[0].Get("[source,partial,totalCount,indexDelayed]").Raw)
	require.Equal(t, []string{"a", "c"}, shop.Trades(tea))
	require.Equal(t, "UNAVAILABLE", mei.Try(apptest.BillsQuery, V{"id": shop.ID, "filter": V{"text": "coffee"}}).Code(), "an outage is no empty list")
	require.Equal(t, "UNAVAILABLE", mei.Try(apptest.BillsQuery, V{"id": unread.ID}).Code())

	first := mei.URL
	mei.URL = app.Serve()
	require.Equal(t, []string{"c", "b", "a"}, shop.Trades(), "another server has them from Redis")
	app.Stop("redis")
	mei.URL = first
	require.Equal(t, []string{"c", "b", "a"}, shop.Trades(), "the first has them in memory")
}

func TestABigMerchantWithOneOfItsDatabasesDown(t *testing.T) {
	app := apptest.Start(t)
	shop := app.SignUp("mei").OpenShop("Asia/Shanghai")
	shop.Promote()
	require.NotEqual(t, shop.Database(time.April), shop.Database(time.May))
	// All fall on the merchant's first of May, which begins in April by UTC.
	april, may := V{"tradeTime": "2026-04-30T16:00:00Z", "gross": "0.10"}, V{"tradeTime": "2026-05-01T15:59:59.999Z", "gross": "0.20"}
	app.Record(shop.Bill("april", april), shop.Bill("may", may), shop.Bill("outdated", may))
	app.CatchUp()
	require.Equal(t, []string{"2026-05-01 USD PAYMENT 3 0.50 0.00 0.50"}, shop.Summary("2026-05-01", "2026-05-01", "DAY"))
	shop.Bills()
	app.StopWorkers()
	app.Record(shop.Bill("outdated", may, V{"revision": 2, "status": "FAILED"}))

	app.Stop(shop.Database(time.April))
	succeeded := V{"filter": V{"statuses": "SUCCEEDED"}}
	for _, source := range []string{"SEARCH_INDEX", "CACHE"} {
		require.JSONEq(t, fmt.Sprintf(`[%q, true, ["may", "april"]]`, source), shop.Bills(succeeded)[0].Get("[source,partial,edges.#.node.tradeId]").Raw,
			"the shard that is up still has the last word on its own bills")
		app.Stop("search")
	}
	require.JSONEq(t, `["DATABASE", false]`, shop.Bills(V{"filter": V{"from": "2026-05-01T00:00:00Z", "to": "2026-06-01T00:00:00Z"}})[0].Get("[source,partial]").Raw)

	summary := func(from, to string) string {
		return shop.Owner.Try(`query($id: ID!, $from: Date!, $to: Date!) { merchant(id: $id) { billSummary(from: $from, to: $to) { partial rows { count } } } }`,
			V{"id": shop.ID, "from": from, "to": to}).Get("[errors.0.extensions.code,data.merchant.billSummary]").Raw
	}
	require.JSONEq(t, `[{"partial": true, "rows": [{"count": 1}]}]`, summary("2026-05-01", "2026-05-01"))
	require.JSONEq(t, `[{"partial": false, "rows": []}]`, summary("2026-05-02", "2026-05-02"))
	require.JSONEq(t, `["UNAVAILABLE", null]`, summary("2026-04-10", "2026-04-20"))
}
