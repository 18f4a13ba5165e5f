// Package memory makes bounded caches in the process itself, and paces its garbage collector.
package memory

import "github.com/maypok86/otter/v2"

// Cache is an interface so that the packages which only hold one need not compile the library's generic code again.
type Cache[K comparable, V any] interface {
	GetIfPresent(K) (V, bool)
	Set(K, V) (V, bool)
	SetIfAbsent(K, V) (V, bool)
	Invalidate(K) (V, bool)
	WeightedSize() uint64
}

// New makes a cache that evicts what is least used, once its entries' weights add up to the budget.
func New[K comparable, V any](budget uint64, weigh func(K, V) int) Cache[K, V] {
	return otter.Must(&otter.Options[K, V]{MaximumWeight: budget, Weigher: func(key K, value V) uint32 { return uint32(weigh(key, value)) }})
}
