package readers

import (
	"context"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/db"
)

// People reads the lists on a profile, and the viewer's own lists of people. All are newest first.
type People struct {
	gate                           *Gate
	FollowRequests, Blocked, Muted indexedUsers
	followers, following           indexedUsers
	roots, rootsAndReplies         indexedPosts
}

func NewPeople(gate *Gate) *People {
	queries := db.New(gate.main)
	// Whomever the viewer has blocked or muted stays in those lists, so that it can be undone.
	everyone := gate.admitUsers(page.Blocked, page.AuthorUnavailable)
	return &People{
		gate:            gate,
		FollowRequests:  newIndexed(gate, "follow requests", newestFirst, queries.FollowRequests, gate.admitUsers()),
		Blocked:         newIndexed(gate, "blocked", newestFirst, queries.Blocked, everyone),
		Muted:           newIndexed(gate, "muted", newestFirst, queries.Muted, everyone),
		followers:       newIndexed(gate, "followers", newestFirst, queries.Followers, gate.admitUsers()),
		following:       newIndexed(gate, "following", newestFirst, queries.Following, gate.admitUsers()),
		roots:           newIndexed(gate, "posts", newestFirst, queries.RootsByAuthor, gate.admitPosts),
		rootsAndReplies: newIndexed(gate, "posts and replies", newestFirst, queries.PostsByAuthor, gate.admitPosts),
	}
}

func (p *People) Posts(ctx context.Context, user *User, includeReplies bool, request page.Request) (*page.Of[*Post], error) {
	if includeReplies {
		return p.rootsAndReplies.of(ctx, user.ID, request)
	}
	return p.roots.of(ctx, user.ID, request)
}

func (p *People) Followers(ctx context.Context, user *User, request page.Request) (*page.Of[*User], error) {
	return p.relations(ctx, p.followers, user, request)
}

func (p *People) Following(ctx context.Context, user *User, request page.Request) (*page.Of[*User], error) {
	return p.relations(ctx, p.following, user, request)
}

func (p *People) relations(ctx context.Context, list indexedUsers, user *User, request page.Request) (*page.Of[*User], error) {
	viewer, err := p.gate.Viewer(ctx)
	switch {
	case err != nil:
		return nil, err
	case user.waived:
		return nil, fault.Forbidden("this person's profile is closed to you")
	case user.IsPrivate && user.ID != viewer && user.ViewerFollowState != social.Following:
		return nil, fault.Forbidden("a private account shows this list to its followers only")
	}
	return list.of(ctx, user.ID, request)
}
