package writers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// Favorites writes what people have saved.
type Favorites struct{ DB *pg.DB }

// Add saves a post, or moves a saved one to a folder, which may be nil for none.
// Moving needs no permission to read the post.
func (w Favorites) Add(ctx context.Context, post social.PostID, folder *int64) error {
	return w.revise(ctx, func(tx *txn.Tx, revision int64) (bool, error) {
		queries := db.New(tx)
		saved, err := queries.SavedFavorite(ctx, tx.Viewer, post)
		isNew := pg.NoRows(err)
		if isNew {
			_, err = publishedPost(ctx, tx, "postId", post)
		}
		if err == nil && folder != nil {
			err = requireOwnFolder(ctx, tx, "folderId", *folder)
		}
		if err != nil || !isNew && lo.FromPtrOr(saved.FolderID, 0) == lo.FromPtrOr(folder, 0) {
			return false, err
		}
		if err := queries.SaveFavorite(ctx, db.SaveFavoriteParams{UserID: tx.Viewer, PostID: post, FolderID: folder, Revision: revision}); err != nil {
			return false, err
		}
		return true, queries.CountMove(ctx, folder, saved.FolderID)
	})
}

// Removed is the favorite that was removed, and the folder that it left. Either is 0 if there was none.
type Removed struct{ FavoriteID, FolderID int64 }

// Remove needs no permission to read the post.
func (w Favorites) Remove(ctx context.Context, post social.PostID) (removed Removed, err error) {
	err = w.revise(ctx, func(tx *txn.Tx, revision int64) (bool, error) {
		if post == 0 {
			return false, errNoSuchPost
		}
		queries := db.New(tx)
		saved, err := queries.SavedFavorite(ctx, tx.Viewer, post)
		if removed = (Removed{saved.ID, lo.FromPtrOr(saved.FolderID, 0)}); pg.NoRows(err) {
			return false, nil
		}
		if err == nil {
			err = queries.RemoveFavorite(ctx, revision, saved.ID)
		}
		if err != nil {
			return false, err
		}
		return true, queries.CountMove(ctx, nil, saved.FolderID)
	})
	return removed, err
}

// revise locks the viewer's favorites. Rows that change record the list's next revision.
func (w Favorites) revise(ctx context.Context, change func(tx *txn.Tx, revision int64) (changed bool, err error)) error {
	return txn.EvenIfSuspended(ctx, w.DB, func(tx *txn.Tx) error {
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
