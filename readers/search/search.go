// Package search reads the search indexes of posts, people and communities.
package search

import (
	"context"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/handles"
	"github.com/refract/refract/internal/text"
	searchindex "github.com/refract/refract/projections/search"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists"
)

// Search needs no token.
//
// A hit from an outdated version is dropped: it matched text that may be gone, and showing it would reveal what that text contained.
type Search struct {
	Gate            *gate.Gate
	PostIndex       *searchindex.Posts
	UserIndex       *searchindex.Users
	CommunityIndex  *searchindex.Communities
	CommunityReader *lists.Communities
}

type PostSearchEdge struct {
	page.Edge[*gate.Post]
	query searchindex.PostQuery
}

func (e *PostSearchEdge) Highlights() []social.Range { return e.query.Highlights(e.Node.Text) }

func (s Search) Posts(ctx context.Context, typed string, order searchindex.Order, request page.Request) (*page.Page[*PostSearchEdge], error) {
	query, err := searchindex.ParsePostQuery(typed)
	if err != nil {
		return nil, err
	}
	viewer, err := s.Gate.Viewer(ctx)
	if err != nil {
		return nil, err
	}
	// The index holds only ids, so a new handle needs no reindexing.
	authors, err := handles.Resolve(ctx, s.Gate.Main, query.Handles()...)
	if err != nil {
		return nil, err
	}
	fetch, err := s.PostIndex.Find(ctx, viewer, query, authors, order)
	if err != nil {
		return nil, err
	}
	return page.List[searchindex.Hit, *PostSearchEdge]{
		Scope: s.Gate.Cursors.Scope("post search", viewer, typed, order), Source: new(page.Projection), RandomBudget: true,
		Fetch: fetch,
		Admit: func(ctx context.Context, hits []searchindex.Hit) ([]page.Verdict[*PostSearchEdge], error) {
			posts, err := s.Gate.Posts(ctx, hitIDs(hits))
			return xslices.Map(hits, func(hit searchindex.Hit) page.Verdict[*PostSearchEdge] {
				post := gate.Unmuted(posts[hit.ID])
				if post.Visible != nil && post.Visible.Stamp != hit.Stamp {
					post.HiddenAs = page.Stale
				}
				return page.Verdict[*PostSearchEdge]{Edge: &PostSearchEdge{page.Edge[*gate.Post]{Node: post.Visible}, query}, Reason: post.Reason()}
			}), err
		},
	}.Fill(ctx, request)
}

func (s Search) Users(ctx context.Context, query string, request page.Request) (*page.Of[*gate.User], error) {
	viewer, err := s.Gate.Viewer(ctx)
	if err != nil {
		return nil, err
	}
	fetch, err := s.UserIndex.Find(ctx, viewer, query)
	if err != nil {
		return nil, err
	}
	return s.people(ctx, s.Gate.Cursors.Scope("user search", viewer, query), fetch, request, func(user *gate.User, hit searchindex.Hit) bool { return user.Stamp == hit.Stamp })
}

// Suggested lists people to follow.
func (s Search) Suggested(ctx context.Context, request page.Request) (*page.Of[*gate.User], error) {
	viewer, err := s.Gate.Viewer(ctx)
	if err != nil {
		return nil, err
	}
	fetch, err := s.UserIndex.Suggest(ctx, viewer)
	if err != nil {
		return nil, err
	}
	return s.people(ctx, s.Gate.Cursors.Scope("suggested people", viewer), fetch, request, func(user *gate.User, hit searchindex.Hit) bool {
		return user.ViewerFollowState == social.NotFollowing && (!user.IsPrivate || user.Stamp == hit.Stamp)
	})
}

func (s Search) people(
	ctx context.Context, scope page.Scope, fetch page.Fetch[searchindex.Hit], request page.Request, stillBelongs func(*gate.User, searchindex.Hit) bool,
) (*page.Of[*gate.User], error) {
	return page.ListOf[searchindex.Hit, *gate.User]{
		Scope: scope, Source: new(page.Projection), RandomBudget: true, Fetch: fetch,
		Admit: func(ctx context.Context, hits []searchindex.Hit) ([]page.On[*gate.User], error) {
			users, err := s.Gate.Users(ctx, hitIDs(hits))
			return xslices.Map(hits, func(hit searchindex.Hit) page.On[*gate.User] {
				user, reason := users[hit.ID].Visible, users[hit.ID].Reason()
				switch {
				case user == nil:
				case user.ViewerHasBlocked:
					reason = page.Blocked
				case user.ViewerHasMuted:
					reason = page.Muted
				case !stillBelongs(user, hit):
					reason = page.Stale
				}
				return page.Admit(user, reason)
			}), err
		},
	}.Fill(ctx, request)
}

// Communities lists the most active if the query is blank.
func (s Search) Communities(ctx context.Context, query string, request page.Request) (*page.Of[*lists.Community], error) {
	viewer, err := s.Gate.Viewer(ctx)
	if err != nil {
		return nil, err
	}
	var fetch page.Fetch[searchindex.Hit]
	if text.IsBlank(query) {
		fetch, err = s.mostActive(ctx)
	} else {
		fetch, err = s.CommunityIndex.Find(query)
	}
	if err != nil {
		return nil, err
	}
	return page.ListOf[searchindex.Hit, *lists.Community]{
		Scope: s.Gate.Cursors.Scope("community search", viewer, query), Source: new(page.Projection), RandomBudget: true, Fetch: fetch,
		Admit: func(ctx context.Context, hits []searchindex.Hit) ([]page.On[*lists.Community], error) {
			found, err := s.CommunityReader.ByIDs(ctx, hitIDs(hits))
			return xslices.Map(hits, func(hit searchindex.Hit) page.On[*lists.Community] {
				community := gate.Result[lists.Community]{Visible: found[hit.ID]}
				if c := community.Visible; c != nil && (c.IsTakenDown || searchindex.StampOf(c.Community) != hit.Stamp) {
					community.HiddenAs = page.Stale
				}
				return community.Verdict()
			}), err
		},
	}.Fill(ctx, request)
}

func hitIDs(hits []searchindex.Hit) []int64 {
	return xslices.Map(hits, func(hit searchindex.Hit) int64 { return hit.ID })
}
