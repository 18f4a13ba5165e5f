// Package feed reads the FOLLOWING and FOR_YOU feeds.
package feed

import (
	"cmp"
	"context"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/readers/gate"
)

// Kind is one of the feeds.
type Kind string

const (
	FollowingKind Kind = "FOLLOWING"
	ForYouKind    Kind = "FOR_YOU"
)

// Feeds reads the FOLLOWING feed.
type Feeds struct{ Gate *gate.Gate }

type FeedEdge struct {
	page.Edge[*gate.Post]
	Belonging
}

type FeedConnection struct {
	*page.Page[*FeedEdge]
	pin pin
}

// pin is what the first page fixes, and cursors carry.
type pin struct {
	// Pool is the version of FOR_YOU's ranking.
	Pool     int64          `json:"v,omitempty"`
	Moment   rule.Instant   `json:"m"`
	Snapshot facts.Snapshot `json:"s,omitempty"`
}

func pinAt(moment facts.Moment) pin { return pin{Moment: moment.At, Snapshot: moment.Snapshot} }

// scope uses the token's subject, since the viewer's id is not known before the first round.
func (f Feeds) scope(ctx context.Context, kind Kind) page.Scope {
	return f.Gate.Cursors.Scope("feed", kind, auth.From(ctx).Subject)
}

// Following returns a page of the posts and reposts of the viewer's follows and communities, and their own, newest first.
func (f Feeds) Following(ctx context.Context, request page.Request) (*FeedConnection, error) {
	if !auth.From(ctx).SignedIn() {
		return nil, fault.ErrSignInRequired
	}
	scan := &followingScan{Feeds: f, source: page.Projection}
	result, err := page.List[candidate, *FeedEdge]{
		Scope: f.scope(ctx, FollowingKind), Carry: &scan.pin, Source: &scan.source, Fetch: scan.fetch, Admit: scan.admit,
	}.Fill(ctx, request)
	if err != nil {
		return nil, err
	}
	return &FeedConnection{result, scan.pin}, nil
}

// followingScan gates its candidates as it fetches them, which saves a round.
type followingScan struct {
	Feeds
	pin    pin
	source page.Source
	posts  map[social.PostID]gate.Result[gate.Post]
	why    belongings
}

func (s *followingScan) fetch(ctx context.Context, after *candidate, limit int) (found []candidate, err error) {
	var m *merge
	var isMerged bool
	s.why, found = make(belongings, limit), make([]candidate, 0, limit)
	s.posts, err = s.Gate.ChosenPosts(ctx, func(v *facts.View, viewer social.UserID) []social.PostID {
		if !isMerged || viewer != m.viewer {
			m = &merge{View: v, viewer: viewer, moment: cmp.Or(s.pin.Moment, v.Began().At)}
			found = m.appendAfter(found[:0], lo.FromPtrOr(after, candidate{Position: page.Top}).Position, limit)
			if isMerged = v.IsSettled(); v.HasMissed() {
				return nil
			}
		}
		v.JudgePerson(viewer, viewer) // a likely author, who would otherwise take a round of their own
		return xslices.Map(found, func(c candidate) social.PostID { return c.ID })
	}, s.why.note)
	switch {
	case err != nil:
		return nil, err
	case m.viewer == 0:
		return nil, fault.ErrProfileRequired
	case m.isPastTail:
		s.source = page.Postgres
	}
	s.pin = cmp.Or(s.pin, pinAt(m.Began()))
	return found, nil
}

func (s *followingScan) admit(_ context.Context, candidates []candidate) ([]page.Verdict[*FeedEdge], error) {
	return xslices.Map(candidates, func(c candidate) page.Verdict[*FeedEdge] {
		if c.isMisplaced {
			return page.Verdict[*FeedEdge]{Reason: page.Stale}
		}
		return verdict(s.posts[c.ID], s.why[c.ID], "")
	}), nil
}
