package resolvers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	favoritestore "github.com/refract/refract/projections/favorites"
	"github.com/refract/refract/readers/favorites"
	"github.com/refract/refract/readers/gate"
)

type favorite struct{ *Schema }

func (r *Schema) Favorite() graph.FavoriteResolver { return favorite{r} }

func (r query) Favorites(
	ctx context.Context, filter *favorites.FavoriteFilter, order *favoritestore.Order, first *int, after *string,
) (*page.Of[*favorites.Favorite], error) {
	return r.read.Favorites.List(ctx, lo.FromPtrOr(filter, favorites.FavoriteFilter{}), lo.FromPtrOr(order, favoritestore.SavedAtDesc), page.NewRequest(first, after))
}

func (r favorite) Folder(ctx context.Context, favorite *favorites.Favorite) (*favorites.FavoriteFolder, error) {
	return r.read.Favorites.Folder(ctx, favorite.FolderID)
}

func (r post) ViewerFavorite(ctx context.Context, post *gate.Post) (*favorites.Favorite, error) {
	if !post.ViewerHasFavorited {
		return nil, nil
	}
	return r.read.Favorites.ByPost.Load(ctx, post.ID)
}

func (r mutation) AddFavorite(ctx context.Context, postID string, folderID *string) (*graph.FavoritePayload, error) {
	id := ident.Post.Parse(postID)
	if err := r.write.Favorites.Add(ctx, id, ident.Folder.ParseOptional(folderID)); err != nil {
		return nil, err
	}
	favorite, err := r.read.Favorites.ByPost.Load(ctx, id)
	return &graph.FavoritePayload{Favorite: favorite}, stillThere(favorite, err, "favorite")
}

func (r mutation) RemoveFavorite(ctx context.Context, postID string) (*graph.RemoveFavoritePayload, error) {
	id := ident.Post.Parse(postID)
	removed, err := r.write.Favorites.Remove(ctx, id)
	if err != nil {
		return nil, err
	}
	payload := &graph.RemoveFavoritePayload{}
	if removed.FavoriteID != 0 {
		payload.DeletedID = new(ident.Favorite.Format(removed.FavoriteID))
	}
	if payload.Post, err = r.read.Gate.WrittenPost(ctx, id); err == nil {
		payload.Folder, err = r.read.Favorites.Folder(ctx, removed.FolderID)
	}
	return payload, err
}

func (r query) FavoriteFolders(ctx context.Context) ([]favorites.FavoriteFolder, error) {
	return r.read.Favorites.Folders(ctx)
}

func (r mutation) CreateFavoriteFolder(ctx context.Context, name string) (*graph.FavoriteFolderPayload, error) {
	id, err := r.write.Favorites.CreateFolder(ctx, name)
	return r.folderPayload(ctx, id, err)
}

func (r mutation) RenameFavoriteFolder(ctx context.Context, folderID, name string) (*graph.FavoriteFolderPayload, error) {
	id := ident.Folder.Parse(folderID)
	return r.folderPayload(ctx, id, r.write.Favorites.RenameFolder(ctx, id, name))
}

func (r mutation) DeleteFavoriteFolder(ctx context.Context, id string) (*graph.DeletePayload, error) {
	return &graph.DeletePayload{DeletedID: id}, r.write.Favorites.DeleteFolder(ctx, ident.Folder.Parse(id))
}

func (r mutation) folderPayload(ctx context.Context, id int64, err error) (*graph.FavoriteFolderPayload, error) {
	if err != nil {
		return nil, err
	}
	folder, err := r.read.Favorites.Folder(ctx, id)
	return &graph.FavoriteFolderPayload{Folder: folder}, stillThere(folder, err, "folder")
}
