package bench

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

// BenchmarkRefusals times each way to ask for too much, the client's encoding included, and reports what the process keeps of them all.
func BenchmarkRefusals(b *testing.B) {
	client := apptest.Start(b, apptest.Option{"RATE_LIMIT": "1000000000"}).Anonymous()
	excesses := apptest.Excesses()
	taken := make([]samples, len(excesses))
	before := liveHeap()
	for n := 0; b.Loop(); n++ {
		for i, excess := range excesses {
			query := fmt.Sprint(excess.Query, " # ", n)
			taken[i].measure(func() { require.Equal(b, "LIMIT_EXCEEDED", client.Try(query, excess.Variables).Code()) })
		}
	}
	b.ReportMetric((liveHeap()-before)/1e6, "kept-MB")
	for i, excess := range excesses {
		taken[i].report(b, strings.ReplaceAll(excess.Name, " ", "_"))
	}
}

func liveHeap() float64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&memory)
	return float64(memory.HeapAlloc)
}
