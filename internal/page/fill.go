package page

import (
	"context"

	"github.com/refract/refract/internal/fault"
)

// The scan budget of one page.
const (
	maxRounds     = 10
	maxCandidates = 500
	// MaxBatch is the most candidates that one round asks for.
	MaxBatch = 128
	// spare candidates let the first round fill a page that loses a few.
	spare = 5
)

// List describes one list. A candidate C is also a position: its JSON form goes
// into cursors, so fields that do not order the list are tagged `json:"-"`.
type List[C any, E edge] struct {
	Scope Scope
	// Carry optionally points at state that passes from page to page. It is read
	// from the cursor before the scan, and written into each cursor after it.
	Carry any
	// Source optionally points at where Fetch found its candidates. Without it, that is the owner.
	Source *Source
	Fetch  Fetch[C]
	// Admit returns a verdict for each candidate.
	Admit func(ctx context.Context, candidates []C) ([]Verdict[E], error)
}

// Fetch returns the next candidates; after is nil at the start. Fewer than limit means the end.
type Fetch[C any] func(ctx context.Context, after *C, limit int) ([]C, error)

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
	for s.wanted() > 0 {
		candidates, err := l.Fetch(ctx, s.position, s.wanted())
		if err != nil {
			return nil, err
		}
		var verdicts []Verdict[E]
		if len(candidates) > 0 {
			if verdicts, err = l.Admit(ctx, candidates); err != nil {
				return nil, err
			}
		}
		s.take(candidates, verdicts)
	}
	if l.Source != nil {
		s.stats.Source = *l.Source
	}
	return s.page(), nil
}

// scan is one page being filled. It looks for one edge more than it needs, so
// that hasNextPage promises something that the viewer can see.
type scan[C any, E edge] struct {
	scope    Scope
	carry    any
	request  Request
	start    *C
	position *C
	admitted []*C
	edges    []E
	stats    Scan
	rounds   int
	ended    bool
	sawMore  bool
}

func begin[C any, E edge](scope Scope, carry any, request Request) (*scan[C, E], error) {
	if err := request.check(); err != nil {
		return nil, err
	}
	from := cursor[C]{Carry: carry}
	if request.After != "" && !scope.Open(request.After, &from) {
		return nil, fault.BadCursor("after")
	}
	return &scan[C, E]{
		scope: scope, carry: carry, request: request, start: from.After, position: from.After,
		edges: make([]E, 0, request.First), stats: Scan{Source: Owner, Filtered: map[Reason]int{}},
	}, nil
}

// wanted is the size of the next round, 0 when the scan is over. Rounds double,
// since a round that fell short suggests a long hidden stretch.
func (s *scan[C, E]) wanted() int {
	if s.ended || s.sawMore || s.rounds == maxRounds {
		return 0
	}
	return min((s.request.First+spare)<<s.rounds, MaxBatch, maxCandidates-s.stats.Scanned)
}

func (s *scan[C, E]) take(candidates []C, verdicts []Verdict[E]) {
	s.ended = len(candidates) < s.wanted()
	s.rounds++
	for i, verdict := range verdicts {
		switch {
		case verdict.Reason != "":
			s.stats.Filtered[verdict.Reason]++
		case len(s.edges) == s.request.First:
			s.sawMore = true
			s.position = s.admitted[len(s.admitted)-1]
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
		edge.setCursor(seal(s.admitted[i]))
	}
	info := Info{HasNextPage: s.sawMore || !s.ended, HasPreviousPage: s.start != nil, EndCursor: seal(s.position)}
	if len(s.edges) > 0 {
		info.StartCursor = seal(s.admitted[0])
	} else {
		info.StartCursor = seal(s.start)
	}
	s.stats.ItemsReturned = len(s.edges)
	s.stats.ScanBudgetExhausted = info.HasNextPage && len(s.edges) < s.request.First
	return &Page[E]{Edges: s.edges, PageInfo: info, Scan: s.stats}
}
