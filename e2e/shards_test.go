package e2e

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/jobs/reshard"
)

// atStages steps in when a move first reaches each of some stages.
func atStages(steps map[string]func()) progress.Func {
	return func(stage string, _, _ int64) {
		if step := steps[stage]; step != nil {
			delete(steps, stage)
			step()
		}
	}
}

func TestWhatIsWrittenDuringAMoveArrives(t *testing.T) {
	app, shop := startWithShop(t)
	app.Record(shop.Bill("revised"), shop.Bill("odd"))
	app.Send(event.TradeIngest, shop.Bill("odd", V{"gross": "2.00"}), marker(shop, "2026-05-01T00:00:00Z", "2026-05-02T00:00:00Z"))
	app.CloseWindows()
	app.StopWorkers()
	before := shop.Discrepancies()
	require.Len(t, before, 2)

	count, revision := 2, 1
	write := func() {
		count, revision = count+1, revision+1
		require.Equal(t, []string{"APPLIED", "APPLIED"}, outcomes(app, shop.Bill(fmt.Sprint(count)), shop.Bill("revised", V{"revision": revision, "gross": fmt.Sprint(revision)})))
	}
	everyStage := func() reshard.Mover {
		return app.Mover(atStages(map[string]func(){"copying": write, "catching up": write, "verifying": write, "switching": write, "deleting the originals": write}))
	}
	whole := func() {
		total := count - 1 + revision
		require.Equal(t, []string{fmt.Sprintf("2026-05-01 USD PAYMENT %d %d.00 0.00 %[2]d.00", count, total)}, shop.Summary("2026-05-01", "2026-05-01", "DAY"))
		require.Equal(t, count, app.InBillDatabases(`SELECT FROM bills`), "nothing is left behind")
		require.Equal(t, before, shop.Discrepancies())
		require.Equal(t, []string{"2.00"}, apptest.Strings("upstream.gross.amount", shop.DiscrepancyNodes()...))
		require.Zero(t, app.InBillDatabases(`SELECT FROM shard_changes`))
	}
	home := shard.Home(shop.Number())
	for range 2 {
		_, err := everyStage().Move(t.Context(), home, app.Elsewhere(home))
		require.NoError(t, err)
		whole()
	}
	_, err := everyStage().Promote(t.Context(), shop.Number(), nil)
	require.NoError(t, err)
	whole()
	require.Equal(t, []string{"REJECTED"}, outcomes(app, shop.Bill("odd", V{"tradeTime": "2026-06-01T00:00:00Z"})), "what came before the promotion is claimed too")
	_, err = everyStage().Move(t.Context(), shop.Shard(time.May), app.Elsewhere(shop.Shard(time.May)))
	require.NoError(t, err)
	whole()
}

func TestAServerWithAnOldRouteLosesAndMissesNothing(t *testing.T) {
	app := apptest.Start(t)
	mei := app.SignUp("mei")
	shop := mei.OpenShop("UTC")
	mei.URL = app.Serve() // so that the reader and the writer each have their own routes
	count := func() []string { return shop.Summary("2026-05-01", "2026-05-01", "DAY") }
	app.Record(shop.Bill("a"))
	count()
	home := shop.Shard(time.May)
	_, err := app.Mover(progress.Silent).Move(t.Context(), home, app.Elsewhere(home))
	require.NoError(t, err)
	app.Record(shop.Bill("b"))
	require.Equal(t, []string{"2026-05-01 USD PAYMENT 2 2.00 0.00 2.00"}, count())

	source := shop.Database(time.May)
	_, err = app.Mover(progress.Silent).Move(t.Context(), home, app.Elsewhere(home))
	require.NoError(t, err)
	app.Stop(source)
	app.Eventually("the server finds that the shard has left the database that is gone", func() bool { return outcomes(app, shop.Bill("c"))[0] == "APPLIED" })
}

