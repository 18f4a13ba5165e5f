package readers

import (
	"context"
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

const (
	// A pool is replaced at this age, which is when someone else's restored post rejoins.
	maxPoolAge = 10 * time.Minute
	// A pool is also replaced once this many posts have to be merged in.
	maxMerged = 20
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
//	moment … watermark   the merge, from the owner, never cached
//	watermark … tail     the pool
//	past the tail        the owner again
//
// Without a pool the owner answers for all three, in the same order.
type feedScan struct {
	Feeds
	pin       feedPin
	viewer    social.UserID
	source    page.Source
	firstPage bool
	merged    int
}

func (s *feedScan) fetch(ctx context.Context, after *page.Mark, limit int) ([]page.Mark, error) {
	position := optional.Or(after, page.Top)
	found, err := s.beforePool(ctx, position, limit)
	if err != nil || s.pin.Version == 0 {
		s.source = page.Owner
		return found, err
	}
	if s.merged += len(found); len(found) == limit {
		return found, nil
	}
	return s.fromPool(ctx, found, position, limit)
}

// beforePool reads the merge, or everything if there is no pool.
func (s *feedScan) beforePool(ctx context.Context, position page.Mark, limit int) (_ []page.Mark, err error) {
	if s.pin.Moment == 0 {
		return s.head(ctx, limit)
	}
	if s.viewer, err = s.Gate.RequireViewer(ctx); err != nil {
		return nil, err
	}
	switch {
	case s.pin.Version == 0:
		return s.fromOwner(ctx, nil, position, limit)
	case position.Key > s.pin.Watermark:
		return s.fromOwner(ctx, new(time.UnixMicro(s.pin.Watermark)), position, limit)
	default:
		return nil, nil
	}
}

// head begins a first page, and pins what it finds.
func (s *feedScan) head(ctx context.Context, limit int) (found []page.Mark, err error) {
	rows, err := projections.Ask(ctx, s.Pools.Owner, func() ([]db.FeedHeadRow, error) {
		return db.New(s.Gate.main).FeedHead(ctx, limit, auth.From(ctx).Subject)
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

// fromPool continues what the merge found, and goes on to the owner where the pool gives out.
func (s *feedScan) fromPool(ctx context.Context, found []page.Mark, position page.Mark, limit int) ([]page.Mark, error) {
	// Every position in the merge leads to the pool's first slice, under one cache key.
	if position.Key > s.pin.Watermark {
		position = page.Mark{Key: s.pin.Watermark + 1}
	}
	entries, err := s.Pools.Slice(ctx, feed.Ref{User: s.viewer, Kind: feed.Following, Version: s.pin.Version}, position)
	if err != nil {
		s.pin.Version = 0
	}
	for _, position = range entries {
		if position == feed.End {
			return found, nil
		}
		if found = append(found, position); len(found) == limit {
			return found, nil
		}
	}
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
	return mostlyHidden || s.firstPage && (s.pin.Version == 0 || s.merged >= maxMerged || age > maxPoolAge)
}
