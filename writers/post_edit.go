package writers

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// PostEdit is a change to a post. A nil field stays as it is.
type PostEdit struct {
	social.ContentEdit
	ID              social.PostID
	Visibility      *social.Visibility
	ReplyPolicy     *social.ReplyPolicy
	ExpectedVersion *int
}

// Edit changes one of the viewer's own posts. An outdated ExpectedVersion is a CONFLICT.
func (w Posts) Edit(ctx context.Context, edit PostEdit) error {
	return w.withOwnPost(ctx, txn.AsViewer, edit.ID, func(tx *txn.Tx, post db.Post) error {
		if want := edit.ExpectedVersion; want != nil && int64(*want) != post.Version {
			return fault.Conflict("expectedVersion", "the post is now at version %d", post.Version)
		}
		if err := cmp.Or(checkEditable(post), edit.checkAudience(post)); err != nil {
			return err
		}
		gated, err := requireStillInAudience(ctx, tx, post)
		if err != nil {
			return err
		}
		stored := contentOf(post)
		content, visibility := edit.Apply(stored), lo.FromPtrOr(edit.Visibility, post.Visibility)
		if edit.Media != nil && !reflect.DeepEqual(content.Media, stored.Media) {
			if err := content.Check(); err != nil {
				return err
			}
			if content.Media, err = w.attach(ctx, tx, post.ID, content.Media, stored.Media); err != nil {
				return err
			}
		}
		changed := !reflect.DeepEqual(content, stored)
		policy := lo.FromPtrOr(edit.ReplyPolicy, post.ReplyPolicy)
		if !changed && visibility == post.Visibility && policy == post.ReplyPolicy {
			return nil
		}
		// Unchanged content passes, whatever rules it was stored under, so that its audience can always be changed.
		if err := content.Check(); changed && err != nil {
			return err
		}
		wording, wasShown := content.Wording(), post.Status == social.Published && gated.Audience.Of != social.Private
		if changed {
			if err := w.Limits.Write(ctx, content, wording); err != nil {
				return err
			}
		}
		// What nobody else could read is not for moderators either. What they could read is kept before it can be edited out of their sight.
		if wasShown && (changed || visibility == social.Private) {
			if err := db.New(tx.Deferred()).KeepVersion(ctx, post.ID); err != nil {
				return err
			}
		}
		if content.Text != post.Text {
			if post.Mentions, post.Hashtags, err = readMarkup(ctx, tx, content.Text, post.Mentions); err != nil {
				return err
			}
		}
		audience := audienceOfEdit(post, gated)
		version, err := db.New(tx).EditPost(ctx, db.EditPostParams{
			ID: post.ID, Visibility: visibility, ReplyPolicy: policy, WrittenFor: audience.writtenFor, PrivateAt: audience.privateAt,
			Content: lo.Must(json.Marshal(content)), ContentChanged: changed, Mentions: post.Mentions, Hashtags: post.Hashtags,
		})
		tx.Emit(event.Posts.New(event.PostUpdated, ident.Post.Format(post.ID), version))
		isShown := post.Status == social.Published && visibility != social.Private && (wasShown || post.RootID == nil)
		if err != nil || !changed && (wasShown || !isShown) {
			return err
		}
		return w.Terms.screen(ctx, tx, screened{post.ID, version, lo.FromPtr(post.CommunityID), content, wording, isShown})
	})
}

// SetReplyHidden is for the author of a reply's thread. It does not ask the gate, or a writer could keep their reply there by blocking the author.
func (w Posts) SetReplyHidden(ctx context.Context, id social.PostID, hidden bool) error {
	return txn.Undoing(hidden)(ctx, w.DB, func(tx *txn.Tx) error {
		isHidden, err := db.New(tx).LockReplyTo(ctx, id, tx.Viewer)
		if pg.NoRows(err) {
			return refuseOthersPost(ctx, tx, id, "only a reply can be hidden, and only by the author of its thread")
		}
		if err != nil || isHidden == hidden {
			return err
		}
		if reply, err := judgePost(ctx, tx, tx.Viewer, id); err != nil || hidden && reply.IsBanned {
			return cmp.Or(err, errBanned)
		}
		version, err := db.New(tx).SetHidden(ctx, hidden, id)
		tx.Emit(event.Posts.New(event.PostUpdated, ident.Post.Format(id), version))
		return err
	})
}

func (e PostEdit) checkAudience(post db.Post) error {
	switch {
	case e.ReplyPolicy != nil && post.RootID != nil:
		return fault.BadInput("replyPolicy", "a reply has the reply policy of its thread's root")
	case e.Visibility == nil:
		return nil
	case post.RootID != nil:
		return fault.BadInput("visibility", "a reply has the audience of its thread's root")
	default:
		return checkVisibility(*e.Visibility, post.CommunityID)
	}
}
