// Package favorites reads the viewer's favorites and their folders.
package favorites

import (
	"cmp"
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	favoritestore "github.com/refract/refract/projections/favorites"
	"github.com/refract/refract/readers/gate"
)

// Favorite outlives its post, as a placeholder.
type Favorite struct {
	ID       int64
	PostID   social.PostID
	FolderID int64
	Post     gate.PostResult
	SavedAt  time.Time
}

func (f *Favorite) GlobalID() string { return ident.Favorite.Format(f.ID) }

// Favorites reads what the viewer has saved.
type Favorites struct {
	gate  *gate.Gate
	lists *favoritestore.Lists
	// ByID and ByPost load nil for what is not among the viewer's favorites.
	ByID, ByPost *load.Loader[int64, *Favorite]
}

func NewFavorites(g *gate.Gate, lists *favoritestore.Lists) *Favorites {
	f := &Favorites{gate: g, lists: lists}
	f.ByID = gate.OwnLoader(g, lists.ByID, f.show, func(favorite *Favorite) int64 { return favorite.ID })
	f.ByPost = gate.OwnLoader(g, lists.ByPost, f.show, func(favorite *Favorite) int64 { return favorite.PostID })
	return f
}

// FavoriteFilter narrows a list. A nil field does not filter.
type FavoriteFilter struct {
	FolderID      *string
	HasMedia      *bool
	AvailableOnly *bool
}

// admits checks the post's current content. A placeholder has none to match.
func (f FavoriteFilter) admits(favorite *Favorite) bool {
	post, available := favorite.Post.(*gate.Post)
	if f.HasMedia != nil {
		return available && *f.HasMedia == (len(post.Media) > 0)
	}
	return available || !lo.FromPtrOr(f.AvailableOnly, false)
}

// List reads PostgreSQL while the projection is behind the viewer's own changes.
func (f *Favorites) List(ctx context.Context, filter FavoriteFilter, order favoritestore.Order, request page.Request) (*page.Of[*Favorite], error) {
	viewer, err := f.gate.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	query := favoritestore.Query{UserID: viewer, Order: order}
	if filter.FolderID != nil {
		query.FolderID = ident.Folder.Parse(*filter.FolderID)
		if folder, err := f.Folder(ctx, query.FolderID); folder == nil {
			return nil, cmp.Or(err, fault.NotFound("folderId", "folder"))
		}
	}
	source, err := f.lists.SourceOf(ctx, viewer)
	if err != nil {
		return nil, err
	}
	return page.ListOf[favoritestore.Item, *Favorite]{
		Scope:  f.gate.Cursors.Scope("favorites", query, filter.HasMedia, lo.FromPtrOr(filter.AvailableOnly, false)),
		Source: &source, Fetch: f.lists.Candidates(query, &source),
		Admit: func(ctx context.Context, items []favoritestore.Item) ([]page.On[*Favorite], error) {
			shown, err := f.show(ctx, items)
			return xslices.Map(shown, func(favorite *Favorite) page.On[*Favorite] {
				if !filter.admits(favorite) {
					return page.On[*Favorite]{Reason: page.Stale}
				}
				return page.Admit(favorite, "")
			}), err
		},
	}.Fill(ctx, request)
}

func (f *Favorites) show(ctx context.Context, items []favoritestore.Item) ([]*Favorite, error) {
	posts, err := f.gate.Posts(ctx, xslices.Map(items, func(item favoritestore.Item) int64 { return item.PostID }))
	return xslices.Map(items, func(item favoritestore.Item) *Favorite {
		return &Favorite{item.ID, item.PostID, item.FolderID, gate.OrPlaceholder(item.PostID, posts[item.PostID]), time.UnixMicro(item.SavedAt)}
	}), err
}
