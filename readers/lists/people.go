package lists

import (
	"cmp"
	"context"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists/db"
)

// People reads the lists on a profile, and the viewer's own lists of people. All are newest first.
type People struct {
	FollowRequests, Blocked, Muted  indexedUsers
	followers, following            indexedUsers
	roots, rootsAndReplies, reposts indexedPosts
}

func NewPeople(g *gate.Gate) *People {
	queries := db.New(g.Main)
	// These lists show hidden people too, so that a block or a mute can be undone.
	everyone := admitUsers(g, gate.Everyone)
	return &People{
		FollowRequests:  newIndexed(g, "follow requests", newestFirst, queries.FollowRequests, admitUsers(g, gate.NoException)),
		Blocked:         newIndexed(g, "blocked", newestFirst, queries.Blocked, everyone),
		Muted:           newIndexed(g, "muted", newestFirst, queries.Muted, everyone),
		followers:       newIndexed(g, "followers", newestFirst, queries.Followers, admitUsers(g, gate.NoException)),
		following:       newIndexed(g, "following", newestFirst, queries.Following, admitUsers(g, gate.NoException)),
		roots:           newGrouped(g, "posts", newestFirst, queries.RootsByAuthor, admitPosts(g, byVisibility)),
		rootsAndReplies: newGrouped(g, "posts and replies", newestFirst, queries.PostsByAuthor, admitPosts(g, byVisibility)),
		reposts:         newIndexed(g, "reposts", newestFirst, queries.RepostsByUser, admitPosts(g, byAuthor)),
	}
}

func (p *People) Posts(ctx context.Context, user *gate.User, includeReplies bool, request page.Request) (*page.Of[*gate.Post], error) {
	if includeReplies {
		return onProfile(ctx, p.rootsAndReplies, user, request)
	}
	return onProfile(ctx, p.roots, user, request)
}

func (p *People) Reposts(ctx context.Context, user *gate.User, request page.Request) (*page.Of[*gate.Post], error) {
	return onProfile(ctx, p.reposts, user, request)
}

func (p *People) Followers(ctx context.Context, user *gate.User, request page.Request) (*page.Of[*gate.User], error) {
	return onProfile(ctx, p.followers, user, request)
}

func (p *People) Following(ctx context.Context, user *gate.User, request page.Request) (*page.Of[*gate.User], error) {
	return onProfile(ctx, p.following, user, request)
}

// onProfile returns FORBIDDEN for a list that the viewer may not read, since an empty page would claim that it is empty.
func onProfile[E page.AnyEdge](ctx context.Context, list indexed[E], user *gate.User, request page.Request) (*page.Page[E], error) {
	viewer, err := list.gate.Viewer(ctx)
	if err = cmp.Or(err, checkProfile(user, viewer)); err != nil {
		return nil, err
	}
	return list.of(ctx, user.ID, request)
}

func checkProfile(user *gate.User, viewer social.UserID) error {
	switch {
	case user.IsException:
		return fault.Forbidden("this person's profile is closed to you")
	case user.IsPrivate && user.ID != viewer && user.ViewerFollowState != social.Following:
		return fault.Forbidden("a private account shows this list to its followers only")
	}
	return nil
}
