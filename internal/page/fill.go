package page

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/bradenaw/juniper/xslices"
)

// List describes one list. A candidate C is also a position: its JSON form goes
// into cursors, so fields that do not order the list are tagged `json:"-"`.
type List[C any, E AnyEdge] struct {
	Scope Scope
	// Carry optionally points at state that passes from page to page. It is read from the cursor before the scan, and written into each cursor after it.
	Carry any
	// Source optionally points at where Fetch found its candidates. The default is PostgreSQL.
	Source *Source
	// RandomBudget is for searches. With a fixed budget, a viewer could add matching posts up to one
	// short of it, and learn from hasNextPage whether a hidden post matches too.
	RandomBudget bool
	Fetch        Fetch[C]
	Admit        Admission[C, E]
}

// Fetch returns the next candidates; after is nil at the start. Fewer than limit means the end.
type Fetch[C any] func(ctx context.Context, after *C, limit int) ([]C, error)

// Admission returns a verdict for each candidate.
type Admission[C, E any] = func(ctx context.Context, candidates []C) ([]Verdict[E], error)

// cursor is what a sealed cursor holds.
type cursor[C any] struct {
	After *C  `json:"a,omitempty"`
	Carry any `json:"c,omitempty"`
}

// OpenCarry reads just the carried state of a list's cursor.
func OpenCarry(scope Scope, sealed string, carry any) bool {
	return scope.Open(sealed, &cursor[any]{Carry: carry})
}

// Fill makes one page.
func (l List[C, E]) Fill(ctx context.Context, request Request) (*Page[E], error) {
	s, err := begin[C, E](l.Scope, l.Carry, request)
	if err != nil {
		return nil, err
	}
	if l.RandomBudget {
		s.budget -= rand.IntN(maxCandidates / 2)
	}
	err = run(ctx, []*scan[C, E]{s}, l.Admit, func(ctx context.Context, _ []*scan[C, E], limit int) ([][]C, error) {
		candidates, err := l.Fetch(ctx, s.position, limit)
		return [][]C{candidates}, err
	})
	if err != nil {
		return nil, err
	}
	if l.Source != nil {
		s.stats.Source = *l.Source
	}
	return s.page(), nil
}

// run advances several scans together, with one fetch and one admission for each round.
func run[C any, E AnyEdge](
	ctx context.Context, scans []*scan[C, E], admit Admission[C, E], fetch func(context.Context, []*scan[C, E], int) ([][]C, error),
) error {
	for {
		if scans = slices.DeleteFunc(slices.Clone(scans), func(s *scan[C, E]) bool { return s.wanted() == 0 }); len(scans) == 0 {
			return nil
		}
		batches, err := fetch(ctx, scans, slices.Max(xslices.Map(scans, (*scan[C, E]).wanted)))
		if err != nil {
			return err
		}
		for i, s := range scans {
			batches[i] = batches[i][:min(len(batches[i]), s.wanted())]
		}
		var verdicts []Verdict[E]
		if candidates := slices.Concat(batches...); len(candidates) > 0 {
			if verdicts, err = admit(ctx, candidates); err != nil {
				return err
			}
		}
		for i, s := range scans {
			s.take(batches[i], verdicts[:len(batches[i])])
			verdicts = verdicts[len(batches[i]):]
		}
	}
}
