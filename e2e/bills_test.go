package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/store/pg"
)

func outcomes(app *apptest.App, bills ...V) []string {
	return apptest.Strings("#.outcome", app.Record(bills...))
}

// Guarantee P7.
func TestAmountsAreExact(t *testing.T) {
	app, shop := startWithShop(t)
	results := app.Record(
		shop.Bill("jpy", V{"gross": "80", "currency": "JPY"}),
		shop.Bill("rounded", V{"gross": "1.005"}),
		shop.Bill("kwd", V{"gross": "1.25", "fee": "-0.001", "currency": "kwd"}),
		shop.Bill("usd", V{"gross": "90071992547.41", "fee": "0.3"}),
	)
	require.Equal(t, []string{"APPLIED", "REJECTED", "APPLIED", "APPLIED"}, apptest.Strings("#.outcome", results))
	require.Equal(t, "gross has more decimals than the 2 of USD", results.Get("1.message").Str)
	app.CatchUp()

	amounts := func() []string {
		return apptest.Strings("edges.#.node.[gross.currency,gross.amount,fee.amount,net.amount]|@flatten", shop.Bills()...)
	}
	want := []string{"USD", "90071992547.41", "0.30", "90071992547.11", "KWD", "1.250", "-0.001", "1.251", "JPY", "80", "0", "80"}
	require.Equal(t, want, amounts())
	require.Equal(t, []string{
		"2026-05-01 JPY PAYMENT 1 80 0 80",
		"2026-05-01 KWD PAYMENT 1 1.250 -0.001 1.251",
		"2026-05-01 USD PAYMENT 1 90071992547.41 0.30 90071992547.11",
	}, shop.Summary("2026-05-01", "2026-05-01", "DAY"))
	require.Equal(t, "\uFEFFtrade_id,order_id,kind,status,gross,fee,net,currency,trade_time,counterparty,description,revision,provider,discount,payout_id,available_at,payment_id\r\n"+
		"jpy,,PAYMENT,SUCCEEDED,80,0,80,JPY,2026-05-01T12:00:00Z,,,1,,0,,,\r\n"+
		"kwd,,PAYMENT,SUCCEEDED,1.250,-0.001,1.251,KWD,2026-05-01T12:00:00Z,,,1,,0.000,,,\r\n"+
		"usd,,PAYMENT,SUCCEEDED,90071992547.41,0.30,90071992547.11,USD,2026-05-01T12:00:00Z,,,1,,0.00,,,\r\n", shop.Export())
	app.Stop(shop.Database(time.May))
	require.Equal(t, want, amounts(), "the index's copy is exact too")
}

func TestASumMayOutgrowAFloat(t *testing.T) {
	app, shop := startWithShop(t)
	bills := shop.Bulk("t", 100, func(int) V { return V{"gross": "10000000000000.00"} })
	app.Record(append(bills, shop.Bill("cent", V{"gross": "0.01"}))...)
	require.Equal(t, []string{"2026-05-01 USD PAYMENT 101 1000000000000000.01 0.00 1000000000000000.01"}, shop.Summary("2026-05-01", "2026-05-31", "MONTH"))
}

func TestEachBadBillIsRejectedAlone(t *testing.T) {
	app, shop := startWithShop(t)
	for field, values := range map[string][]any{
		"gross": {"", "1e3", "1,000.00", "NaN", ".5", "10000000000000.01", strings.Repeat("9", 100)}, "fee": {"0.001"},
		"currency": {"", "XYZ"}, "merchantId": {"merchant_999", "user_1"}, "revision": {-1},
		"tradeId": {"", "a\x00", strings.Repeat("x", 129)}, "description": {"a\x00"}, "tradeTime": {"0001-01-01T00:00:00Z"},
	} {
		for _, value := range values {
			results := app.Record(shop.Bill("bad", V{field: value}), shop.Bill(fmt.Sprintf("good %s %.5q", field, fmt.Sprint(value))))
			require.Equal(t, []string{"REJECTED", "APPLIED"}, apptest.Strings("#.outcome", results), "%s: %v", field, value)
			require.Contains(t, results.Get("0.message").Str, field)
		}
	}
}

func TestTheHighestRevisionWinsAndNothingCountsTwice(t *testing.T) {
	app := apptest.Start(t)
	mei := app.SignUp("mei")
	small, big := mei.OpenShop("UTC"), mei.OpenShop("UTC")
	big.Promote()
	for _, shop := range []*apptest.Merchant{small, big} {
		sendRevisions(t, app, shop)
	}
}

