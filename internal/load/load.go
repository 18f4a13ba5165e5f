// Package load batches the single reads that GraphQL fields make concurrently. Loaders live in a scope: one
// query, one mutation field or one subscription event. No permission is cached for longer.
package load

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/graph-gophers/dataloader/v7"
)

// gatherFor is how long a batch waits for more keys. The library's default, 16 ms, would dwarf a page's own time.
const gatherFor = time.Millisecond

type (
	scopeKey struct{}
	waitKey  struct{}
)

// WithWait replaces how long a batch waits for more keys. Tests that count round trips lengthen it.
func WithWait(ctx context.Context, wait time.Duration) context.Context {
	return context.WithValue(ctx, waitKey{}, wait)
}

// NewScope starts with empty loaders.
func NewScope(ctx context.Context) context.Context {
	return context.WithValue(ctx, scopeKey{}, &sync.Map{})
}

// inScope returns the scope's value for a key, made on first use.
func inScope[T any](ctx context.Context, key any, create func() T) T {
	scope := ctx.Value(scopeKey{}).(*sync.Map)
	value, ok := scope.Load(key)
	if !ok {
		value, _ = scope.LoadOrStore(key, create())
	}
	return value.(T)
}

// Once computes one value for each scope and key.
func Once[T any](ctx context.Context, key any, compute func() (T, error)) (T, error) {
	return inScope(ctx, key, func() func() (T, error) { return sync.OnceValues(compute) })()
}

// Loader reads by key, in batches.
type Loader[K comparable, V any] struct {
	fetch func(context.Context, []K) (map[K]V, error)
}

// New takes the function that reads many keys. A key that it leaves out loads as the zero value.
func New[K comparable, V any](fetch func(context.Context, []K) (map[K]V, error)) *Loader[K, V] {
	return &Loader[K, V]{fetch}
}

// Load waits for the batch that the key joins.
func (l *Loader[K, V]) Load(ctx context.Context, key K) (V, error) {
	return l.in(ctx).Load(ctx, key)()
}

// LoadAll returns a value for each key.
func (l *Loader[K, V]) LoadAll(ctx context.Context, keys []K) ([]V, error) {
	values, errs := l.in(ctx).LoadMany(ctx, keys)()
	return values, cmp.Or(errs...)
}

func (l *Loader[K, V]) in(ctx context.Context) *dataloader.Loader[K, V] {
	return inScope(ctx, l, func() *dataloader.Loader[K, V] {
		wait, _ := ctx.Value(waitKey{}).(time.Duration)
		return dataloader.NewBatchedLoader(l.batch, dataloader.WithWait[K, V](cmp.Or(wait, gatherFor)), dataloader.WithInputCapacity[K, V](64))
	})
}

func (l *Loader[K, V]) batch(ctx context.Context, keys []K) []*dataloader.Result[V] {
	values, err := l.fetch(ctx, keys)
	return xslices.Map(keys, func(key K) *dataloader.Result[V] { return &dataloader.Result[V]{Data: values[key], Error: err} })
}
