// Package each converts slices, which the standard library leaves to loops.
package each

import (
	"cmp"
	"slices"
)

// To converts each element.
func To[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, element := range from {
		to[i] = convert(element)
	}
	return to
}

// By indexes elements by a key.
func By[K comparable, V any](values []V, key func(V) K) map[K]V {
	byKey := make(map[K]V, len(values))
	for _, value := range values {
		byKey[key(value)] = value
	}
	return byKey
}

// Distinct returns the elements in order, each once.
func Distinct[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