func sendRevisions(t *testing.T, app *apptest.App, shop *apptest.Merchant) {
	revision := func(number int, gross string) V { return shop.Bill("t", V{"revision": number, "gross": gross}) }
	require.Equal(t, []string{"APPLIED", "APPLIED", "STALE_IGNORED", "STALE_IGNORED", "REJECTED"},
		outcomes(app, revision(1, "1"), revision(3, "3"), revision(2, "2"), revision(3, "3.00"), revision(3, "4")))
	require.Equal(t, []string{"STALE_IGNORED", "REJECTED", "REJECTED"},
		outcomes(app, revision(2, "2"), revision(3, "4"), shop.Bill("t", V{"revision": 4, "tradeTime": "2026-06-01T12:00:00Z"})))

	var senders sync.WaitGroup
	for number := 1; number <= 8; number++ {
		senders.Go(func() {
			app.Record(shop.Bill("a", V{"revision": number, "gross": fmt.Sprint(number)}), shop.Bill("b", V{"revision": 9 - number, "gross": fmt.Sprint(9 - number)}))
		})
	}
	for month := 1; month <= 8; month++ {
		senders.Go(func() {
			app.Record(shop.Bill("wanderer", V{"kind": "FEE", "tradeTime": fmt.Sprintf("2026-%02d-15T00:00:00Z", month)}))
		})
	}
	senders.Wait()
	year := shop.Summary("2026-01-01", "2026-12-31", "MONTH")
	require.Contains(t, year, "2026-05-01 USD PAYMENT 3 19.00 0.00 19.00")
	require.Len(t, year, 2, "a trade that is sent with eight dates counts once")
	moved := app.Record(shop.Bill("t", V{"revision": 9, "tradeTime": "2026-07-01T12:00:00Z"}))
	require.Equal(t, "tradeTime differs from the recorded 2026-05-01T12:00:00Z", moved.Get("0.message").Str)
}

func TestTheShardsConfirmWhatTheIndexFinds(t *testing.T) {
	app, shop := startWithShop(t)
	app.Record(shop.Bill("a", V{"status": "PENDING"}), shop.Bill("b", V{"status": "PENDING"}))
	app.CatchUp()
	app.StopWorkers()
	require.False(t, shop.Bills()[0].Get("indexDelayed").Bool())
	app.Record(shop.Bill("a", V{"revision": 2, "gross": "5.00"}))

	require.Equal(t, []string{"b"}, shop.Trades(V{"filter": V{"statuses": "PENDING"}}))
	require.Equal(t, []string{"b"}, shop.Trades(V{"filter": V{"currency": "USD"}, "order": "GROSS_ASC"}), "a bill is never shown out of order")
	require.JSONEq(t, `["SEARCH_INDEX", false, 2, ["1.00", "5.00"]]`, shop.Bills()[0].Get("[source,partial,totalCount,edges.#.node.gross.amount]").Raw)

	app.Eventually("the list says that it lags", func() bool { return shop.Bills()[0].Get("indexDelayed").Bool() })
	app.StartWorkers()
	app.Eventually("the list is current", func() bool { return !shop.Bills()[0].Get("indexDelayed").Bool() })
}

func TestOneBillDatabaseIsDown(t *testing.T) {
	app := apptest.Start(t)
	mei := app.SignUp("mei")
	down, up := mei.OpenShop("UTC"), mei.OpenShop("UTC")
	require.Equal(t, []string{"bills-1", "bills-2"}, []string{down.Database(time.May), up.Database(time.May)})
	app.Record(down.Bill("a"), down.Bill("b"))
	app.CatchUp()

	app.Stop("bills-1")
	inFlight := app.History()
	app.Publish(inFlight[len(inFlight)-1])
	require.Equal(t, []string{"UNAVAILABLE", "APPLIED"}, outcomes(app, down.Bill("c"), up.Bill("c")))
	app.Eventually("the other database's bills are still indexed", func() bool { return len(up.Trades()) == 1 })
	nothing := mei.Try(apptest.BillsQuery, V{"id": down.ID, "filter": V{"tradeId": "none"}})
	require.Empty(t, nothing.Code(), "no shard was needed to say that the index finds nothing")
	first := mei.Do(apptest.BillsQuery, V{"id": down.ID, "first": 1}).Get("bills")
	require.JSONEq(t, `[true, null, ["b"]]`, first.Get("[partial,totalCount,edges.#.node.tradeId]").Raw)
	summary := mei.Try(`query($id: ID!) { merchant(id: $id) { name billSummary(from: "2026-05-01", to: "2026-05-01") { partial } } }`, V{"id": down.ID})
	require.JSONEq(t, `["UNAVAILABLE", true, {"name": "Shop", "billSummary": null}]`,
		summary.Get("[errors.0.extensions.code,errors.0.extensions.retryable,data.merchant]").Raw)

	nodes := mei.Try(`query($ids: [ID!]!) { nodes(ids: $ids) { id } }`, V{"ids": []string{first.Get("edges.0.node.id").Str, mei.ID}})
	require.JSONEq(t, `[["nodes", 0], [null, {"id": "`+mei.ID+`"}]]`, nodes.Get("[errors.0.path,data.nodes]").Raw)

	app.Restore("bills-1")
	app.Eventually("the shard answers", func() bool { return !down.Bills()[0].Get("partial").Bool() })
	next := mei.Do(apptest.BillsQuery, V{"id": down.ID, "after": first.Get("pageInfo.endCursor").Str}).Get("bills")
	require.True(t, next.Get("partial").Bool(), "an earlier page was partial")
	app.Eventually("the postponed bills are indexed", func() bool { return app.Number(`SELECT count(*) FROM repairs`) == 0 })
}

