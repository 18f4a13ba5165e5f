package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/samber/lo"
	"github.com/samber/lo/parallel"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/app"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/server/shed"
)

const follow = `mutation($id: ID!) { setFollowing(userId: $id, following: true) { __typename } }`

func signUpMany(app *apptest.App, count int) []*apptest.Person {
	return lo.Times(count, func(n int) *apptest.Person { return app.SignUp(fmt.Sprint("fan", n)) })
}

func lockWaiters(app *apptest.App) int {
	return app.Number(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)
}

func awaitLockWaiters(app *apptest.App, count int) {
	app.T.Helper()
	app.Eventually("requests wait for the lock", func() bool { return lockWaiters(app) >= count })
}

func awaitLane(deployment *apptest.App, name, what string, holds func(shed.Load) bool) {
	deployment.T.Helper()
	deployment.Eventually("the status shows "+what, func() bool {
		return lo.SomeBy(deployment.Stores().Health(deployment.T.Context()).Processes, func(load app.Load) bool {
			return lo.SomeBy(load.Lanes, func(lane shed.Load) bool { return lane.Lane == name && holds(lane) })
		})
	})
}

func TestALockedRowStarvesNobodyElseAndItsExcessIsRefused(t *testing.T) {
	// A queued write is refused after half of this, and those that run must outlast the last refusal.
	deployment := apptest.Start(t, apptest.Option{"REQUEST_TIMEOUT": "50s", "STORE_TIMEOUT": "50s"})
	star, ana, ben, fans := deployment.SignUp("star"), deployment.SignUp("ana"), deployment.SignUp("ben"), signUpMany(deployment, 30)
	onSocket, replies := deployment.SignUp("late"), make(chan apptest.Reply, len(fans))
	var stream *apptest.Stream
	var all []apptest.Reply
	deployment.Holding(fmt.Sprintf(`SELECT FROM users WHERE id = %d FOR NO KEY UPDATE`, star.Number()), func() {
		for n, fan := range fans {
			if n%2 == 0 { // a refusal has its status for those who take only event streams, too
				fan = &apptest.Person{Client: fan.With("Accept", "text/event-stream")}
			}
			go func() { replies <- fan.Try(follow, V{"id": star.ID}) }()
		}
		awaitLane(deployment, "writes", "half of the limit running, and the first as a flow of its own", func(lane shed.Load) bool { return lane.Running == 7 })
		stream = onSocket.SubscribeTo(follow, V{"id": star.ID})

		ben.Follow(ana)
		post := ana.Post("still here")
		require.Equal(t, []string{post}, ben.Feed())
		ana.Block(ben)
		require.Equal(t, http.StatusOK, deployment.Get("/readyz"))

		for range len(fans) - 7 {
			refusal := <-replies
			all = append(all, refusal)
			require.Equal(t, http.StatusServiceUnavailable, refusal.Status, refusal.Raw)
			require.NotEmpty(t, refusal.Header.Get("Retry-After"))
			require.Contains(t, refusal.Message(), "overloaded")
			require.JSONEq(t, `["UNAVAILABLE", true]`, refusal.Get("errors.0.extensions.[code,retryable]").Raw)
			require.Positive(t, refusal.Get("errors.0.extensions.retryAfterMs").Int())
			require.False(t, refusal.Get("data").Exists())
		}
		require.Contains(t, stream.Reply().Message(), "overloaded")
	})
	for len(all) < len(fans) {
		all = append(all, <-replies)
	}
	awaitLane(deployment, "writes", "the refusals, and that nothing runs", func(lane shed.Load) bool { return lane.Refused == 24 && lane.Running+lane.Queued == 0 })
	require.Equal(t, 7, lo.CountBy(all, func(reply apptest.Reply) bool { return reply.Code() == "" }))
	require.Equal(t, 7, deployment.Number(`SELECT count(*) FROM follows WHERE followee_id = $1`, star.Number()), "a refused mutation has not committed")
}

func TestABlockAndAReadPassWritesThatAreAllStuck(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	fans, post := signUpMany(app, 20), ana.Post("post")
	var stuck sync.WaitGroup
	defer stuck.Wait()
	app.Holding(`LOCK TABLE favorite_folders IN SHARE MODE`, func() {
		for _, fan := range fans {
			stuck.Go(func() { fan.Try(`mutation { createFavoriteFolder(name: "a") { __typename } }`) })
		}
		awaitLockWaiters(app, 12)
		require.True(t, ben.Sees(post))
		ana.Block(ben)
		require.False(t, ben.Sees(post))
	})
	stuck.Wait()
	require.Equal(t, len(fans), app.Number(`SELECT count(*) FROM favorite_folders WHERE name = 'a'`))
}

func TestAFullPoolDoesNotFailReadiness(t *testing.T) {
	app, ana := startWithAna(t)
	app.StopWorkers()
	server := app.Serve(apptest.Option{"DATABASE_URL": app.Settings.DatabaseURL + "&pool_max_conns=2", "STORE_TIMEOUT": "30s"})
	var stuck sync.WaitGroup
	defer stuck.Wait()
	app.Holding(`LOCK TABLE visits`, func() {
		for range 2 {
			stuck.Go(func() { ana.At(server).Try(`{ history { edges { cursor } } }`) })
		}
		awaitLockWaiters(app, 2)
		require.Equal(t, http.StatusOK, app.Status(server+"/readyz"))
		require.GreaterOrEqual(t, lockWaiters(app), 2, "the pool is still full")
	})
}

func TestABurstOnOnePostAndOnePersonLandsWhole(t *testing.T) {
	app, ana := startWithAna(t)
	post, fans := ana.Post("hot"), signUpMany(app, 100)
	failures := parallel.Map(fans, func(fan *apptest.Person, _ int) string {
		return fan.Try(follow, V{"id": ana.ID}).Message() + fan.Try(`mutation($id: ID!) { setLiked(postId: $id, liked: true) { postId } }`, V{"id": post}).Message()
	})
	require.Empty(t, lo.Compact(failures))
	require.JSONEq(t, `[100, 100]`, ana.Do(`query($id: ID!) { post(id: $id) { likeCount author { followerCount } } }`, V{"id": post}).Get("[likeCount,author.followerCount]").Raw)
	app.CatchUp()
	app.RequireNoDrift()
}
