package page

import (
	"slices"

	"github.com/refract/refract/internal/fault"
)

// The scan budget of one page.
const (
	maxRounds     = 10
	maxCandidates = 500
	// MaxBatch is the most candidates that one round asks for.
	MaxBatch = 128
	// spare extra candidates let the first round fill the page even if a few are hidden.
	spare = 3
)

// scan is one page being filled. It looks for one edge more than it needs, so that hasNextPage is true only if the viewer can see more.
type scan[C any, E AnyEdge] struct {
	// parent tells a nested list's scans apart.
	parent   int64
	scope    Scope
	carry    any
	request  Request
	start    *C
	position *C
	admitted []*C
	edges    []E
	skipped  []string
	stats    Scan
	budget   int
	rounds   int
	ended    bool
	sawMore  bool
}

func begin[C any, E AnyEdge](scope Scope, carry any, request Request) (*scan[C, E], error) {
	if err := CheckSize(request.First); err != nil {
		return nil, err
	}
	from := cursor[C]{Carry: carry}
	if request.After != "" && !scope.Open(request.After, &from) {
		return nil, fault.BadCursor("after")
	}
	return &scan[C, E]{
		scope: scope, carry: carry, request: request, start: from.After, position: from.After, budget: maxCandidates,
		edges: make([]E, 0, request.First), stats: Scan{Source: Postgres, Filtered: map[Reason]int{}},
	}, nil
}

// wanted is the size of the next round, 0 when the scan is over. Rounds double, since a short one suggests many hidden candidates in a row.
func (s *scan[C, E]) wanted() int {
	if s.ended || s.sawMore || s.rounds == maxRounds {
		return 0
	}
	return min((s.request.First+spare)<<s.rounds, MaxBatch, s.budget-s.stats.Scanned)
}

func (s *scan[C, E]) take(candidates []C, verdicts []Verdict[E]) {
	s.ended = len(candidates) < s.wanted()
	s.rounds++
	for i, verdict := range verdicts {
		switch {
		case verdict.Reason != "":
			s.stats.Filtered[verdict.Reason]++
			if verdict.Group != "" && !slices.Contains(s.skipped, verdict.Group) {
				s.skipped = append(s.skipped, verdict.Group)
			}
		case len(s.edges) == s.request.First:
			s.sawMore = true
			return
		default:
			s.edges, s.admitted = append(s.edges, verdict.Edge), append(s.admitted, &candidates[i])
		}
		s.stats.Scanned++
		s.position = &candidates[i]
	}
}

func (s *scan[C, E]) page() *Page[E] {
	seal := func(position *C) string { return s.scope.Seal(cursor[C]{position, s.carry}) }
	for i, edge := range s.edges {
		edge.setCursor(func() string { return seal(s.admitted[i]) })
	}
	first, last := s.start, s.start
	if len(s.admitted) > 0 {
		first, last = s.admitted[0], s.admitted[len(s.admitted)-1]
	}
	// The end cursor points at a hidden candidate only if the budget ran out. Otherwise it would
	// reveal that a hidden post exists, and in a search what it contains.
	outOfBudget := !s.ended && !s.sawMore
	if outOfBudget {
		last = s.position
	}
	info := Info{HasNextPage: s.sawMore || outOfBudget, HasPreviousPage: s.start != nil, StartCursor: seal(first), EndCursor: seal(last)}
	s.stats.ItemsReturned = len(s.edges)
	s.stats.ScanBudgetExhausted = info.HasNextPage && len(s.edges) < s.request.First
	s.stats.count(s.rounds)
	return &Page[E]{Edges: s.edges, PageInfo: info, Scan: s.stats}
}
