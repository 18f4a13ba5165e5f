package bench

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

const subscribers = 10_000

// BenchmarkIdleSubscriptions gives each of 10,000 people a connection with one subscription, on a `serve` process of its own.
// It does so twice, since the second round shows whether the first left anything behind.
func BenchmarkIdleSubscriptions(b *testing.B) {
	app, binary := apptest.Start(b, apptest.Option{"RATE_LIMIT": "1000000"}), build(b)
	app.StopWorkers()
	app.Exec(`INSERT INTO users (subject, handle, display_name, bio, is_private) SELECT 'p' || n, 'p' || n, 'P', '', false FROM generate_series(1, $1) n`, subscribers)
	app.Exec(`INSERT INTO inboxes (user_id) SELECT id FROM users`)
	for transport, subscribe := range apptest.Transports {
		server := launch(b, app.Environment(), binary, "serve").await("/healthz")
		connections := func() float64 {
			return float64(app.Number(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()`))
		}
		subscribe(app.Caller("p1").At(server.url), nil).Next()
		before, connected := server.usage(), connections()
		for round := range 2 {
			streams := make([]*apptest.Stream, subscribers)
			for i := range streams {
				streams[i] = subscribe(app.Caller(fmt.Sprint("p", i+1)).At(server.url), nil)
				streams[i].Next()
			}
			report := func(name string, value float64) {
				b.ReportMetric(value, fmt.Sprintf("%s-%d-%s", transport, round+1, name))
			}
			open := server.usage()
			report("live-KB-each", (open.live-before.live)/subscribers/1e3)
			report("resident-KB-each", (open.resident-before.resident)/subscribers/1e3)
			report("postgres-connections", connections()-connected)
			for _, stream := range streams {
				stream.Close()
			}
			app.Eventually("their goroutines have ended", func() bool { return server.usage().goroutines < before.goroutines+10 })
			report("kept-KB-each", (server.usage().live-before.live)/subscribers/1e3)
		}
	}
}

// usage is in bytes. Live memory is the heap and the stacks after a collection.
type usage struct{ live, resident, goroutines float64 }

func (s *child) usage() usage {
	var metrics []byte
	for _, path := range []string{"/debug/pprof/heap?gc=1", "/debug/pprof/heap?gc=1", "/metrics"} {
		var err error
		metrics, err = fetch(s.admin + path)
		require.NoError(s.b, err)
	}
	read := func(name string) float64 {
		value, err := strconv.ParseFloat(string(regexp.MustCompile(`(?m)^` + name + ` (.+)$`).FindSubmatch(metrics)[1]), 64)
		require.NoError(s.b, err)
		return value
	}
	return usage{read("go_memstats_heap_alloc_bytes") + read("go_memstats_stack_inuse_bytes"), read("process_resident_memory_bytes"), read("go_goroutines")}
}