func TestSummariesUseTheMerchantsDays(t *testing.T) {
	app := apptest.Start(t)
	shop := app.SignUp("mei").OpenShop("America/New_York")
	at := func(time string, more ...V) V { return shop.Bill(time, append(more, V{"tradeTime": time})...) }
	app.Record(
		at("2026-03-07T23:59:59.999-05:00"), at("2026-03-08T00:00:00-05:00"), at("2026-03-08T23:59:59-04:00"), at("2026-03-09T00:00:00-04:00"),
		at("2026-11-01T00:00:00-04:00"), at("2026-11-01T23:59:59-05:00"), at("2026-11-02T00:00:00-05:00"),
		at("2026-03-08T12:00:00Z", V{"kind": "REFUND", "gross": "-0.50"}), at("2026-03-08T13:00:00Z", V{"status": "FAILED"}),
	)
	require.Equal(t, []string{"2026-03-08 USD PAYMENT 2 2.00 0.00 2.00", "2026-03-08 USD REFUND 1 -0.50 0.00 -0.50"}, shop.Summary("2026-03-08", "2026-03-08", "DAY"))
	require.Equal(t, []string{"2026-03-01 USD PAYMENT 1 1.00 0.00 1.00", "2026-11-01 USD PAYMENT 2 2.00 0.00 2.00"}, shop.Summary("2026-03-09", "2026-11-01", "MONTH"))

	app.CatchUp()
	for _, day := range []V{
		{"from": "2026-03-08T00:00:00-05:00", "to": "2026-03-09T00:00:00-04:00"}, {"from": "2026-11-01T00:00:00-04:00", "to": "2026-11-02T00:00:00-05:00"},
	} {
		day["kinds"], day["statuses"] = "PAYMENT", "SUCCEEDED"
		listed, exported := shop.Trades(V{"filter": day, "order": "TRADE_TIME_ASC"}), parseExport(t, shop.Export(V{"filter": day}))
		require.Len(t, listed, 2)
		require.Equal(t, listed, column(exported, "trade_id"))
		require.Equal(t, listed, column(exported, "trade_time"), "each is named for its time in the merchant's zone")
	}
}

func TestBillsArriveOnATopic(t *testing.T) {
	app, shop := startWithShop(t)
	noRevision := shop.Bill("x")
	delete(noRevision, "revision")
	app.Stop(shop.Database(time.May))
	app.Send(event.BillIngest,
		shop.Bill("a"), shop.Bill("x", V{"gross": "1.005"}), shop.Bill("a", V{"gross": "2.00"}), shop.Bill("x", V{"gross": 1.5}), noRevision,
		shop.Bill("x", V{"fees": "1.00"}), shop.Bill("x", V{"merchantId": "merchant_999"}), shop.Bill("b", V{"description": "龙井", "fee": nil}), shop.Bill("a"))
	app.Publish(apptest.Message{Topic: event.BillIngest, Key: shop.ID, Value: `{"tradeId": `})
	app.Restore(shop.Database(time.May))
	app.CatchUp()
	require.Equal(t, []string{"b", "a"}, shop.Trades())
	require.ElementsMatch(t, []string{
		"gross has more decimals than the 2 of USD", "this revision is already recorded with other content", "gross cannot be a JSON number",
		"revision is missing", `not one valid JSON record: json: unknown field "fees"`, "merchantId names no merchant", "not one valid JSON record: unexpected end of JSON input",
	}, app.Texts(`SELECT reason FROM dead_letters`))
}

func TestBillsAreFoundByTheirKeyInAShardThatWasAnalyzedWhileEmpty(t *testing.T) {
	app, shop := startWithShop(t)
	app.StopWorkers()
	ctx, merchant := t.Context(), ident.Merchant.Parse(shop.ID)
	home := shard.Home(merchant)
	database := lo.Must(lo.Must(app.Stores().Shards.Routes(ctx)).Database(home))
	lo.Must(database.Exec(ctx, fmt.Sprintf("VACUUM ANALYZE bills_%d", home)))
	require.NoError(t, database.Transact(ctx, func(tx pg.Conn) error {
		find := func() []billing.Bill {
			return lo.Must(shard.ReadBills(ctx, tx, []int{home}, []billing.Key{{MerchantID: merchant, TradeID: "500"}}))
		}
		lo.Times(10, func(int) []billing.Bill { return find() }) // after which a plan is kept
		lo.Must(tx.Exec(ctx, `INSERT INTO bills SELECT $1, 1, $2, 0, 0, now(), n, '', 'PAYMENT', 'FAILED', 'USD', '', '', '', '' FROM generate_series(1, 1000) n`, home, merchant))
		require.Len(t, find(), 1)
		var read int
		require.NoError(t, tx.QueryRow(ctx, `SELECT pg_stat_get_xact_tuples_returned($1::text::regclass) + pg_stat_get_xact_tuples_fetched(($1 || '_pkey')::regclass)`,
			fmt.Sprint("bills_", home)).Scan(&read))
		require.Equal(t, 1, read)
		return nil
	}))
}
