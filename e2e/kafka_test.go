package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/relay"
)

const (
	noon, onePM = "2026-05-01T12:00:00Z", "2026-05-01T13:00:00Z"
	noonWindow  = "2026-05-01T12:00:00.000Z "
)

func TestOnlyWhatASenderCommitsCounts(t *testing.T) {
	app, shop := startWithShop(t)
	app.SendInTransaction(event.BillIngest, shop.Bill("aborted"))(kgo.TryAbort)
	app.SendInTransaction(event.TradeIngest, shop.Bill("aborted trade"), marker(shop, noon, onePM))(kgo.TryAbort)
	app.SendInTransaction(event.BillIngest, shop.Bill("a"))(kgo.TryCommit)
	require.Equal(t, []string{noonWindow + "INCOMPLETE 1 0 0"}, shop.Windows(), "a marker at the end of a partition does not count as lag")

	// A bill that waits behind an open transaction is not missing.
	end := app.SendInTransaction(event.BillIngest, shop.Bill("open"))
	app.Send(event.BillIngest, shop.Bill("b"))
	app.SendInTransaction(event.TradeIngest, shop.Bill("a"), shop.Bill("b"), marker(shop, noon, onePM))(kgo.TryCommit)
	app.AwaitStall("ingest_bills", "waits for a sender to end its transaction")
	app.Eventually("the window is overdue", func() bool { return lo.FromPtrOr(app.Stores().Health(t.Context()).WindowsOverdueSeconds, 0) > 3 })
	end(kgo.TryAbort)
	require.Equal(t, []string{noonWindow + "MATCHED 2 2 0"}, shop.Windows())
	require.Empty(t, shop.Discrepancies())
	require.Empty(t, app.Stores().Health(t.Context()).Stalls)
}

func TestAPausedWorkerCannotPutAnEarlierTradeBack(t *testing.T) {
	app := apptest.Start(t)
	mei := app.SignUp("mei")
	shops := lo.Times(6, func(int) *apptest.Merchant { return mei.OpenShop("UTC") }) // enough for every partition
	send := func(status string) {
		app.Send(event.TradeIngest, xslices.Map(shops, func(shop *apptest.Merchant) V { return shop.Bill("a", V{"status": status}) })...)
	}
	succeeded := func() int { return app.InBillDatabases(`SELECT FROM trades WHERE status = 'SUCCEEDED'`) }
	app.Settle()
	app.StopWorkers()
	send("PENDING")
	app.AwaitStall("ingest_trades", "no worker")
	app.Stop("postgres")
	app.StartWorkers()
	app.Eventually("the first worker has the partitions", func() bool {
		health := app.Stores().Health(t.Context())
		return health.Lags["ingest_trades"] > 0 && health.Stalls["ingest_trades"] == ""
	})

	app.AddWorker(apptest.Option{"DATABASE_URL": app.Direct()["REFRACT_DATABASE_URL"]})
	app.Eventually("the second has taken over a partition", func() bool { return app.InBillDatabases(`SELECT FROM trades`) > 0 })
	send("SUCCEEDED")
	app.Eventually("it has stored a later trade", func() bool { return succeeded() > 0 })
	app.Restore("postgres")
	app.Settle()
	require.Equal(t, len(shops), succeeded())

	// A recreated topic reuses its offsets.
	app.Wipe("kafka")
	send("FAILED")
	app.Eventually("the new topic's trades are stored", func() bool { return succeeded() == 0 })
}

func TestOneBillDatabaseHoldsUpOnlyItsOwnMerchants(t *testing.T) {
	app := apptest.Start(t)
	mei := app.SignUp("mei")
	down, up := mei.OpenShop("UTC"), mei.OpenShop("UTC")
	require.NotEqual(t, down.Database(time.May), up.Database(time.May))
	app.Record(down.Bill("before"))
	app.Settle()
	database := down.Database(time.May)
	app.Stop(database)
	app.Publish(lo.Filter(app.History(), func(m apptest.Message, _ int) bool { return m.Topic == event.Bills })...)
	app.Send(event.BillIngest, down.Bill("a"), down.Bill("a", V{"gross": "2.00"}), up.Bill("a"))
	app.Send(event.TradeIngest, down.Bill("before"), down.Bill("a", V{"status": "PENDING"}), down.Bill("a"), marker(down, noon, onePM), up.Bill("a"), marker(up, noon, onePM))
	app.Eventually("the other merchant's window closes", func() bool { return slices.Equal(apptest.Strings("status", up.WindowNodes()...), []string{"MATCHED"}) })
	app.Settle("ingest_bills", "ingest_trades", "reconcile")
	held := app.Held()
	require.Equal(t, []string{"ingest_bills 2", "ingest_trades 4", "reconcile 1"}, xslices.Map(held, func(h relay.Holding) string { return fmt.Sprint(h.Consumer, " ", h.Count) }))
	require.Contains(t, held[0].Reason, database+" is unavailable")

	// The trades come back before the bills, which are not missing meanwhile.
	app.StopWorkers()
	app.Exec(`UPDATE held_messages SET due_at = CASE consumer WHEN 'ingest_bills' THEN 'infinity' ELSE now() END`)
	app.Restore(database)
	app.StartWorkers()
	app.Eventually("the window has been checked since", func() bool {
		return app.InBillDatabases(`SELECT FROM reconciliations w WHERE merchant_id = $1
			AND checked_at > (SELECT max(known_at) + interval '1 second' FROM trades t WHERE t.merchant_id = w.merchant_id)`, down.Number()) > 0
	})
	app.Exec(`UPDATE held_messages SET due_at = now()`)
	app.Settle()
	require.Equal(t, []string{noonWindow + "MATCHED 2 2 0"}, down.Windows())
	require.Empty(t, down.Discrepancies())
	require.Equal(t, []string{"this revision is already recorded with other content"}, app.Texts(`SELECT reason FROM dead_letters`))
}

