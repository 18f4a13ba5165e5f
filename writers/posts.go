package writers

import (
	"context"
	"reflect"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// Posts writes posts.
type Posts struct{ DB *pg.DB }

// NewPost is a post to be created.
type NewPost struct {
	social.Content
	Visibility social.Visibility
	Draft      bool
}

// Create publishes a post, or saves it as a draft. The idempotency key may be nil.
func (w Posts) Create(ctx context.Context, post NewPost, key *string) (id social.PostID, err error) {
	if err := post.Check(); err != nil {
		return 0, err
	}
	err = txn.AsViewer(ctx, w.DB, func(tx *txn.Tx) error {
		id, err = tx.Once(ctx, txn.Attempt{Key: key, Operation: "createPost", Input: post}, func() (int64, error) {
			return insertPost(ctx, tx, post)
		})
		return err
	})
	return id, err
}

func insertPost(ctx context.Context, tx *txn.Tx, post NewPost) (social.PostID, error) {
	mentions, hashtags, err := readMarkup(ctx, tx, post.Text, nil)
	if err != nil {
		return 0, err
	}
	status, name := social.Published, event.PostPublished
	if post.Draft {
		status, name = social.Draft, event.PostDrafted
	}
	row, err := db.New(tx).InsertPost(ctx, db.InsertPostParams{
		AuthorID: tx.Viewer, Status: status, Visibility: post.Visibility,
		Text: post.Text, Media: append(social.MediaList{}, post.Media...), Mentions: mentions, Hashtags: hashtags,
	})
	tx.Emit(event.Posts.New(name, ident.Post.Format(row.ID), row.Version))
	return row.ID, err
}

// PostEdit leaves alone whatever is nil.
type PostEdit struct {
	ID              social.PostID
	Text            *string
	Media           []social.Media
	Visibility      *social.Visibility
	ExpectedVersion *int
}

// Edit changes one of the viewer's own posts. An outdated ExpectedVersion is a CONFLICT.
func (w Posts) Edit(ctx context.Context, edit PostEdit) error {
	return w.withOwnPost(ctx, edit.ID, func(tx *txn.Tx, post db.Post) error {
		if want := edit.ExpectedVersion; want != nil && int64(*want) != post.Version {
			return fault.Conflict("expectedVersion", "the post is now at version %d", post.Version)
		}
		if post.Status == social.Trashed {
			return errInTrash
		}
		edited := edit.appliedTo(post)
		if reflect.DeepEqual(edited, post) {
			return nil
		}
		if err := (social.Content{Text: edited.Text, Media: edited.Media}).Check(); err != nil {
			return err
		}
		if edited.Text != post.Text {
			var err error
			if edited.Mentions, edited.Hashtags, err = readMarkup(ctx, tx, edited.Text, post.Mentions); err != nil {
				return err
			}
		}
		version, err := db.New(tx).EditPost(ctx, db.EditPostParams{
			ID: post.ID, Visibility: edited.Visibility,
			Text: edited.Text, Media: edited.Media, Mentions: edited.Mentions, Hashtags: edited.Hashtags,
		})
		tx.Emit(event.Posts.New(event.PostUpdated, ident.Post.Format(post.ID), version))
		return err
	})
}

func (e PostEdit) appliedTo(post db.Post) db.Post {
	if e.Text != nil {
		post.Text = *e.Text
	}
	if e.Media != nil {
		post.Media = e.Media
	}
	if e.Visibility != nil {
		post.Visibility = *e.Visibility
	}
	return post
}
