package main

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/loop"
)

type V = apptest.V

// traffic writes bills through one server and reads them through the other, both ways round, until stop is called.
func traffic(t *testing.T, deployment *apptest.App, shop *apptest.Merchant, acknowledged *atomic.Int64) (stop func()) {
	var clients sync.WaitGroup
	var stopped atomic.Bool
	servers := []string{deployment.URL, deployment.Serve()}
	for n := range servers {
		writer, reader := deployment.Caller("trade-system", auth.BillsWrite), *shop.Owner.Client
		writer.URL, reader.URL = servers[n], servers[1-n]
		clients.Go(func() {
			for i := 0; !stopped.Load(); i++ {
				bill := shop.Bill(fmt.Sprintf("live %d %d", n, i), V{"tradeTime": fmt.Sprintf("2026-%02d-15T00:00:00Z", 4+i%3)})
				result := writer.Try(apptest.RecordBills, V{"bills": []V{bill}})
				if !assert.Equal(t, "APPLIED", result.Get("data.*.results.0.outcome").Str, result.Raw) {
					return
				}
				loop.Pause(t.Context(), 50*time.Millisecond) // so that the traffic leaves a core for the move
				least := acknowledged.Add(1)
				read := reader.Try(`query($id: ID!, $bill: ID!) { node(id: $bill) { id } merchant(id: $id) {
					billSummary(from: "2026-01-01", to: "2026-12-31", interval: MONTH) { partial rows { count } } bills(first: 20) { partial edges { cursor } } } }`,
					V{"id": shop.ID, "bill": result.Get("data.*.results.0.billId").Str})
				var counted int64
				for _, count := range read.Get("data.merchant.billSummary.rows.#.count").Array() {
					counted += count.Int()
				}
				whole := read.Get("[errors,data.merchant.billSummary.partial,data.merchant.bills.partial,data.merchant.bills.edges.#]").Raw
				if !assert.Equal(t, "[false,false,20]", whole) || !assert.True(t, read.Get("data.node").IsObject()) || !assert.GreaterOrEqual(t, counted, least) {
					return
				}
			}
		})
	}
	return sync.OnceFunc(func() {
		stopped.Store(true)
		clients.Wait()
	})
}

// killHalfWay runs a command until it has copied the bills and is held up at the trades, and kills it there.
func killHalfWay(t *testing.T, deployment *apptest.App, args ...string) {
	const lock = `LOCK TABLE trades IN SHARE MODE`
	databases := deployment.Stores().Shards.Databases
	deployment.HoldingIn(databases[0], lock, func() {
		deployment.HoldingIn(databases[1], lock, func() {
			mover := launch(t, deployment.Environment(), args...)
			deployment.Eventually("the bills are copied", func() bool { return deployment.Number(`SELECT count(*) FROM shard_moves WHERE stream = 2`) > 0 })
			require.Contains(t, mover.end(t, syscall.SIGKILL).stderr, "Copying… ")
		})
	})
	awaitRelease(deployment, "move shards")
}

// awaitRelease waits for PostgreSQL to release the lock of a process that was killed.
func awaitRelease(deployment *apptest.App, work string) {
	deployment.Eventually("the lock is free", func() bool {
		free, err := deployment.Stores().Main.Exclusively(deployment.T.Context(), work, func() error { return nil })
		return free && err == nil
	})
}

