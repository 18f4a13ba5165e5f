package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/processes"
	"github.com/refract/refract/internal/progress"
)

func TestAMerchantIsPromotedOnceItReachesTheFloor(t *testing.T) {
	app := apptest.Start(t, apptest.Option{"PROMOTE_AT": "30"})
	owner := app.SignUp("ana")
	big, small := owner.OpenShop("UTC"), owner.OpenShop("UTC")
	plain := func(int) V { return V{} }
	app.Record(append(big.Bulk("a", 29, plain), small.Bill("a"))...)
	promoted, err := app.Mover(progress.Silent).PromoteNext(t.Context(), 30)
	require.NoError(t, err)
	require.False(t, promoted)

	app.Record(big.Bill("b"))
	app.RunNow("promote_merchants")
	app.Eventually("the promotion is over", func() bool {
		return big.Shard(time.May) >= shard.General && app.Number(`SELECT count(*) FROM shard_moves`) == 0
	})
	require.Less(t, small.Shard(time.May), shard.General)
	require.Equal(t, 31, app.InBillDatabases(`SELECT FROM bills`))
	app.CatchUp()
	require.Len(t, big.Trades(), 30)
}

func TestAutomaticPromotionCanBeTurnedOff(t *testing.T) {
	app := apptest.Start(t, apptest.Option{"PROMOTE_AT": "0"})
	app.AwaitFirstJobRuns()
	require.Positive(t, app.Number(`SELECT count(*) FROM river_job WHERE queue = 'heavy'`))
	require.Zero(t, app.Number(`SELECT count(*) FROM river_job WHERE kind = 'promote_merchants'`))
}

func TestAMoveWaitsUntilEveryProcessKnowsItsTarget(t *testing.T) {
	app, shop := startWithShop(t)
	app.Record(shop.Bill("a"))
	home, source := shard.Home(shop.Number()), shop.Database(time.May)
	target := app.Elsewhere(home)
	startIgnorant := func() (stop func()) {
		_, stop = app.ServeUntil(apptest.Option{"BILL_DATABASES": source + "=" + app.DatabaseURLs()[source]})
		app.Eventually("all three processes are listed", func() bool {
			running, err := processes.Running(t.Context(), app.Stores().Main)
			return err == nil && len(running) == 3
		})
		return stop
	}

	stop := startIgnorant()
	_, err := app.Mover(progress.Silent).Move(t.Context(), home, target)
	require.ErrorContains(t, err, "not every process knows the database "+target.Name()+`: restart "serve `)
	require.Zero(t, app.Number(`SELECT count(*) FROM shard_moves`))
	stop()

	_, err = app.Mover(atStages(map[string]func(){"verifying": func() { stop = startIgnorant() }})).Move(t.Context(), home, target)
	require.ErrorContains(t, err, "not every process knows")
	require.Equal(t, source, shop.Database(time.May))
	stop()

	_, err = app.Mover(progress.Silent).Move(t.Context(), home, target)
	require.NoError(t, err)
	require.Equal(t, target.Name(), shop.Database(time.May))
}
