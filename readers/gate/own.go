package gate

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/social"
)

// OwnLoader loads the viewer's own records, such as favorites, by a key. show gates what they refer to.
func OwnLoader[R, V any](
	gate *Gate, read func(context.Context, social.UserID, []int64) ([]R, error), show func(context.Context, []R) ([]V, error), key func(V) int64,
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
		return lo.KeyBy(shown, key), err
	})
}
