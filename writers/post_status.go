package writers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// Publish publishes a draft. One for a community needs its author to be a member still.
func (w Posts) Publish(ctx context.Context, id social.PostID) error {
	return w.withOwnPost(ctx, txn.AsViewer, id, func(tx *txn.Tx, post db.Post) error {
		if post.Status != social.Draft {
			return checkEditable(post)
		}
		if _, err := requireStillInAudience(ctx, tx, post); err != nil {
			return err
		}
		content := contentOf(post)
		wording := content.Wording()
		if err := w.Limits.Write(ctx, content, wording); err != nil {
			return err
		}
		if err := w.Terms.screen(ctx, tx, screened{
			post.ID, post.Version, lo.FromPtr(post.CommunityID), content, wording, post.Visibility != social.Private,
		}); err != nil {
			return err
		}
		return setStatus(ctx, tx, post, social.Published, event.PostPublished)
	})
}

// Trash moves a post to the trash.
func (w Posts) Trash(ctx context.Context, id social.PostID) error {
	return w.withOwnPost(ctx, txn.EvenIfSuspended, id, func(tx *txn.Tx, post db.Post) error {
		if post.Status == social.Trashed {
			return nil
		}
		return setStatus(ctx, tx, post, social.Trashed, event.PostDeleted)
	})
}

// Restore makes a trashed post what it was before.
func (w Posts) Restore(ctx context.Context, id social.PostID) error {
	return w.withOwnPost(ctx, txn.AsViewer, id, func(tx *txn.Tx, post db.Post) error {
		switch post.Status {
		case social.TakenDown:
			return errTakenDown
		case social.Trashed:
			if _, err := requireStillInAudience(ctx, tx, post); err != nil {
				return err
			}
			return setStatus(ctx, tx, post, statusOutsideTrash(post), event.PostRestored)
		default:
			return nil
		}
	})
}

var errTakenDown = fault.Forbidden("the post has been taken down")

func checkEditable(post db.Post) error {
	switch post.Status {
	case social.Trashed:
		return fault.Conflict("id", "the post is in the trash: restore it first")
	case social.TakenDown:
		return errTakenDown
	default:
		return nil
	}
}

func statusOutsideTrash(post db.Post) social.PostStatus {
	switch {
	case post.PublishedAt == nil:
		return social.Draft
	case post.TakenDownBy != "":
		return social.TakenDown
	default:
		return social.Published
	}
}

// setStatus writes a locked post's next status, with its TakenDownBy, and keeps what depends on it in step.
func setStatus(ctx context.Context, tx *txn.Tx, post db.Post, status social.PostStatus, name event.Name) error {
	queries := db.New(tx)
	version, err := queries.SetPostStatus(ctx, status, post.TakenDownBy, post.ID)
	if err != nil {
		return err
	}
	tx.Emit(event.Posts.New(name, ident.Post.Format(post.ID), version))
	if was, is := post.Status == social.Published, status == social.Published; post.ParentID != nil && was != is {
		return countReply(ctx, tx, *post.ParentID, post.AuthorID, is)
	}
	return nil
}

func contentOf(post db.Post) social.Content {
	return social.Content{Text: post.Text, Media: post.Media, ContentWarning: post.ContentWarning, Attributes: post.Attributes}
}
