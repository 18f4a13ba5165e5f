// Package page is the one pager. A list says how to fetch candidates and how
// to admit them; the pager refills past what is hidden, keeps to a budget, and
// makes the cursors.
package page

import (
	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
)

const (
	DefaultSize = 20
	MaxSize     = 100
)

// Request is a client's `first` and `after`.
type Request struct {
	First int
	After string
}

// NewRequest applies the defaults to the arguments.
func NewRequest(first *int, after *string) Request {
	return Request{lo.FromPtrOr(first, DefaultSize), lo.FromPtrOr(after, "")}
}

// CheckSize takes a client's `first`.
func CheckSize(first int) error {
	if first < 1 || first > MaxSize {
		return fault.BadInput("first", "first must be from 1 to %d", MaxSize)
	}
	return nil
}

// Page is a Relay connection.
type Page[E any] struct {
	Edges    []E
	PageInfo Info
	Scan     Scan
}

// Shorthands for lists whose edges hold only a node.
type (
	Of[N any]        = Page[*Edge[N]]
	ListOf[C, N any] = List[C, *Edge[N]]
	On[N any]        = Verdict[*Edge[N]]
)

// Edge is a node and its cursor. An edge type with more fields embeds it.
type Edge[N any] struct {
	Node N
	seal func() string
}

// Cursor encrypts on demand, since few clients ask for each edge's cursor.
func (e *Edge[N]) Cursor() string { return e.seal() }

func (e *Edge[N]) setCursor(seal func() string) { e.seal = seal }

// AnyEdge is a pointer to an Edge, or to a type that embeds one.
type AnyEdge interface{ setCursor(func() string) }

// Info is Relay's PageInfo.
type Info struct {
	HasNextPage     bool
	HasPreviousPage bool
	StartCursor     string
	EndCursor       string
}

// Scan tells how a page was filled.
type Scan struct {
	Source              Source
	ItemsReturned       int
	ScanBudgetExhausted bool
	// Scanned and Filtered reveal that hidden items exist, so they need the diagnostics scope.
	Scanned  int
	Filtered map[Reason]int
}

// Source is where candidates came from.
type Source string

const (
	Projection Source = "PROJECTION"
	Postgres   Source = "OWNER"
)

// Reason is why a candidate was left out.
type Reason string

const (
	Deleted           Reason = "DELETED"
	AuthorUnavailable Reason = "AUTHOR_UNAVAILABLE"
	Blocked           Reason = "BLOCKED"
	Muted             Reason = "MUTED"
	Audience          Reason = "AUDIENCE"
	Community         Reason = "COMMUNITY"
	Hidden            Reason = "HIDDEN"
	AlreadyShown      Reason = "ALREADY_SHOWN"
	Stale             Reason = "STALE_CANDIDATE"
)

// Verdict is the decision on one candidate: an edge, or the reason to leave it out.
type Verdict[E any] struct {
	Edge   E
	Reason Reason
	// Group optionally names other candidates that are hidden for the same reason, such as all by one
	// author. A nested list's later rounds skip them, so they use none of its budget.
	Group string
}

// Admit makes a plain edge of a node. A reason that is not empty leaves it out.
func Admit[N any](node N, unless Reason) On[N] {
	return On[N]{Edge: &Edge[N]{Node: node}, Reason: unless}
}
