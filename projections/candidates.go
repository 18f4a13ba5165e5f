package projections

import (
	"context"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/page"
)

// Candidates is one list that both a projection and its owner can answer, in
// the same order and from the same positions.
type Candidates[C any] struct {
	Projected, Owned page.Fetch[C]
}

// From reads from the source, and switches it to the owner if the projection fails.
func (c Candidates[C]) From(source *page.Source) page.Fetch[C] {
	return func(ctx context.Context, after *C, limit int) ([]C, error) {
		if *source == page.Projection {
			if found, err := c.Projected(ctx, after, limit); !fault.Is(err, fault.CodeUnavailable) {
				return found, err
			}
			*source = page.Owner
		}
		return c.Owned(ctx, after, limit)
	}
}
