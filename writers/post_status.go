package writers

import (
	"context"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

var errInTrash = fault.Conflict("id", "the post is in the trash: restore it first")

// Publish publishes a draft.
func (w Posts) Publish(ctx context.Context, id social.PostID) error {
	return w.withOwnPost(ctx, id, func(tx *txn.Tx, post db.Post) error {
		if post.Status == social.Trashed {
			return errInTrash
		}
		return setStatus(ctx, tx, post, social.Published, event.PostPublished)
	})
}

// Trash moves a post to the trash.
func (w Posts) Trash(ctx context.Context, id social.PostID) error {
	return w.withOwnPost(ctx, id, func(tx *txn.Tx, post db.Post) error {
		return setStatus(ctx, tx, post, social.Trashed, event.PostDeleted)
	})
}

// Restore makes a trashed post what it was before.
func (w Posts) Restore(ctx context.Context, id social.PostID) error {
	return w.withOwnPost(ctx, id, func(tx *txn.Tx, post db.Post) error {
		switch {
		case post.Status != social.Trashed:
			return nil
		case post.PublishedAt == nil:
			return setStatus(ctx, tx, post, social.Draft, event.PostRestored)
		}
		// The post returns at its old time, which the author's pool has already passed.
		if _, err := db.New(tx).OutdateFeed(ctx, tx.Viewer); err != nil {
			return err
		}
		return setStatus(ctx, tx, post, social.Published, event.PostRestored)
	})
}

func setStatus(ctx context.Context, tx *txn.Tx, post db.Post, status social.PostStatus, name event.Name) error {
	if post.Status == status {
		return nil
	}
	version, err := db.New(tx).SetPostStatus(ctx, status, post.ID)
	tx.Emit(event.Posts.New(name, ident.Post.Format(post.ID), version))
	return err
}
