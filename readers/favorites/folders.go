package favorites

import (
	"context"
	"slices"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/readers/favorites/db"
)

type FavoriteFolder struct {
	ID            int64
	Name          string
	FavoriteCount int
}

func (f *FavoriteFolder) GlobalID() string { return ident.Folder.Format(f.ID) }

// Folders lists the viewer's folders, the oldest first.
func (f *Favorites) Folders(ctx context.Context) ([]FavoriteFolder, error) {
	if _, err := f.gate.RequireViewer(ctx); err != nil {
		return nil, err
	}
	return f.folders(ctx)
}

// Folder is nil unless the id names one of the viewer's.
func (f *Favorites) Folder(ctx context.Context, id int64) (*FavoriteFolder, error) {
	if id == 0 {
		return nil, nil
	}
	folders, err := f.folders(ctx)
	if i := slices.IndexFunc(folders, func(folder FavoriteFolder) bool { return folder.ID == id }); i >= 0 {
		return &folders[i], nil
	}
	return nil, err
}

type foldersKey struct{}

// folders reads them all at once, since a person has few.
func (f *Favorites) folders(ctx context.Context) ([]FavoriteFolder, error) {
	return load.Once(ctx, foldersKey{}, func() ([]FavoriteFolder, error) {
		viewer, err := f.gate.Viewer(ctx)
		if err != nil {
			return nil, err
		}
		rows, err := db.New(f.gate.Main).FoldersOf(ctx, viewer)
		return xslices.Map(rows, func(row db.FoldersOfRow) FavoriteFolder {
			row.Name = text.ShownName(row.Name)
			return FavoriteFolder(row)
		}), err
	})
}
