package page

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/load"
)

var sealer = NewSealer("secret")

// numbers is a list of the candidates 1 to length. It records the size of each round.
type numbers struct {
	length int
	hidden func(int) bool
	rounds []int
}

func (n *numbers) fetch(_ context.Context, after *int, limit int) ([]int, error) {
	n.rounds = append(n.rounds, limit)
	from := lo.FromPtr(after)
	return lo.RangeFrom(from+1, min(limit, n.length-from)), nil
}

func (n *numbers) admit(_ context.Context, candidates []int) ([]On[int], error) {
	return xslices.Map(candidates, func(c int) On[int] {
		if n.hidden != nil && n.hidden(c) {
			return On[int]{Reason: Blocked, Group: "blocked"}
		}
		return Admit(c, "")
	}), nil
}

func (n *numbers) list() ListOf[int, int] {
	return ListOf[int, int]{Scope: sealer.Scope("numbers"), Fetch: n.fetch, Admit: n.admit}
}

func fill(t *testing.T, list ListOf[int, int], first int, after string) *Of[int] {
	t.Helper()
	page, err := list.Fill(t.Context(), Request{first, after})
	require.NoError(t, err)
	return page
}

func nodes(page *Of[int]) []int {
	return xslices.Map(page.Edges, func(e *Edge[int]) int { return e.Node })
}

func TestPagingShowsEachVisibleCandidateOnceAndInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		length, share := random.IntN(1500), []float64{1, 0.5, 0.002}[random.IntN(3)]
		visible := lo.Filter(lo.RangeFrom(1, length), func(_ int, _ int) bool { return random.Float64() < share })
		n := &numbers{length: length, hidden: func(c int) bool { _, found := slices.BinarySearch(visible, c); return !found }}
		shown := []int{}
		for info := (Info{HasNextPage: true}); info.HasNextPage; {
			first := 1 + random.IntN(MaxSize)
			page := fill(t, n.list(), first, info.EndCursor)
			info, shown = page.PageInfo, append(shown, nodes(page)...)
			require.LessOrEqual(t, len(page.Edges), first)
			require.LessOrEqual(t, page.Scan.Scanned, maxCandidates)
			require.Equal(t, info.HasNextPage && len(page.Edges) < first, page.Scan.ScanBudgetExhausted)
		}
		require.True(t, slices.Equal(visible, shown), "%v, not %v", shown, visible)
	}
}

func TestRoundsDoubleUntilThePageIsFull(t *testing.T) {
	n := &numbers{length: 1000, hidden: func(c int) bool { return c <= 40 }}
	page := fill(t, n.list(), 2, "")
	require.Equal(t, []int{41, 42}, nodes(page))
	require.Equal(t, []int{5, 10, 20, 40}, n.rounds)
	require.Equal(t, Scan{Source: Postgres, ItemsReturned: 2, Scanned: 42, Filtered: map[Reason]int{Blocked: 40}}, page.Scan)
}

func TestAPageStopsAtItsBudgetAndTheNextResumesThere(t *testing.T) {
	list := (&numbers{length: 1000, hidden: func(c int) bool { return c != maxCandidates+1 }}).list()
	empty := fill(t, list, 20, "")
	require.Equal(t, Scan{Source: Postgres, ScanBudgetExhausted: true, Scanned: maxCandidates, Filtered: map[Reason]int{Blocked: maxCandidates}}, empty.Scan)
	require.Equal(t, []int{maxCandidates + 1}, nodes(fill(t, list, 20, empty.PageInfo.EndCursor)))

	list.RandomBudget = true
	budgets := lo.Times(20, func(int) int { return fill(t, list, 20, "").Scan.Scanned })
	require.True(t, maxCandidates/2 < slices.Min(budgets) && slices.Min(budgets) < slices.Max(budgets) && slices.Max(budgets) <= maxCandidates, budgets)
}

func TestHiddenCandidatesLeaveNoTraceInPageInfo(t *testing.T) {
	for _, first := range []int{3, 20} {
		alone := fill(t, (&numbers{length: 3}).list(), first, "")
		require.False(t, alone.PageInfo.HasNextPage)
		require.Equal(t, alone.PageInfo, fill(t, (&numbers{length: 90, hidden: func(c int) bool { return c > 3 }}).list(), first, "").PageInfo)
	}
}

func TestAnEdgesCursorResumesAfterItWithTheCarriedState(t *testing.T) {
	list, carried := (&numbers{length: 9}).list(), ""
	list.Carry = new("from the first page")
	first := fill(t, list, 3, "")
	require.Equal(t, Info{true, false, first.Edges[0].Cursor(), first.Edges[2].Cursor()}, first.PageInfo)

	list.Carry = &carried
	next := fill(t, list, 2, first.Edges[1].Cursor())
	require.Equal(t, []int{3, 4}, nodes(next))
	require.True(t, next.PageInfo.HasPreviousPage)
	require.Equal(t, "from the first page", carried)
}

func TestBadRequestsAndErrorsGiveNoPage(t *testing.T) {
	list := (&numbers{length: 9}).list()
	for request, code := range map[Request]fault.Code{
		{0, ""}: fault.CodeBadInput, {MaxSize + 1, ""}: fault.CodeBadInput,
		{1, "nonsense"}: fault.CodeBadCursor, {1, sealer.Scope("another list").Seal(cursor[int]{})}: fault.CodeBadCursor,
	} {
		_, err := list.Fill(t.Context(), request)
		require.True(t, fault.Is(err, code), "%v: %v", request, err)
	}
	down, noFetch, noGate := errors.New("down"), list, list
	noFetch.Fetch = func(context.Context, *int, int) ([]int, error) { return []int{1}, down }
	noGate.Admit = func(context.Context, []int) ([]On[int], error) { return []On[int]{Admit(1, "")}, down }
	for _, broken := range []ListOf[int, int]{noFetch, noGate} {
		page, err := broken.Fill(t.Context(), Request{First: 5})
		require.ErrorIs(t, err, down)
		require.Nil(t, page)
	}
}

func TestThePagesOfManyParentsShareEachRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock lets every parent join the first batch
		n := &numbers{length: 1000, hidden: func(c int) bool { return c > 100 && c <= 110 }}
		var rounds [][]Start[int]
		nested := NewNested(func(ctx context.Context, starts []Start[int], limit int) ([][]int, error) {
			rounds = append(rounds, starts)
			return xslices.Map(starts, func(s Start[int]) []int {
				return lo.Must(n.fetch(ctx, new(lo.FromPtrOr(s.After, 100*int(s.Parent))), limit))
			}), nil
		}, n.admit)
		var parents sync.WaitGroup
		ctx := load.NewScope(t.Context())
		for parent, want := range [][]int{{1, 2, 3}, {111}, {201, 202}} {
			parents.Go(func() {
				if page, err := nested.Fill(ctx, sealer.Scope(parent), int64(parent), Request{First: len(want)}); assert.NoError(t, err) {
					assert.Equal(t, want, nodes(page))
				}
			})
		}
		parents.Wait()
		require.Len(t, rounds[0], 3)
		require.Equal(t, [][]Start[int]{{{Parent: 1, After: new(104), Skipped: []string{"blocked"}}}}, rounds[1:], "only the short page goes on")
	})
}
