package readers

import (
	"context"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
)

// showing turns the viewer's own records, such as favorites, into what is shown of them.
type showing[R, V any] = func(context.Context, []R) ([]V, error)

// admitAll is the Admit of a list of the viewer's own records, where nothing is
// left out: what the gate hides becomes a placeholder.
func admitAll[R, V any](show showing[R, V]) func(context.Context, []R) ([]page.On[V], error) {
	return func(ctx context.Context, records []R) ([]page.On[V], error) {
		shown, err := show(ctx, records)
		return each.To(shown, func(node V) page.On[V] { return page.Admit(node, "") }), err
	}
}

// ownLoader loads the viewer's own records by a key.
func ownLoader[R, V any](
	gate *Gate, read func(context.Context, social.UserID, []int64) ([]R, error), show showing[R, V], key func(V) int64,
) *load.Loader[int64, V] {
	return load.New(func(ctx context.Context, keys []int64) (map[int64]V, error) {
		viewer, err := gate.Viewer(ctx)
		if err != nil || viewer == 0 {
			return nil, err
		}
		records, err := read(ctx, viewer, keys)
		if err != nil {
			return nil, err
		}
		shown, err := show(ctx, records)
		return each.By(shown, key), err
	})
}
