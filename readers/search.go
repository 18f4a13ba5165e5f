package readers

import (
	"context"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/projections/search"
)

// Search finds posts and people. It needs no token.
//
// A hit that was indexed at another version than the gated one is dropped: it
// matched text that may be gone, and showing it would tell what that text held.
type Search struct {
	Gate      *Gate
	PostIndex *search.Posts
	UserIndex *search.Users
	Cursors   *page.Sealer
}

func (s Search) Posts(ctx context.Context, query string, request page.Request) (*page.Of[*Post], error) {
	viewer, err := s.Gate.Viewer(ctx)
	if err != nil {
		return nil, err
	}
	fetch, err := s.PostIndex.Find(viewer, query)
	if err != nil {
		return nil, err
	}
	return page.ListOf[search.Hit, *Post]{
		Scope: s.Cursors.Scope("post search", viewer, query), Source: new(page.Projection), Fetch: fetch,
		Admit: func(ctx context.Context, hits []search.Hit) ([]page.On[*Post], error) {
			posts, err := s.Gate.posts(ctx, hitIDs(hits))
			return each.To(hits, func(hit search.Hit) page.On[*Post] {
				post := unmuted(posts[hit.ID])
				if post.visible != nil && post.visible.Version != hit.Version {
					post.hiddenBy = page.Stale
				}
				return page.Admit(post.visible, post.reason())
			}), err
		},
	}.Fill(ctx, request)
}

func (s Search) Users(ctx context.Context, query string, request page.Request) (*page.Of[*User], error) {
	viewer, err := s.Gate.Viewer(ctx)
	if err != nil {
		return nil, err
	}
	fetch, err := s.UserIndex.Find(query)
	if err != nil {
		return nil, err
	}
	return page.ListOf[search.Hit, *User]{
		Scope: s.Cursors.Scope("user search", viewer, query), Source: new(page.Projection), Fetch: fetch,
		Admit: func(ctx context.Context, hits []search.Hit) ([]page.On[*User], error) {
			users, err := s.Gate.users(ctx, hitIDs(hits))
			return each.To(hits, func(hit search.Hit) page.On[*User] {
				user, reason := users[hit.ID].visible, users[hit.ID].reason()
				switch {
				case user == nil:
				case user.ViewerHasBlocked:
					reason = page.Blocked
				case user.ViewerHasMuted:
					reason = page.Muted
				case user.Version != hit.Version:
					reason = page.Stale
				}
				return page.Admit(user, reason)
			}), err
		},
	}.Fill(ctx, request)
}

func hitIDs(hits []search.Hit) []int64 {
	return each.To(hits, func(hit search.Hit) int64 { return hit.ID })
}