func TestAPoisonEventIsParkedAndALastingFailureIsShown(t *testing.T) {
	app, shop := startWithShop(t)
	refuse := func(code string) {
		app.InBillDatabases(`CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'not this one' USING ERRCODE = '` + code + `'; END $$`)
	}
	refuse("insufficient_privilege")
	app.InBillDatabases(`CREATE TRIGGER refuse BEFORE INSERT ON bills FOR EACH ROW WHEN (NEW.trade_id = 'poison') EXECUTE FUNCTION refuse()`)
	app.Send(event.BillIngest, shop.Bill("a"), shop.Bill("poison"), shop.Bill("b"))
	app.AwaitStall("ingest_bills", "not this one")
	require.Zero(t, app.Number(`SELECT count(*) FROM dead_letters`), "a missing privilege is not the message's fault")

	refuse("division_by_zero")
	app.CatchUp()
	require.ElementsMatch(t, []string{"a", "b"}, shop.Trades())
	require.Equal(t, []string{"poison"}, app.Texts(`SELECT convert_from(message, 'utf8')::json ->> 'tradeId' FROM dead_letters WHERE reason LIKE '%not this one%'`))
}

func TestAnEventOfALaterReleaseIsKeptForItsWorkers(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	post := ana.Post("hello")
	app.CatchUp()
	app.StopWorkers()
	ben.Like(post)
	app.Exec(`UPDATE outbox SET envelope = replace(envelope::text, 'PostLiked', 'PostAdored')::json`)
	ben.Follow(ana)
	app.StartWorkers()
	app.Eventually("the next event is handled", func() bool { return len(ana.Inbox()) == 1 })
	app.Settle("notify")
	require.Contains(t, xslices.Map(app.Held(), func(h relay.Holding) string { return h.Consumer + ": " + h.Reason }),
		"notify: this release does not know the event's name: upgrade the workers")

	// Giving the event a known name again simulates an upgrade of the workers.
	app.Exec(`UPDATE held_messages SET message = convert_to(replace(convert_from(message, 'utf8'), 'PostAdored', 'PostLiked'), 'utf8')`)
	app.CatchUp()
	require.ElementsMatch(t, []string{"FOLLOW", "LIKE"}, apptest.Strings("kind", ana.Inbox()...))
	require.Zero(t, app.Number(`SELECT count(*) FROM dead_letters`))
}

// requireFlowWithoutALeader requires events to keep flowing while partition 0 of the posts has no leader.
func requireFlowWithoutALeader(t *testing.T, app *apptest.App, author *apptest.Person, loseLeader func() (regain func())) {
	t.Helper()
	app.CatchUp()
	regain := loseLeader()
	app.AwaitStall("post_search_g1", "partition 0 of "+app.TopicName(event.Posts)+" has no leader")
	author.PostMany(12, "leaderless")
	app.Eventually("every post is found", func() bool { return len(author.Find("leaderless")) == 12 })
	regain()
	app.CatchUp()
}

// awaitLogChecks waits until a worker has recorded the state of Kafka's logs, as it does within seconds of the first start.
func awaitLogChecks(app *apptest.App) {
	app.Eventually("the logs are known", func() bool {
		return app.Number(`SELECT count(*) FROM log_checks`) == len(event.AllTopics)+2*len(event.Topics)
	})
}

func TestAPartitionWithoutALeaderAndLogsThatLoseEvents(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	requireFlowWithoutALeader(t, app, ana, func() func() {
		return app.Broker().Fault(kfake.Fault{
			Keys:  []kmsg.Key{kmsg.Metadata, kmsg.Produce, kmsg.Fetch, kmsg.ListOffsets},
			Topic: app.TopicName(event.Posts), Partitions: []int32{0}, Err: kerr.LeaderNotAvailable, Count: -1,
		}).Remove
	})
	awaitLogChecks(app)

	// Kafka acknowledged an event and lost it, which only a consumer's next fetch shows.
	app.Exec(`ALTER TABLE outbox ALTER sent_at SET DEFAULT now()`)
	lost := ana.Post("truncated")
	app.Exec(`ALTER TABLE outbox ALTER sent_at DROP DEFAULT`)
	app.Broker().Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: app.TopicName(event.Posts), Err: kerr.OffsetOutOfRange, Count: 5})
	app.Eventually("the lost post is found", func() bool { return slices.Equal(ana.Find("truncated"), []string{lost}) })

	// Here no consumer can tell that there was an event.
	app.CatchUp()
	app.StopWorkers()
	ben.Follow(ana)
	app.Exec(`UPDATE outbox SET sent_at = now()`)
	app.Wipe("kafka")
	app.StartWorkers()
	app.Eventually("the lost follow notifies", func() bool { return len(ana.Inbox()) == 1 })
}

func TestAnUnresponsiveBrokerIsSkipped(t *testing.T) {
	app := apptest.Provide(t, apptest.Migrated)
	brokers, err := relay.ParseBrokers(silentHost(t) + "," + app.Settings.KafkaBrokers)
	require.NoError(t, err)
	var pings errgroup.Group
	for range 12 { // each client starts with either broker, at random
		pings.Go(func() error { return relay.Kafka{Brokers: brokers}.Ping(t.Context()) })
	}
	require.NoError(t, pings.Wait())
}
