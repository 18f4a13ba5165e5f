package sweeps

import (
	"context"
	"fmt"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/sweeps/db"
)

// postsAtOnce is the size of a batch of posts.
const postsAtOnce = 500

// OverPosts visits the posts of a thread, a community or an author, whose audience may have changed.
func OverPosts(main *pg.DB, visit func(context.Context, []social.PostID) error) Batch {
	return func(ctx context.Context, s Sweep) (*page.Position, error) {
		posts, err := postsOf(ctx, db.New(main), s)
		if err != nil || len(posts) == 0 {
			return nil, err
		}
		if err := visit(ctx, xslices.Map(posts, func(post page.Position) social.PostID { return post.ID })); err != nil || len(posts) < postsAtOnce {
			return nil, err
		}
		return &posts[len(posts)-1], nil
	}
}

func postsOf(ctx context.Context, queries *db.Queries, s Sweep) ([]page.Position, error) {
	byID := func(id social.PostID) page.Position { return page.Position{ID: id} }
	switch s.Scope {
	case "THREAD":
		ids, err := queries.RepliesInThread(ctx, s.SubjectID, s.AfterID, postsAtOnce)
		return xslices.Map(ids, byID), err
	case "COMMUNITY":
		ids, err := queries.PostsInCommunity(ctx, s.SubjectID, s.AfterID, postsAtOnce)
		return xslices.Map(ids, byID), err
	case "AUTHOR":
		rows, err := queries.PostsByAuthor(ctx, db.PostsByAuthorParams{
			Target: s.Target, AskedAt: s.CreatedAt, AuthorID: s.SubjectID, CreatedAt: s.after().Time(), After: s.AfterID, Most: postsAtOnce,
		})
		return xslices.Map(rows, func(row db.PostsByAuthorRow) page.Position { return page.At(row.CreatedAt, row.ID) }), err
	default:
		return nil, fmt.Errorf("a sweep has the unknown scope %s", s.Scope)
	}
}
