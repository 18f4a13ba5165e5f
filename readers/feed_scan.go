package readers

import (
	"context"
	"slices"
	"time"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/optional"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/feed"
	"github.com/refract/refract/readers/db"
)

// feedPin is what a feed's cursors hold still from the first page on. Times are in microseconds.
type feedPin struct {
	// Version is 0 when the owner answers.
	Version   int64 `json:"v"`
	Watermark int64 `json:"w"`
	Moment    int64 `json:"m"`
}

// feedScan finds the candidates of one page. They lie in three stretches:
//
//	moment … watermark   the merge, from the owner
//	watermark … tail     the pool
//	past the tail        the owner again
//
// Without a pool the owner answers for all three, in the same order. A first page
// starts from the viewer's front if there is one, and merges only what is newer than that.
type feedScan struct {
	Feeds
	pin       feedPin
	viewer    social.UserID
	source    page.Source
	firstPage bool
}

func (s *feedScan) fetch(ctx context.Context, after *page.Mark, limit int) (_ []page.Mark, err error) {
	if s.pin.Moment == 0 {
		return s.first(ctx, limit)
	}
	if s.viewer, err = s.Gate.RequireViewer(ctx); err != nil {
		return nil, err
	}
	return s.from(ctx, nil, optional.Or(after, page.Top), limit)
}

// first begins a first page, and leaves a front for the next one.
func (s *feedScan) first(ctx context.Context, limit int) ([]page.Mark, error) {
	subject, settled := auth.From(ctx).Subject, s.Pools.Settled()
	front := s.Pools.Front(ctx, subject)
	found, err := s.head(ctx, front, limit)
	switch {
	case err != nil || s.pin.Version == 0:
		s.source = page.Owner
		return found, err
	case front.Version == s.pin.Version:
		found, err = extend(ctx, found, front.Entries, page.Mark{Key: front.Through + 1}, limit, s.from)
	default:
		found, err = s.fromPool(ctx, found, page.Top, limit)
	}
	if err == nil && s.pin.Version != 0 {
		next := feed.Front{Version: s.pin.Version, Through: min(max(settled, s.pin.Watermark), s.pin.Moment), Entries: found}
		if len(found) < limit {
			next.Entries = append(slices.Clip(found), feed.End)
		}
		s.Pools.Advance(ctx, subject, front, next)
	}
	return found, err
}

// head finds the viewer, pins their pool, and reads the merge: what is newer than the front, or else than the pool.
func (s *feedScan) head(ctx context.Context, front feed.Front, limit int) (found []page.Mark, err error) {
	rows, err := projections.Ask(ctx, s.Pools.Owner, func() ([]db.FeedHeadRow, error) {
		return db.New(s.Gate.main).FeedHead(ctx, db.FeedHeadParams{
			Subject: auth.From(ctx).Subject, FrontVersion: front.Version, FrontThrough: time.UnixMicro(front.Through), Most: limit,
		})
	})
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fault.ErrProfileRequired
	}
	s.firstPage, s.viewer = true, rows[0].Viewer
	s.pin = feedPin{rows[0].Version, rows[0].Watermark.UnixMicro(), rows[0].Moment.UnixMicro()}
	rememberViewer(ctx, s.viewer)
	for _, row := range rows {
		if row.PostID != 0 {
			found = append(found, page.At(row.At, row.PostID))
		}
	}
	return found, nil
}

// from adds the candidates after a position to those found.
func (s *feedScan) from(ctx context.Context, found []page.Mark, position page.Mark, limit int) ([]page.Mark, error) {
	if s.pin.Version == 0 {
		return s.pastPool(ctx, found, position, limit)
	}
	if position.Key > s.pin.Watermark {
		merged, err := s.fromOwner(ctx, new(time.UnixMicro(s.pin.Watermark)), position, limit-len(found))
		if found = append(found, merged...); err != nil {
			return nil, err
		}
	}
	return s.fromPool(ctx, found, position, limit)
}

// fromPool continues what the merge found, and goes on to the owner where the pool gives out.
func (s *feedScan) fromPool(ctx context.Context, found []page.Mark, position page.Mark, limit int) ([]page.Mark, error) {
	if len(found) == limit {
		return found, nil
	}
	// Every position in the merge leads to the pool's first slice, under one cache key.
	if position.Key > s.pin.Watermark {
		position = page.Mark{Key: s.pin.Watermark + 1}
	}
	entries, err := s.Pools.Slice(ctx, feed.Ref{User: s.viewer, Kind: feed.Following, Version: s.pin.Version}, position)
	if err != nil {
		s.pin.Version = 0
	}
	return extend(ctx, found, entries, position, limit, s.pastPool)
}

// extend adds the entries that follow a position, and asks for more if they run out before the feed does.
func extend(
	ctx context.Context, found, entries []page.Mark, position page.Mark, limit int,
	more func(context.Context, []page.Mark, page.Mark, int) ([]page.Mark, error),
) ([]page.Mark, error) {
	for ; len(found) < limit; entries = entries[1:] {
		switch {
		case len(entries) == 0:
			return more(ctx, found, position, limit)
		case entries[0] == feed.End:
			return found, nil
		}
		found, position = append(found, entries[0]), entries[0]
	}
	return found, nil
}

func (s *feedScan) pastPool(ctx context.Context, found []page.Mark, position page.Mark, limit int) ([]page.Mark, error) {
	s.source = page.Owner
	rest, err := s.fromOwner(ctx, nil, position, limit-len(found))
	return append(found, rest...), err
}

func (s *feedScan) fromOwner(ctx context.Context, since *time.Time, position page.Mark, limit int) ([]page.Mark, error) {
	if position.Key > s.pin.Moment {
		position = page.Mark{Key: s.pin.Moment + 1}
	}
	rows, err := projections.Ask(ctx, s.Pools.Owner, func() ([]db.FeedCandidatesRow, error) {
		return db.New(s.Gate.main).FeedCandidates(ctx, db.FeedCandidatesParams{
			Viewer: s.viewer, Moment: time.UnixMicro(s.pin.Moment), LiveAt: time.UnixMicro(s.pin.Watermark), Since: since,
			BeforeAt: position.Time(), BeforeID: position.ID, Most: limit,
		})
	})
	return each.To(rows, func(row db.FeedCandidatesRow) page.Mark { return page.At(row.At, row.PostID) }), err
}

// wantsNewPool says whether a rebuild would make the reader's next pages better or cheaper.
func (s *feedScan) wantsNewPool(scan page.Scan) bool {
	mostlyHidden := scan.Scanned > 2*scan.ItemsReturned
	age := time.Duration(s.pin.Moment-s.pin.Watermark) * time.Microsecond
	return mostlyHidden || s.firstPage && (s.pin.Version == 0 || age > feed.MaxAge)
}