func TestTheFenceWaitsForAWriteInProgress(t *testing.T) {
	app, shop := startWithShop(t)
	app.StopWorkers()
	home := shop.Shard(time.May)
	source, err := app.Stores().Shards.Named(shop.Database(time.May))
	require.NoError(t, err)
	waits := func(lock string) bool {
		return app.InBillDatabases(`SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = $1`, lock) > 0
	}
	var background sync.WaitGroup
	var moved atomic.Bool
	// A writer that has passed the fence is held up at its outbox until the mover waits for it, or has gone on without it.
	_, err = app.Mover(atStages(map[string]func(){"switching": func() {
		locked := make(chan struct{})
		background.Go(func() {
			app.HoldingIn(source, `LOCK TABLE outbox IN SHARE MODE`, func() {
				close(locked)
				app.Eventually("the mover has reached the fence", func() bool { return waits("advisory") || moved.Load() })
			})
		})
		<-locked
		background.Go(func() { assert.Equal(t, []string{"APPLIED"}, outcomes(app, shop.Bill("slow"))) })
		app.Eventually("the writer is inside", func() bool { return waits("relation") })
	}})).Move(t.Context(), home, app.Elsewhere(home))
	moved.Store(true)
	background.Wait()
	require.NoError(t, err)
	require.Equal(t, []string{"2026-05-01 USD PAYMENT 1 1.00 0.00 1.00"}, shop.Summary("2026-05-01", "2026-05-01", "DAY"))
}

func TestAMoveThatGoesWrong(t *testing.T) {
	app, shop := startWithShop(t)
	app.Record(shop.Bill("a"), shop.Bill("b"))
	home, source, target := shop.Shard(time.May), shop.Database(time.May), app.Elsewhere(shop.Shard(time.May))
	unmoved := func() {
		require.Equal(t, source, shop.Database(time.May))
		require.Equal(t, 2, app.InBillDatabases(`SELECT FROM bills WHERE gross = 100`))
		require.Zero(t, app.InBillDatabases(`SELECT FROM bills WHERE gross <> 100`)+app.Number(`SELECT count(*) FROM shard_moves`))
	}

	for _, damage := range []string{`UPDATE bills SET gross = 101 WHERE trade_id = 'a'`, `DELETE FROM bills WHERE trade_id = 'b'`} {
		_, err := app.Mover(atStages(map[string]func(){"verifying": func() {
			_, err := target.Exec(t.Context(), damage)
			require.NoError(t, err)
		}})).Move(t.Context(), home, target)
		require.ErrorContains(t, err, "the copy differs from the original in bills")
		unmoved()
	}

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := app.Mover(atStages(map[string]func(){"verifying": func() {
		_, err := app.Mover(progress.Silent).Cancel(t.Context())
		require.ErrorContains(t, err, "another process is moving")
		interrupt()
	}})).Promote(ctx, shop.Number(), nil)
	require.ErrorIs(t, err, context.Canceled)
	_, err = app.Mover(progress.Silent).Move(t.Context(), home, target)
	require.ErrorContains(t, err, `resume it with "refract shards promote `+shop.ID)
	canceled, err := app.Mover(progress.Silent).Cancel(t.Context())
	require.NoError(t, err)
	require.True(t, canceled)
	unmoved()

	// A mover loses its lock without noticing, and its move is given up behind its back.
	_, err = app.Mover(atStages(map[string]func(){"switching": func() {
		app.Exec(`SELECT pg_terminate_backend(pid, 60000) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
			WHERE d.datname = current_database() AND locktype = 'advisory' AND objid = hashtext('move shards')::oid`)
		_, err := app.Mover(progress.Silent).Cancel(t.Context())
		require.NoError(t, err)
	}})).Move(t.Context(), home, target)
	require.ErrorContains(t, err, "another process has taken over this move")
	unmoved()

	// The mover loses the main database just as it raises the fence. Nobody has to wait for it to come back.
	stores := app.Open(app.Settings)
	mover := reshard.Mover{Main: stores.Main, Shards: stores.Shards, Report: atStages(map[string]func(){"switching": func() { app.Stop("postgres") }})}
	_, err = mover.Promote(t.Context(), shop.Number(), nil)
	require.ErrorContains(t, err, "postgres is unavailable")
	app.Restore("postgres")
	app.Eventually("the main database answers", func() bool { return shop.Owner.Try(`{ me { id } }`).Code() == "" })
	app.Eventually("a bill is recorded", func() bool {
		return app.Caller("system", auth.BillsWrite).Try(apptest.RecordBills, V{"bills": []V{shop.Bill("c")}}).Get("data.recordBills.results.0.outcome").Str == "APPLIED"
	})
	require.GreaterOrEqual(t, shop.Shard(time.May), shard.General)
	_, err = app.Mover(progress.Silent).Cancel(t.Context())
	require.ErrorContains(t, err, "it has already switched")
	_, err = app.Mover(progress.Silent).Promote(t.Context(), shop.Number(), nil)
	require.NoError(t, err)
	require.Equal(t, 3, app.InBillDatabases(`SELECT FROM bills`))
}
