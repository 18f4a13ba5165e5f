package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/internal/store/pg"
	feedstore "github.com/refract/refract/projections/feed"
	"github.com/refract/refract/readers/feed/db"
)

// ForYou reads the ranked feed. Each first page keeps its ranking as a pool, so
// that the order holds while the viewer pages.
type ForYou struct {
	Feeds
	Pools    *feedstore.Pools
	Features *feedstore.Features
	Cache    *cache.Cache
}

func shownTo(viewer social.UserID) cache.Recent {
	return cache.Recent{Key: fmt.Sprint("shown:", viewer), For: 24 * time.Hour, Most: 500}
}

// A ranked entry's key packs its rank, which counts down, with the index of its reason here.
var recallReasons = []FeedReason{FollowedAuthor, LikedByFollowed, Topic, Trending}

func rankedEntry(rank int, reason FeedReason, post social.PostID) page.Position {
	return page.Position{Key: int64(rank*len(recallReasons) + slices.Index(recallReasons, reason)), ID: post}
}

func reasonOf(entry page.Position) FeedReason {
	return recallReasons[entry.Key%int64(len(recallReasons))]
}

// Page gives everyone without a profile the same ranking, and remembers nothing of them.
func (f ForYou) Page(ctx context.Context, request page.Request) (*FeedConnection, error) {
	scan, err := facts.Read(ctx, f.Gate.Facts, func(v *facts.View) *rankedScan {
		return &rankedScan{ForYou: f, viewer: v.Viewer(auth.From(ctx).Subject), began: v.Began()}
	})
	if err != nil {
		return nil, err
	}
	result, err := page.List[page.Position, *FeedEdge]{
		Scope: f.scope(ctx, ForYouKind), Carry: &scan.pin, Source: new(page.Projection), Fetch: scan.fetch, Admit: scan.admit,
	}.Fill(ctx, request)
	if err != nil {
		return nil, err
	}
	if skipped := scan.shownBefore - len(lo.Filter(result.Edges, func(edge *FeedEdge, _ int) bool { return scan.shown[edge.Node.ID] > 0 })); skipped > 0 {
		result.Scan.Filtered[page.AlreadyShown] = skipped
		result.Scan.Scanned += skipped
	}
	if scan.viewer != 0 {
		f.Cache.Remember(ctx, shownTo(scan.viewer), xslices.Map(result.Edges, func(edge *FeedEdge) int64 { return edge.Node.ID }))
	}
	return &FeedConnection{result, scan.pin}, nil
}

type rankedScan struct {
	ForYou
	viewer social.UserID
	began  facts.Moment
	pin    pin
	// ranking is set on a first page, which need not read back what it has just made.
	ranking []page.Position
	// shown numbers the posts that the viewer was shown, oldest first. shownBefore counts those that are in the ranking.
	shown       map[social.PostID]int
	shownBefore int
}

func (s *rankedScan) ref() feedstore.Ref {
	return feedstore.Ref{User: s.viewer, Version: s.pin.Pool}
}

func (s *rankedScan) fetch(ctx context.Context, after *page.Position, limit int) (entries []page.Position, err error) {
	if s.pin.Pool == 0 {
		s.pin = pinAt(s.began)
		s.pin.Pool = 1 + rand.Int64N(1<<53)
		if s.ranking, err = s.unshownFirst(ctx, limit); err == nil {
			err = s.Pools.Save(ctx, s.ref(), s.ranking)
		}
	}
	switch position := lo.FromPtrOr(after, page.Top); {
	case err != nil:
	case s.ranking != nil:
		entries = feedstore.After(s.ranking, position)
	default:
		if entries, err = s.Pools.Slice(ctx, s.ref(), position); errors.Is(err, feedstore.ErrExpired) {
			err = fault.BadCursor("after")
		}
	}
	return entries[:min(len(entries), limit)], err
}

// rankingTTL is how long a refresh may reuse the last ranking, and so miss a new post.
const rankingTTL = 30 * time.Second

// unshownFirst returns a ranking with the posts already shown at its end. Ranking costs several times as much as the page,
// so a recent one is reused while it has enough unshown posts and the viewer's taste is unchanged.
func (s *rankedScan) unshownFirst(ctx context.Context, limit int) ([]page.Position, error) {
	taste, err := db.New(s.Gate.Main).TasteVersion(ctx, s.viewer)
	if err != nil && (s.viewer != 0 || !pg.NoRows(err)) {
		return nil, err
	}
	key := fmt.Sprintf("ranking:%d:%s", s.viewer, taste)
	s.shown = s.Cache.Recall(ctx, shownTo(s.viewer))
	if ranking, found := cache.GetJSON[[]page.Position](ctx, s.Cache, key); found {
		if ranking = s.putShownLast(ranking); len(ranking)-s.shownBefore >= 2*limit {
			return ranking, nil
		}
	}
	ranking, err := s.rank(ctx)
	if err != nil {
		return nil, err
	}
	s.Cache.SetJSON(ctx, rankingTTL, key, ranking)
	return s.putShownLast(ranking), nil
}

// putShownLast moves what has been shown to the end, with what was shown longest ago first, and renumbers the entries.
func (s *rankedScan) putShownLast(ranking []page.Position) []page.Position {
	slices.SortStableFunc(ranking, func(a, b page.Position) int { return cmp.Compare(s.shown[a.ID], s.shown[b.ID]) })
	for i, entry := range ranking {
		ranking[i] = rankedEntry(len(ranking)-i, reasonOf(entry), entry.ID)
	}
	s.shownBefore = len(lo.Filter(ranking, func(entry page.Position, _ int) bool { return s.shown[entry.ID] > 0 }))
	return ranking
}

func (s *rankedScan) rank(ctx context.Context) ([]page.Position, error) {
	recall := &recall{ForYou: s.ForYou, viewer: s.viewer, shown: s.shown, found: map[social.PostID]*recalled{}}
	if err := recall.run(ctx); err != nil {
		return nil, err
	}
	ids := slices.Concat(recall.taste.Order(recall.candidates, *s.pin.Moment.Time()), recall.repeats)
	ranking := make([]page.Position, len(ids))
	for i, id := range ids {
		ranking[i] = rankedEntry(len(ranking)-i, recall.found[id].reason, id)
	}
	return ranking, nil
}

// admit prefers a reason of the FOLLOWING feed, if one applies now.
func (s *rankedScan) admit(ctx context.Context, entries []page.Position) ([]page.Verdict[*FeedEdge], error) {
	why := make(belongings, len(entries))
	posts, err := s.Gate.PostsWith(ctx, page.IDs(entries), why.note)
	return xslices.Map(entries, func(entry page.Position) page.Verdict[*FeedEdge] {
		return verdict(posts[entry.ID], why[entry.ID], lo.Ternary(reasonOf(entry) == FollowedAuthor, "", reasonOf(entry)))
	}), err
}
