package page

import (
	"context"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/load"
)

// Nested is a list that each of many parents has, such as a post's replies. The pages that one query asks for concurrently share their round trips.
type Nested[C any, E AnyEdge] struct {
	scans *load.Loader[*scan[C, E], struct{}]
}

// Start is where one parent's list resumes. After is nil at the beginning.
type Start[C any] struct {
	Parent int64
	After  *C
	// Skipped names the groups of candidates that are known to be hidden.
	Skipped []string
}

// NewNested takes a fetch that returns up to limit candidates for each start.
func NewNested[C any, E AnyEdge](fetch func(ctx context.Context, starts []Start[C], limit int) ([][]C, error), admit Admission[C, E]) *Nested[C, E] {
	return &Nested[C, E]{load.New(func(ctx context.Context, scans []*scan[C, E]) (map[*scan[C, E]]struct{}, error) {
		return nil, run(ctx, scans, admit, func(ctx context.Context, scans []*scan[C, E], limit int) ([][]C, error) {
			return fetch(ctx, xslices.Map(scans, func(s *scan[C, E]) Start[C] { return Start[C]{s.parent, s.position, s.skipped} }), limit)
		})
	})}
}

// Fill makes one parent's page.
func (n *Nested[C, E]) Fill(ctx context.Context, scope Scope, parent int64, request Request) (*Page[E], error) {
	s, err := begin[C, E](scope, nil, request)
	if err != nil {
		return nil, err
	}
	s.parent = parent
	if _, err := n.scans.Load(ctx, s); err != nil {
		return nil, err
	}
	return s.page(), nil
}
