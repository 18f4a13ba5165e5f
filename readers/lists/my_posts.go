package lists

import (
	"context"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists/db"
)

// MyPostFilter narrows a list. A nil field does not filter, except that Statuses defaults to drafts and published posts.
type MyPostFilter struct {
	Statuses   []social.PostStatus
	Visibility *social.Visibility
	HasMedia   *bool
	IsReply    *bool
}

// MyPostOrder is by when a post was created, or by its likes.
type MyPostOrder string

const (
	Newest    MyPostOrder = "NEWEST"
	Oldest    MyPostOrder = "OLDEST"
	MostLiked MyPostOrder = "MOST_LIKED"
)

// MyPosts lists the viewer's own posts, in any status.
func MyPosts(ctx context.Context, g *gate.Gate, filter MyPostFilter, order MyPostOrder, request page.Request) (*page.Of[*gate.Post], error) {
	viewer, err := g.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	if filter.Statuses = slices.Compact(slices.Sorted(slices.Values(filter.Statuses))); len(filter.Statuses) == 0 {
		filter.Statuses = []social.PostStatus{social.Draft, social.Published}
	}
	return page.ListOf[page.Position, *gate.Post]{
		Scope: g.Cursors.Scope("my posts", viewer, filter, order),
		Fetch: func(ctx context.Context, after *page.Position, limit int) ([]page.Position, error) {
			return ownPosts(ctx, db.New(g.Main), order, after, db.OwnPostsNewestParams{
				Author: viewer, Statuses: xslices.Map(filter.Statuses, func(status social.PostStatus) string { return string(status) }),
				Audience: (*string)(filter.Visibility), WithMedia: filter.HasMedia, Replying: filter.IsReply, Most: limit,
			})
		},
		Admit: func(ctx context.Context, marks []page.Position) ([]page.On[*gate.Post], error) {
			posts, err := g.Posts(ctx, page.IDs(marks))
			return xslices.Map(marks, func(mark page.Position) page.On[*gate.Post] { return posts[mark.ID].Verdict() }), err
		},
	}.Fill(ctx, request)
}

// ownPosts fetches candidates. A position holds the post's id, and for MOST_LIKED its likes; the post's time is looked up.
func ownPosts(ctx context.Context, queries *db.Queries, order MyPostOrder, after *page.Position, q db.OwnPostsNewestParams) (_ []page.Position, err error) {
	switch {
	case after != nil:
		q.After = after.ID
		if q.CreatedAt, err = queries.PostCreatedAt(ctx, after.ID); pg.NoRows(err) { // lost in a restore
			return nil, fault.BadCursor("after")
		} else if err != nil {
			return nil, err
		}
	case order != Oldest:
		q.CreatedAt = page.Top.Time()
	}
	byID := func(id int64) page.Position { return page.Position{ID: id} }
	switch order {
	case Oldest:
		ids, err := queries.OwnPostsOldest(ctx, db.OwnPostsOldestParams(q))
		return xslices.Map(ids, byID), err
	case MostLiked:
		rows, err := queries.OwnPostsMostLiked(ctx, db.OwnPostsMostLikedParams{
			Author: q.Author, Statuses: q.Statuses, Audience: q.Audience, WithMedia: q.WithMedia, Replying: q.Replying,
			Likes: lo.FromPtrOr(after, page.Top).Key, CreatedAt: q.CreatedAt, After: q.After, Most: q.Most,
		})
		return xslices.Map(rows, func(row db.OwnPostsMostLikedRow) page.Position { return page.Position(row) }), err
	default:
		ids, err := queries.OwnPostsNewest(ctx, q)
		return xslices.Map(ids, byID), err
	}
}
