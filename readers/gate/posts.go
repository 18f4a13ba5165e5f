package gate

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/projections/cards"
)

// Post is a post as the viewer sees it.
type Post struct {
	*cards.Post
	Author *User
	// Visibility is that of the thread's root, or a narrower one that a reply was written for.
	Visibility           social.Visibility
	LikeCount            int
	ReplyCount           int
	RepostCount          int
	ViewerHasLiked       bool
	ViewerHasReposted    bool
	ViewerHasFavorited   bool
	ViewerHasMutedThread bool
	IsHidden             bool
	// OpensVersions is set for its author, and for whoever may review it.
	OpensVersions bool
}

func (p *Post) GlobalID() string { return ident.Post.Format(p.ID) }

// WrittenPost reads a post for a mutation's payload. It skips the loader, which would wait for other reads in vain.
func (g *Gate) WrittenPost(ctx context.Context, id social.PostID) (*Post, error) {
	posts, err := g.Posts(ctx, []social.PostID{id})
	return posts[id].Visible, err
}

// Listed also hides the viewer's own drafts and trash, which lists leave out.
func Listed(post Result[Post]) Result[Post] {
	if post.Visible != nil && post.Visible.Status != social.Published {
		post.Visible, post.HiddenAs = nil, page.Deleted
	}
	return post
}

// Unmuted is Listed for feeds and search, which also leave out what the viewer has muted.
func Unmuted(post Result[Post]) Result[Post] {
	if post.Visible != nil && post.Muting.HidesFromLists() {
		post.Visible, post.HiddenAs = nil, page.Muted
	}
	return Listed(post)
}

// Posts gates a batch of posts, with their authors.
func (g *Gate) Posts(ctx context.Context, ids []social.PostID) (map[social.PostID]Result[Post], error) {
	return g.PostsWith(ctx, ids, func(*facts.View, *facts.Judged) {})
}

// judgedPost is all that shows a post, but for the cards.
type judgedPost struct {
	facts.Judged
	counts       facts.PostCounts
	authorCounts facts.PersonCounts
}

type judgedPosts struct {
	posts []judgedPost
	marks facts.Marks
	mutes rule.Mutes
	now   rule.Instant
}

// PostsWith lets the caller amend the verdict on each post that exists, or learn more from the same facts.
// Like any function of a view, amend may run several times.
func (g *Gate) PostsWith(ctx context.Context, ids []social.PostID, amend func(*facts.View, *facts.Judged)) (map[social.PostID]Result[Post], error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return g.ChosenPosts(ctx, func(*facts.View, social.UserID) []social.PostID { return ids }, amend)
}

// ChosenPosts is PostsWith for a list whose candidates come from facts too, so that both share their rounds.
func (g *Gate) ChosenPosts(
	ctx context.Context, choose func(v *facts.View, viewer social.UserID) []social.PostID, amend func(*facts.View, *facts.Judged),
) (map[social.PostID]Result[Post], error) {
	var posts []judgedPost
	return judgeAndShow(ctx, g, func(v *facts.View, viewer social.UserID) judgedPosts {
		ids := choose(v, viewer)
		posts = slices.Grow(posts[:0], len(ids))
		for _, id := range ids {
			if post := (judgedPost{Judged: v.Judge(viewer, id), counts: v.PostCounts(id)}); post.Post != nil {
				if post.authorCounts = v.PersonCounts(post.Post.AuthorID); post.Exists() {
					posts = append(posts, post)
					amend(v, &posts[len(posts)-1].Judged)
				}
			}
		}
		return judgedPosts{posts, v.Marks(viewer, ids), v.Mutes(viewer), v.Latest()}
	}, func(judged judgedPosts, from cardSource) (map[social.PostID]Result[Post], error) {
		return g.withCards(ctx, judged, from)
	})
}

func (g *Gate) withCards(ctx context.Context, judged judgedPosts, from cardSource) (map[social.PostID]Result[Post], error) {
	postKeys, authorKeys := make([]cards.Key, 0, len(judged.posts)), make([]cards.Key, 0, len(judged.posts))
	for _, p := range judged.posts {
		if p.HiddenAs == "" {
			postKeys, authorKeys = append(postKeys, cardKey(p.ID, p.Post.Revisions)), append(authorKeys, cardKey(p.Post.AuthorID, p.Author.Revisions))
		}
	}
	postCards, err := cardsAt(ctx, g.postCards, from, postKeys)
	if err != nil {
		return nil, err
	}
	authorCards, err := cardsAt(ctx, g.userCards, from, authorKeys)
	if err != nil {
		return nil, err
	}
	found, marks := make(map[social.PostID]Result[Post], len(judged.posts)), judged.marks
	for _, p := range judged.posts {
		card := postCards[cardKey(p.ID, p.Post.Revisions)]
		result := Result[Post]{
			InOpenThread: p.InOpenThread, IsOpen: p.IsOpen(),
			Muting: judged.mutes.On(p.ID, p.Case, p.Verdict, judged.now, func() social.Content { return card.Content }),
		}
		if p.HiddenAs != "" {
			result.HiddenAs, result.Visibility, result.mayReview = p.HiddenAs, p.Shown, mayReview(ctx, p.Verdict)
		} else {
			author := judgedUser{p.JudgedAuthor(), p.authorCounts}
			result.Visible = &Post{
				Post: g.postWithLinks(ctx, card, result.Muting.IsOwn), Author: g.userWithLinks(ctx, author.shown(ctx, authorCards[author.key()])),
				Visibility: p.Shown, LikeCount: p.counts.Likes, ReplyCount: p.counts.Replies, RepostCount: p.counts.Reposts,
				ViewerHasLiked:       slices.Contains(marks.Liked, p.ID),
				ViewerHasReposted:    slices.Contains(marks.Reposted, p.ID),
				ViewerHasFavorited:   slices.Contains(marks.Saved, p.ID),
				ViewerHasMutedThread: result.Muting.Thread, IsHidden: p.Post.IsHidden,
				OpensVersions: result.Muting.IsOwn || mayReview(ctx, p.Verdict),
			}
		}
		found[p.ID] = result
	}
	return found, nil
}

// Replying is the reply policy of a post's thread, and what it means for the viewer.
type Replying struct {
	Policy   social.ReplyPolicy
	MayReply bool
}

// replying is for posts that have passed the gate.
func (g *Gate) replying(ctx context.Context, ids []social.PostID) (map[social.PostID]Replying, error) {
	subject := auth.From(ctx).Subject
	return facts.Read(ctx, g.Facts, func(v *facts.View) map[social.PostID]Replying {
		viewer := v.Viewer(subject)
		return lo.SliceToMap(ids, func(id social.PostID) (_ social.PostID, r Replying) {
			r.Policy, r.MayReply = v.Replying(v.Judge(viewer, id))
			return id, r
		})
	})
}
