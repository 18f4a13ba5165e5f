// Package lists reads the lists that need no projection, since a PostgreSQL index has
// their order: profiles, followers, communities, threads, and the viewer's posts and history.
package lists

import (
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/gate"
)

// entry is a candidate from a PostgreSQL index: a time and an id, under a parent.
type entry struct {
	page.Position
	Parent int64 `json:"-"`
	// Group is shared by the entries that are hidden together, in a list that has such.
	Group string `json:"-"`
}

func entryIDs(entries []entry) []int64 {
	return xslices.Map(entries, func(e entry) int64 { return e.ID })
}

// Every query behind an indexed list takes and returns these shapes. See page_starts.
type (
	indexParams = struct {
		Parents []int64
		Ats     []time.Time
		Ids     []int64 //nolint:revive // sqlc's spelling
		Most    int
	}
	indexRow = struct {
		Slot int
		At   time.Time
		ID   int64
	}
	// A list that can skip whole groups takes these. See groups_skipped.
	groupedParams = struct {
		Parents       []int64
		Ats           []time.Time
		Ids           []int64 //nolint:revive // sqlc's spelling
		SkippingSlots []int64
		SkippedGroups []string
		Most          int
	}
	groupedRow = struct {
		Slot      int
		At        time.Time
		ID        int64
		GroupName string
	}
)

// The orders of an indexed list, as their starting positions.
var (
	newestFirst = page.Top
	oldestFirst = page.Position{}
)

// indexed is a list whose shape is simple enough for a PostgreSQL index to answer.
type indexed[E page.AnyEdge] struct {
	name   string
	gate   *gate.Gate
	nested *page.Nested[entry, E]
}

func newIndexed[P ~indexParams, R ~indexRow, E page.AnyEdge](
	g *gate.Gate, name string, order page.Position, query func(context.Context, P) ([]R, error), admit page.Admission[entry, E],
) indexed[E] {
	return newGrouped(g, name, order, func(ctx context.Context, p groupedParams) ([]groupedRow, error) {
		rows, err := query(ctx, P(indexParams{p.Parents, p.Ats, p.Ids, p.Most}))
		return xslices.Map(rows, func(row R) groupedRow {
			plain := indexRow(row)
			return groupedRow{Slot: plain.Slot, At: plain.At, ID: plain.ID}
		}), err
	}, admit)
}

func newGrouped[P ~groupedParams, R ~groupedRow, E page.AnyEdge](
	g *gate.Gate, name string, order page.Position, query func(context.Context, P) ([]R, error), admit page.Admission[entry, E],
) indexed[E] {
	return indexed[E]{name, g, page.NewNested(func(ctx context.Context, starts []page.Start[entry], limit int) ([][]entry, error) {
		params := groupedParams{Most: limit}
		for i, start := range starts {
			after := lo.FromPtrOr(start.After, entry{Position: order})
			params.Parents, params.Ats, params.Ids = append(params.Parents, start.Parent), append(params.Ats, after.Time()), append(params.Ids, after.ID)
			for _, group := range start.Skipped {
				params.SkippingSlots, params.SkippedGroups = append(params.SkippingSlots, int64(i+1)), append(params.SkippedGroups, group)
			}
		}
		rows, err := query(ctx, P(params))
		found := make([][]entry, len(starts))
		for _, row := range rows {
			row := groupedRow(row)
			found[row.Slot-1] = append(found[row.Slot-1], entry{page.At(row.At, row.ID), starts[row.Slot-1].Parent, row.GroupName})
		}
		return found, err
	}, admit)}
}

// of returns a page of one parent's list.
func (l indexed[E]) of(ctx context.Context, parent int64, request page.Request) (*page.Page[E], error) {
	viewer, err := l.gate.Viewer(ctx)
	if err != nil {
		return nil, err
	}
	return l.nested.Fill(ctx, l.gate.Cursors.Scope(l.name, viewer, parent), parent, request)
}

// Mine returns a page of the viewer's own list.
func (l indexed[E]) Mine(ctx context.Context, request page.Request) (*page.Page[E], error) {
	viewer, err := l.gate.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	return l.of(ctx, viewer, request)
}

type (
	indexedUsers = indexed[*page.Edge[*gate.User]]
	indexedPosts = indexed[*page.Edge[*gate.Post]]
)

// admitUsers admits the people whom the viewer can see, and those for whom the list makes an exception.
func admitUsers(g *gate.Gate, excepted gate.Exception) page.Admission[entry, *page.Edge[*gate.User]] {
	return func(ctx context.Context, entries []entry) ([]page.On[*gate.User], error) {
		users, err := g.UsersWith(ctx, entryIDs(entries), excepted)
		return xslices.Map(entries, func(e entry) page.On[*gate.User] { return users[e.ID].Verdict() }), err
	}
}

// hidesGroup tells whether what hides one entry hides the rest of its group too.
type hidesGroup func(gate.Result[gate.Post], entry) bool

// byAuthor is for the posts of one thread or community, grouped by who wrote them.
func byAuthor(post gate.Result[gate.Post], _ entry) bool {
	return post.HiddenAs == page.Blocked || post.HiddenAs == page.AuthorUnavailable
}

// byVisibility is for one person's posts. A post whose visibility changed since the fetch says nothing about its old group.
func byVisibility(post gate.Result[gate.Post], e entry) bool {
	return post.HiddenAs == page.Audience && string(post.Visibility) == e.Group
}

func admitPosts(g *gate.Gate, hides hidesGroup) page.Admission[entry, *page.Edge[*gate.Post]] {
	return func(ctx context.Context, entries []entry) ([]page.On[*gate.Post], error) {
		posts, err := g.Posts(ctx, entryIDs(entries))
		return xslices.Map(entries, func(e entry) page.On[*gate.Post] {
			return grouped(gate.Listed(posts[e.ID]).Verdict(), e, hides(posts[e.ID], e))
		}), err
	}
}

func grouped[E any](verdict page.Verdict[E], e entry, isHiddenWhole bool) page.Verdict[E] {
	if isHiddenWhole {
		verdict.Group = e.Group
	}
	return verdict
}
