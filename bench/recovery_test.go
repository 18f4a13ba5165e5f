package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

// BenchmarkOutages times every surface under every fault, with the default time-outs and no cache to help:
// all at once as the fault begins, and then one by one, when any breaker has opened.
func BenchmarkOutages(b *testing.B) {
	deployment := apptest.Start(b)
	world := deployment.Populate()
	deployment.StopWorkers()
	deployment.Settings.StoreTimeout, deployment.Settings.RequestTimeout = 750*time.Millisecond, 10*time.Second
	for _, store := range []string{"postgres", "bills-1", "redis", "kafka", "mongo", "search"} {
		for i, cause := range []func(string){deployment.Stop, deployment.Freeze, deployment.Wipe} {
			fault := []string{"stopped", "frozen", "wiped"}[i]
			if fault == "wiped" && (store == "postgres" || store == "bills-1") {
				continue
			}
			server, stop := deployment.ServeUntil()
			deployment.Eventually("the server is ready", func() bool {
				status, _, _ := apptest.Download(server + "/readyz")
				return status == 200
			})
			deployment.Wipe("redis")
			cause(store)
			first := timed(func() { world.AskAll(server) })
			for start := time.Now(); time.Since(start) < 2*time.Second; {
				world.AskAll(server)
			}
			var slowest time.Duration
			for _, surface := range world.Surfaces {
				slowest = max(slowest, timed(func() { world.Ask(server, surface) }))
			}
			say("%s %s: at first %v, then %v", store, fault, first.Round(time.Millisecond), slowest.Round(time.Millisecond))
			deployment.Restore(store)
			stop()
		}
	}
}

// BenchmarkRebuild times a whole rebuild of 100,000 post cards, with its comparison.
func BenchmarkRebuild(b *testing.B) {
	const posts = 100_000
	s := startSmall(b)
	_, err := s.stores.Main.Exec(b.Context(), `INSERT INTO posts (author_id, status, visibility, published_at, text, media, mentions, hashtags)
		SELECT (SELECT id FROM users), 'PUBLISHED', 'PUBLIC', now(), repeat(md5(n::text) || ' ', 6), '[]', '[]', '{}' FROM generate_series(1, $1) n`, posts)
	require.NoError(b, err)
	_, took, memory := s.run("rebuild", "post_cards", "--rate", "0")
	say("rebuild: %v, %.0f posts a second, %.0f MB", took, posts/took.Seconds(), memory)
}
