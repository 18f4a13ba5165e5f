package telemetry

import (
	"context"
	"maps"
	"sync"
)

// Trips counts calls by store.
type Trips struct {
	mu      sync.Mutex
	byStore map[string]int
}

type tripsKey struct{}

// CountTrips starts counting the store calls that are made under the returned context.
func CountTrips(ctx context.Context) (context.Context, *Trips) {
	trips := &Trips{byStore: map[string]int{}}
	return context.WithValue(ctx, tripsKey{}, trips), trips
}

// RecordTrip counts one call, if anyone is counting.
func RecordTrip(ctx context.Context, store string) {
	if trips, ok := ctx.Value(tripsKey{}).(*Trips); ok {
		trips.mu.Lock()
		defer trips.mu.Unlock()
		trips.byStore[store]++
	}
}

// ByStore returns the counts so far.
func (t *Trips) ByStore() map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.byStore)
}
