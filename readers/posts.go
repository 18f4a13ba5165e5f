package readers

import (
	"context"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/projections/cards"
	"github.com/refract/refract/readers/db"
)

// Post is a post as the viewer sees it.
type Post struct {
	*cards.Post
	Author *User
	// Visibility is that of the thread's root.
	Visibility         social.Visibility
	LikeCount          int
	ReplyCount         int
	RepostCount        int
	ViewerHasLiked     bool
	ViewerHasReposted  bool
	ViewerHasFavorited bool
	viewerIsMember     bool
	// reposter is found for feeds only.
	reposter social.UserID
}

func (p *Post) GlobalID() string { return ident.Post.Format(p.ID) }

// Post is nil for a post that is hidden or does not exist. Authors open their own in any status.
func (g *Gate) Post(ctx context.Context, id social.PostID) (*Post, error) {
	if id == 0 {
		return nil, nil
	}
	post, err := g.post.Load(ctx, id)
	return post.visible, err
}

// WrittenPost is Post for a mutation's payload, which has no other reads to wait for and join.
func (g *Gate) WrittenPost(ctx context.Context, id social.PostID) (*Post, error) {
	posts, err := g.posts(ctx, []social.PostID{id})
	return posts[id].visible, err
}

// RevisedPost is WrittenPost for one that the mutation has created or given a new version.
func (g *Gate) RevisedPost(ctx context.Context, id social.PostID) (*Post, error) {
	if err := g.postCards.Preload(ctx, id); err != nil {
		return nil, err
	}
	return g.WrittenPost(ctx, id)
}

// listed is the rule for lists, which leave out the viewer's own drafts and trash too.
func listed(post seen[Post]) seen[Post] {
	if post.visible != nil && post.visible.Status != social.Published {
		post.visible, post.hiddenBy = nil, page.Deleted
	}
	return post
}

// unmuted is the rule for lists that the viewer did not put together: feeds and search.
func unmuted(post seen[Post]) seen[Post] {
	if post.visible != nil && post.visible.Author.ViewerHasMuted {
		post.visible, post.hiddenBy = nil, page.Muted
	}
	return listed(post)
}

// posts gates a batch of posts, with their authors, in one query.
func (g *Gate) posts(ctx context.Context, ids []social.PostID) (map[social.PostID]seen[Post], error) {
	return g.gatePosts(ctx, ids, false)
}

// feedPosts also finds whose repost brings a post to the viewer.
func (g *Gate) feedPosts(ctx context.Context, ids []social.PostID) (map[social.PostID]seen[Post], error) {
	return g.gatePosts(ctx, ids, true)
}

func (g *Gate) gatePosts(ctx context.Context, ids []social.PostID, forFeed bool) (found map[social.PostID]seen[Post], err error) {
	viewer, err := g.Viewer(ctx)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	err = g.atOneVersion(ctx, func(conn pg.Conn, inSnapshot bool) error {
		rows, err := db.New(conn).GatePosts(ctx, forFeed, viewer, ids)
		if err == nil {
			found, err = g.withCards(ctx, conn, inSnapshot, rows)
		}
		return err
	})
	return found, err
}

func (g *Gate) withCards(ctx context.Context, conn pg.Conn, inSnapshot bool, rows []db.GatePostsRow) (map[social.PostID]seen[Post], error) {
	var postKeys, authorKeys []cards.Key
	for _, row := range rows {
		if row.HiddenBy == "" {
			postKeys = append(postKeys, cards.Key{ID: row.ID, Version: row.Version})
			authorKeys = append(authorKeys, cards.Key{ID: row.AuthorID, Version: row.AuthorVersion})
		}
	}
	postCards, err := cardsAt(ctx, g.postCards, conn, inSnapshot, postKeys)
	if err != nil {
		return nil, err
	}
	authorCards, err := cardsAt(ctx, g.userCards, conn, inSnapshot, authorKeys)
	if err != nil {
		return nil, err
	}
	found := make(map[social.PostID]seen[Post], len(rows))
	for _, row := range rows {
		if row.HiddenBy != "" {
			found[row.ID] = seen[Post]{hiddenBy: page.Reason(row.HiddenBy), inOpenThread: row.InOpenThread}
			continue
		}
		found[row.ID] = seen[Post]{inOpenThread: row.InOpenThread, visible: &Post{
			Post:       postCards[cards.Key{ID: row.ID, Version: row.Version}],
			Visibility: row.Visibility, LikeCount: row.LikeCount, ReplyCount: row.ReplyCount, RepostCount: row.RepostCount,
			ViewerHasLiked: row.Liked, ViewerHasReposted: row.Reposted, ViewerHasFavorited: row.Favorited,
			viewerIsMember: row.Member, reposter: row.ReposterID,
			Author: &User{
				User:          authorCards[cards.Key{ID: row.AuthorID, Version: row.AuthorVersion}],
				FollowerCount: row.AuthorFollowerCount, FollowingCount: row.AuthorFollowingCount,
				ViewerFollowState: social.FollowState(row.AuthorFollowState), FollowsViewer: row.AuthorFollowsViewer,
				ViewerHasMuted: row.AuthorMuted,
			},
		}}
	}
	return found, nil
}
