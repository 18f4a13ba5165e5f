package app

import (
	"context"

	"github.com/refract/refract/internal/store/memory"
)

// LeastMemoryMB is about what a server holds outside its caches, such as its own code and buffers.
const LeastMemoryMB = 64

// CacheBudgets is the bytes that each of a server's caches may hold.
type CacheBudgets struct{ Facts, PostCards, UserCards, Features uint64 }

// CacheBudgets leaves over half of MEMORY_MB to requests and to garbage, or the collector would run all the time.
func (s Settings) CacheBudgets() CacheBudgets {
	percent := uint64(s.MemoryMB-LeastMemoryMB+4) * 1e6 / 2 / 100
	return CacheBudgets{Facts: 45 * percent, PostCards: 40 * percent, UserCards: 10 * percent, Features: 5 * percent}
}

func (s Settings) paceCollector(ctx context.Context) {
	// Go's limit leaves out the program's own code, and is passed a little during a collection.
	const outsideLimitMB = 80
	memory.Pace(ctx, int64(s.MemoryMB-outsideLimitMB)*1e6)
}
