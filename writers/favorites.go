package writers

import (
	"context"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// Favorites writes what people have saved.
type Favorites struct{ DB *pg.DB }

// Add saves a post. Saving it again changes nothing.
func (w Favorites) Add(ctx context.Context, post social.PostID) error {
	return w.revise(ctx, func(tx *txn.Tx, revision int64) (bool, error) {
		if _, err := publishedPost(ctx, tx, "postId", post); err != nil {
			return false, err
		}
		saved, err := db.New(tx).SaveFavorite(ctx, tx.Viewer, post, revision)
		return saved > 0, err
	})
}

// Remove needs no permission to read the post. It returns 0 if the post was not saved.
func (w Favorites) Remove(ctx context.Context, post social.PostID) (favorite int64, err error) {
	err = w.revise(ctx, func(tx *txn.Tx, revision int64) (bool, error) {
		if post == 0 {
			return false, errNoSuchPost
		}
		if favorite, err = db.New(tx).RemoveFavorite(ctx, revision, tx.Viewer, post); pg.NoRows(err) {
			return false, nil
		}
		return true, err
	})
	return favorite, err
}

// revise locks the viewer's list. Rows that change are stamped with its next revision.
func (w Favorites) revise(ctx context.Context, change func(tx *txn.Tx, revision int64) (changed bool, err error)) error {
	return txn.AsViewer(ctx, w.DB, func(tx *txn.Tx) error {
		revision, err := db.New(tx).LockFavorites(ctx, tx.Viewer)
		if err != nil {
			return err
		}
		revision++
		if changed, err := change(tx, revision); err != nil || !changed {
			return err
		}
		tx.Emit(event.Favorites.New(event.FavoritesChanged, ident.User.Format(tx.Viewer), revision))
		return db.New(tx).SetFavoritesRevision(ctx, revision, tx.Viewer)
	})
}
