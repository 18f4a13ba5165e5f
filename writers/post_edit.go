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
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// PostEdit is a change to a post. A nil field stays as it is.
type PostEdit struct {
	social.ContentEdit
	ID              social.PostID
	Visibility      *social.Visibility
	ExpectedVersion *int
}

// Edit changes one of the viewer's own posts. An outdated ExpectedVersion is a CONFLICT.
func (w Posts) Edit(ctx context.Context, edit PostEdit) error {
	return w.withOwnPost(ctx, txn.AsViewer, edit.ID, func(tx *txn.Tx, post db.Post) error {
		if want := edit.ExpectedVersion; want != nil && int64(*want) != post.Version {
			return fault.Conflict("expectedVersion", "the post is now at version %d", post.Version)
		}
		if err := cmp.Or(checkEditable(post), edit.checkVisibility(post)); err != nil {
			return err
		}
		gated, err := requireStillInAudience(ctx, tx, post)
		if err != nil {
			return err
		}
		stored, err := db.New(tx).PostContent(ctx, post.ID)
		if err != nil {
			return err
		}
		content, visibility := edit.Apply(social.Content(stored)), lo.FromPtrOr(edit.Visibility, post.Visibility)
		changed := !reflect.DeepEqual(content, social.Content(stored))
		if !changed && visibility == post.Visibility {
			return nil
		}
		// Unchanged content passes, whatever rules it was stored under, so that its audience can always be changed.
		if err := content.Check(); changed && err != nil {
			return err
		}
		if content.Text != post.Text {
			if post.Mentions, post.Hashtags, err = readMarkup(ctx, tx, content.Text, post.Mentions); err != nil {
				return err
			}
		}
		audience := audienceOfEdit(post, gated)
		version, err := db.New(tx).EditPost(ctx, db.EditPostParams{
			ID: post.ID, Visibility: visibility, WrittenFor: audience.writtenFor, PrivateAt: audience.privateAt,
			Content: lo.Must(json.Marshal(content)), ContentChanged: changed, Mentions: post.Mentions, Hashtags: post.Hashtags,
		})
		tx.Emit(event.Posts.New(event.PostUpdated, ident.Post.Format(post.ID), version))
		return err
	})
}

func (e PostEdit) checkVisibility(post db.Post) error {
	switch {
	case e.Visibility == nil:
		return nil
	case post.RootID != nil:
		return fault.BadInput("visibility", "a reply has the audience of its thread's root")
	default:
		return checkVisibility(*e.Visibility, post.CommunityID)
	}
}
