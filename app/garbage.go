package app

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/refract/refract/internal/loop"
)

// leastGarbage is how much may pile up between collections, however small the live heap.
const leastGarbage = 64 << 20

// paceCollector keeps a server with a small heap from collecting after every few dozen pages, unless GOGC is set.
// A higher GOGC would do so too, but would also multiply the memory of many open subscriptions.
func paceCollector(ctx context.Context) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for current := 100; os.Getenv("GOGC") == "" && loop.Pause(ctx, time.Second); {
		metrics.Read(live)
		if percent := max(100, int(100*leastGarbage/max(live[0].Value.Uint64(), 4<<20))); percent != current {
			debug.SetGCPercent(percent)
			current = percent
		}
	}
}
