package facts

import (
	"cmp"
	"strconv"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
)

type PostCounts struct{ Likes, Replies, Reposts int }

// Marks lists which of some posts a viewer has liked, reposted and saved.
type Marks struct{ Liked, Reposted, Saved []social.PostID }

const postRow = `ROW(author_id, coalesce(root_id, 0), coalesce(community_id, 0), status, visibility, written_for,
	private_at, coalesce(edited_at, published_at), published_in, is_hidden, ROW(version, stamp, audience_revision))`

var (
	post = define[rule.Post](definition{name: "post", query: `
		SELECT ` + postRow + ` FROM posts WHERE id = k.id`}, nil)
	postCounts = define[PostCounts](definition{name: "post_counts", use: fresh, query: `
		SELECT ROW(coalesce(sum(likes), 0), coalesce(sum(replies), 0), coalesce(sum(reposts), 0)) FROM post_counts WHERE post_id = k.id HAVING count(*) > 0`}, nil)
	community = define(definition{name: "community", query: `
		SELECT ROW(is_private, is_deleted OR is_taken_down, ARRAY(SELECT ROW(user_id, opened_at) FROM community_openings WHERE community_id = k.id ORDER BY user_id), audience_revision)
		FROM communities WHERE id = k.id`}, func(c *rule.Community) int { return 16 * len(c.Openings) })
	replying = define(definition{name: "replying", query: `
		SELECT ROW(reply_policy, CASE WHEN reply_policy = 'MENTIONED' THEN mentions END) FROM posts WHERE id = k.id`},
		func(r *rule.Replying) int { return 70 * len(r.Mentions) })
	// The name of marks is the array of posts, since one scan for a whole page costs half as much as one for each post.
	// A condition on removed_at would let the planner scan all of the viewer's favorites.
	marks = define[Marks](definition{name: "marks", use: once, query: `
		SELECT ROW(
			ARRAY(SELECT post_id FROM likes WHERE user_id = k.id AND post_id = ANY (ids)),
			ARRAY(SELECT post_id FROM reposts WHERE user_id = k.id AND post_id = ANY (ids) AND ended_at IS NULL),
			ARRAY(SELECT CASE WHEN removed_at IS NULL THEN post_id ELSE 0 END FROM favorites WHERE user_id = k.id AND post_id = ANY (ids)))
		FROM (SELECT k.name::bigint[] AS ids OFFSET 0) asked`}, nil)
)

// Post is nil if there is no such row.
func (v *View) Post(id social.PostID) *rule.Post { return post.of(v, id) }

func (v *View) PostCounts(id social.PostID) PostCounts { return lo.FromPtr(postCounts.of(v, id)) }

func (v *View) Marks(viewer social.UserID, ids []social.PostID) Marks {
	if viewer == 0 || len(ids) == 0 {
		return Marks{}
	}
	list := make([]byte, 0, 20*len(ids)+1)
	for _, id := range ids {
		list = strconv.AppendInt(append(list, ','), id, 10)
	}
	list[0] = '{'
	return lo.FromPtr(marks.named(v, viewer, string(append(list, '}'))))
}

// Judged is the rule's verdict on a post, with the facts that it was reached from.
type Judged struct {
	ID social.PostID
	rule.Case
	rule.Verdict
}

// Judge applies the rule to a post.
func (v *View) Judge(viewer social.UserID, id social.PostID) Judged {
	c := v.caseOf(viewer, id)
	return Judged{id, c, rule.JudgePost(c)}
}

// caseOf asks for all that it can even if a fact is missing, so that one round loads them together.
func (v *View) caseOf(viewer social.UserID, id social.PostID) rule.Case {
	c := rule.Case{Viewer: viewer, Post: v.Post(id)}
	if c.Post == nil {
		v.wholeRelations(viewer)
		return c
	}
	c.Author, c.ToAuthor = person.of(v, c.Post.AuthorID), v.Tie(viewer, c.Post.AuthorID)
	if in := c.Post.CommunityID; in != 0 {
		c.Community, c.Membership = community.of(v, in), v.Membership(viewer, in)
		c.IsBanned = v.IsBanned(viewer, in)
		c.ViewerIsActive = c.Membership != nil && c.Membership.Role.Moderates() && v.IsActive(viewer)
	}
	if c.Post.RootID == 0 {
		c.Root, c.RootAuthor, c.ToRootAuthor = c.Post, c.Author, c.ToAuthor
	} else if c.Root = v.Post(c.Post.RootID); c.Root != nil {
		c.RootAuthor, c.ToRootAuthor = person.of(v, c.Root.AuthorID), v.Tie(viewer, c.Root.AuthorID)
	}
	// Only then does it matter whether the follow was approved.
	if c.Post.CommunityID == 0 && c.ToRootAuthor.Follows && c.ToRootAuthor.FollowedAt >= c.Post.PrivateAt {
		c.ToRootAuthor = v.exactTie(viewer, c.Root.AuthorID)
	}
	return c
}

// JudgedAuthor is for a post that exists.
func (j Judged) JudgedAuthor() JudgedPerson {
	return judgedPerson(j.Viewer, j.Post.AuthorID, j.Author, j.ToAuthor)
}

// IsOpen says that the post is published, and that the viewer may take part in it.
func (j Judged) IsOpen() bool { return j.MayTakePart && j.Post.Status == social.Published }

// Replying returns the reply policy of a post's thread, and whether the viewer may reply to the post.
func (v *View) Replying(post Judged) (policy social.ReplyPolicy, mayReply bool) {
	if !post.Exists() {
		return "", false
	}
	thread := lo.FromPtr(replying.of(v, cmp.Or(post.Post.RootID, post.ID)))
	isFollowed := func() bool { return v.exactTie(post.Root.AuthorID, post.Viewer).Follows }
	return thread.Policy, post.Viewer != 0 && v.IsActive(post.Viewer) && post.IsOpen() && thread.Admits(post.Case, isFollowed)
}

// Moderates says whether a viewer is in charge of a community.
func (v *View) Moderates(viewer social.UserID, id social.CommunityID) bool {
	return viewer != 0 && id != 0 && rule.Moderates(community.of(v, id), v.Membership(viewer, id), v.IsActive(viewer))
}

// IsClosedTo says that a notification is about a post that its recipient may no longer take part in, or has muted.
func (v *View) IsClosedTo(recipient social.UserID, kind social.NotificationKind, target int64) bool {
	if kind.Target() != ident.Post {
		return false
	}
	post := v.Judge(recipient, target)
	return v.Muting(post).HidesFromInbox() || !post.IsOpen()
}
