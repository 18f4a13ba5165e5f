package writers

import (
	"context"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// judgedPost is the rule's verdict, and the database's time when it was reached.
type judgedPost struct {
	facts.Judged
	at rule.Instant
}

// judgePost reads its facts inside the transaction, and never from a server's memory.
func judgePost(ctx context.Context, tx *txn.Tx, viewer social.UserID, id social.PostID) (judgedPost, error) {
	return facts.Load(ctx, tx.Conn, func(v *facts.View) judgedPost { return judgedPost{v.Judge(viewer, id), v.Latest()} })
}

// visiblePost applies the rule to the post that an argument names.
func visiblePost(ctx context.Context, tx *txn.Tx, field string, id social.PostID) (judgedPost, error) {
	post, err := judgePost(ctx, tx, tx.Viewer, id)
	if post.HiddenAs != "" {
		return post, fault.NotFound(field, "post")
	}
	return post, err
}

// publishedPost also refuses the viewer's own drafts and trash.
func publishedPost(ctx context.Context, tx *txn.Tx, field string, id social.PostID) (judgedPost, error) {
	post, err := visiblePost(ctx, tx, field, id)
	if err == nil && post.Post.Status != social.Published {
		return post, fault.Conflict(field, "the post is not published")
	}
	return post, err
}

var errOutsideAudience = fault.Forbidden("you are not in this post's audience, there is a block between you and its thread, or it is a hidden reply")

// postToTakePartIn is for replies, quotes and reactions. It also refuses a post that the viewer can open only as its author or a moderator.
func postToTakePartIn(ctx context.Context, tx *txn.Tx, field string, id social.PostID) (judgedPost, error) {
	post, err := publishedPost(ctx, tx, field, id)
	if err == nil && !post.MayTakePart {
		return post, errOutsideAudience
	}
	return post, err
}

// postToReplyTo also applies the reply policy of the post's thread.
func postToReplyTo(ctx context.Context, tx *txn.Tx, id social.PostID) (judgedPost, error) {
	post, err := postToTakePartIn(ctx, tx, "parentId", id)
	if err != nil {
		return post, err
	}
	mayReply, err := facts.Load(ctx, tx.Conn, func(v *facts.View) bool {
		_, mayReply := v.Replying(post.Judged)
		return mayReply
	})
	if err == nil && !mayReply {
		return post, fault.Forbidden("the author of this thread has limited who may reply")
	}
	return post, err
}

// requireStillInAudience refuses an author who has left the post's audience, or was removed from it.
func requireStillInAudience(ctx context.Context, tx *txn.Tx, post db.Post) (judgedPost, error) {
	if post.CommunityID != nil && post.RootID == nil {
		if err := requireMember(ctx, tx, *post.CommunityID); err != nil {
			return judgedPost{}, err
		}
	}
	gated, err := visiblePost(ctx, tx, "id", post.ID)
	if err == nil && !gated.MayTakePart {
		return gated, errOutsideAudience
	}
	return gated, err
}

// refuseOthersPost returns FORBIDDEN if the viewer can see the post, and otherwise NOT_FOUND.
func refuseOthersPost(ctx context.Context, tx *txn.Tx, id social.PostID, why string) error {
	if _, err := visiblePost(ctx, tx, "id", id); err != nil {
		return err
	}
	return fault.Forbidden("%s", why)
}

// withOwnPost locks one of the viewer's posts.
func (w Posts) withOwnPost(ctx context.Context, as txn.Runner, id social.PostID, work func(*txn.Tx, db.Post) error) error {
	return as(ctx, w.DB, func(tx *txn.Tx) error {
		post, err := db.New(tx).LockOwnPost(ctx, id, tx.Viewer)
		if pg.NoRows(err) {
			return refuseOthersPost(ctx, tx, id, "only its author can change a post")
		}
		if err != nil {
			return err
		}
		return work(tx, post)
	})
}
