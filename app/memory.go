package app

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/refract/refract/internal/loop"
)

const (
	// LeastMemoryMB is about what a server holds outside its caches, such as its own code and buffers.
	LeastMemoryMB = 64
	// leastGarbage is how much may be allocated between collections, however small the live heap.
	leastGarbage = 64 << 20
)

// CacheBudgets is the bytes that each of a server's caches may hold.
type CacheBudgets struct{ Facts, PostCards, UserCards, Features uint64 }

// CacheBudgets leaves over half of MEMORY_MB to requests and to garbage, or the collector would run all the time.
func (s Settings) CacheBudgets() CacheBudgets {
	percent := uint64(s.MemoryMB-LeastMemoryMB+4) * 1e6 / 2 / 100
	return CacheBudgets{Facts: 45 * percent, PostCards: 40 * percent, UserCards: 10 * percent, Features: 5 * percent}
}

// paceCollector has a process collect seldom, but stay within MEMORY_MB. GOGC or GOMEMLIMIT turns it off.
func (s Settings) paceCollector(ctx context.Context) {
	// Go's limit leaves out the program's own code, and is passed a little during a collection.
	const outsideLimitMB = 80
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" && loop.Pause(ctx, time.Second) {
		metrics.Read(sample)
		live, stacks := int64(sample[0].Value.Uint64()), int64(sample[1].Value.Uint64())
		debug.SetGCPercent(max(300, int(100*leastGarbage/max(live, 4<<20))))
		// Connections come on top of the setting, and hold about as much on the heap as on their stacks. With very many,
		// the limit gives way further, since collecting without pause would free nothing.
		debug.SetMemoryLimit(max(int64(s.MemoryMB-outsideLimitMB)*1e6+2*stacks, live*3/2+stacks+leastGarbage/2))
	}
}