func TestAKilledMoverResumesUnderLiveTraffic(t *testing.T) {
	deployment := apptest.Start(t)
	variables, mei := deployment.Environment(), deployment.SignUp("mei")
	shop, small := mei.OpenShop("UTC"), mei.OpenShop("UTC")
	seeds := shop.Bulk("seed", 2500, func(i int) V { return V{"tradeTime": fmt.Sprintf("2026-%02d-01T00:00:00Z", 4+i%3)} })
	deployment.Send(event.BillIngest, append(seeds, small.Bill("a"))...)
	deployment.Send(event.TradeIngest, seeds[:100]...)
	deployment.CatchUp()
	require.JSONEq(t, `[{"merchant": "merchant_1", "bills": 2500, "shard": 50, "group": 0}]`, succeed(t, variables, "shards", "suggest", "--json"))
	var acknowledged atomic.Int64
	acknowledged.Store(2500)
	stop := traffic(t, deployment, shop, &acknowledged)
	defer stop()
	writesGoOn := func() {
		before := acknowledged.Load()
		deployment.Eventually("more bills are acknowledged", func() bool { return t.Failed() || acknowledged.Load() > before+10 })
	}

	killHalfWay(t, deployment, "shards", "promote", shop.ID, "--group", "3")
	writesGoOn()
	require.Contains(t, succeed(t, variables, "shards", "list"), "resume it with: refract shards promote merchant_1")
	require.Equal(t, "merchant_1 is now in group 3, shards 164 to 175.", succeed(t, variables, "shards", "promote", shop.ID))
	writesGoOn()
	killHalfWay(t, deployment, "shards", "move", "168", "bills-2")
	writesGoOn()
	require.Equal(t, "Shard 168 is now on bills-2.", succeed(t, variables, "shards", "move", "168", "bills-2"))
	writesGoOn()
	stop()

	total := int(acknowledged.Load())
	require.Equal(t, total, deployment.InBillDatabases(`SELECT FROM bills WHERE merchant_id = 1`))
	deployment.CatchUp()
	listed := shop.Trades(V{"first": 100})
	require.Len(t, listed, total)
	require.Len(t, lo.Uniq(listed), total)
	require.Equal(t, 100, deployment.InBillDatabases(`SELECT FROM trades`))

	census := gjson.Parse(succeed(t, variables, "shards", "list", "--json"))
	require.JSONEq(t, `[224, 128, [111, 113], "bills-2"]`, census.Get("[shards.#,shards.109.skew,databases.#.shards,shards.168.database]").Raw)
	require.EqualValues(t, total+1, census.Get("databases.0.bills").Int()+census.Get("databases.1.bills").Int())
	require.Equal(t, "No merchant needs promoting.", succeed(t, variables, "shards", "suggest"))
	require.Equal(t, "Shard 168 is already on bills-2.", succeed(t, variables, "shards", "move", "168", "bills-2"))
}

func TestAShardMovesToANewDatabase(t *testing.T) {
	deployment := apptest.Start(t)
	shop := deployment.SignUp("mei").OpenShop("UTC")
	deployment.Record(shop.Bill("a"))
	known := deployment.Settings.BillDatabases
	// The main database has no bill tables yet, so it serves as the new one.
	grown := known + ",bills-3=" + deployment.Settings.DatabaseURL
	alias, _, _ := strings.Cut(strings.Replace(known, "bills-1=", "alias=", 1), ",")
	move := func(databases, target string) result {
		return launch(t, deployment.Environment(apptest.Option{"BILL_DATABASES": databases}), "shards", "move", "50", target).wait(t)
	}
	expectRefusal(t, move(known, "bills-3"), exitFailed, `names no database "bills-3", only bills-1, bills-2`)
	expectRefusal(t, move(known+","+alias, "alias"), exitFailed, "bills-1 and alias are the same database")
	expectRefusal(t, move(grown, "bills-3"), exitFailed, "not every process knows the database bills-3")
	// As if the server and the worker were cut off for a while.
	deployment.Exec(`CREATE FUNCTION ignore() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE TRIGGER ignore BEFORE INSERT ON processes FOR EACH ROW EXECUTE FUNCTION ignore(); DELETE FROM processes`)
	expectExit(t, move(grown, "bills-3"), 0)

	require.Equal(t, "UNAVAILABLE", deployment.Record(shop.Bill("b")).Get("0.outcome").Str, "a server that lacks the setting says so")
	deployment.Settings.BillDatabases = grown
	shop.Owner.URL = deployment.Serve()
	require.Equal(t, []string{"2026-05-01 USD PAYMENT 1 1.00 0.00 1.00"}, shop.Summary("2026-05-01", "2026-05-01", "DAY"))
}
