package memory

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/refract/refract/internal/loop"
)

// leastGarbage is how much may be allocated between collections, however small the live heap.
const leastGarbage = 64 << 20

var collector struct {
	sync.Mutex
	// limit is 0 in a process that is not paced.
	limit   int64
	streams int
}

// Pace has the process collect seldom, but stay within a limit, until ctx ends. GOGC or GOMEMLIMIT turns it off.
func Pace(ctx context.Context, limit int64) {
	for os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" && loop.Pause(ctx, time.Second) {
		adjust(func() { collector.limit = limit })
	}
}

// Stream has the process collect often until end is called. A file's rows are garbage at once, and would otherwise fill the limit.
func Stream() (end func()) {
	adjust(func() { collector.streams++ })
	return func() { adjust(func() { collector.streams-- }) }
}

func adjust(change func()) {
	collector.Lock()
	defer collector.Unlock()
	if change(); collector.limit == 0 {
		return
	}
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(sample)
	live, stacks := max(int64(sample[0].Value.Uint64()), 4<<20), int64(sample[1].Value.Uint64())
	percent := max(300, 100*leastGarbage/live)
	if collector.streams > 0 {
		percent = max(40, 100*leastGarbage/3/live)
	}
	debug.SetGCPercent(int(percent))
	// Connections come on top of the limit, and hold about as much on the heap as on their stacks. With very many,
	// the limit gives way further, since collecting without pause would free nothing.
	debug.SetMemoryLimit(max(collector.limit+2*stacks, live*3/2+stacks+leastGarbage/2))
}
