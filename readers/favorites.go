package readers

import (
	"context"
	"time"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/projections/favorites"
)

// Favorite outlives its post, as a placeholder.
type Favorite struct {
	ID      int64
	PostID  social.PostID
	Post    PostResult
	SavedAt time.Time
}

func (f *Favorite) GlobalID() string { return ident.Favorite.Format(f.ID) }

// Favorites reads what the viewer has saved.
type Favorites struct {
	gate    *Gate
	lists   *favorites.Lists
	cursors *page.Sealer
	// ByID and ByPost load nil for what is not among the viewer's favorites.
	ByID, ByPost *load.Loader[int64, *Favorite]
}

func NewFavorites(gate *Gate, lists *favorites.Lists, cursors *page.Sealer) *Favorites {
	f := &Favorites{gate: gate, lists: lists, cursors: cursors}
	f.ByID = ownLoader(gate, lists.ByID, f.show, func(favorite *Favorite) int64 { return favorite.ID })
	f.ByPost = ownLoader(gate, lists.ByPost, f.show, func(favorite *Favorite) int64 { return favorite.PostID })
	return f
}

// List answers from the owner while the projection is behind the viewer's own changes.
func (f *Favorites) List(ctx context.Context, request page.Request) (*page.Of[*Favorite], error) {
	viewer, err := f.gate.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	source, _, err := f.lists.Source(ctx, viewer)
	if err != nil {
		return nil, err
	}
	query := favorites.Query{UserID: viewer}
	return page.ListOf[favorites.Item, *Favorite]{
		Scope: f.cursors.Scope("favorites", query), Source: &source, Fetch: f.lists.Candidates(query).From(&source),
		Admit: admitAll(f.show),
	}.Fill(ctx, request)
}

func (f *Favorites) show(ctx context.Context, items []favorites.Item) ([]*Favorite, error) {
	posts, err := f.gate.posts(ctx, each.To(items, func(item favorites.Item) int64 { return item.PostID }))
	return each.To(items, func(item favorites.Item) *Favorite {
		return &Favorite{item.ID, item.PostID, orPlaceholder(item.PostID, posts[item.PostID]), time.UnixMicro(item.SavedAt)}
	}), err
}
