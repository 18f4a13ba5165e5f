package explain

import (
	"context"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/projections"
)

// Favorites follows a post to the favorites of a person who has saved it.
func Favorites(ctx context.Context, stores *app.Stores, handle string, post social.PostID) (Explanation, error) {
	q, err := inquire(ctx, stores, "the list of favorites", handle, post)
	if err != nil {
		return Explanation{}, err
	}
	saved, err := q.queries.Favorite(ctx, q.reader, post)
	if pg.NoRows(err) {
		q.need("saved", holds("@%s has not saved it, or has removed it", q.handle).but(byDesign+"addFavorite would save it."))
		return q.Explanation, nil
	}
	if err != nil {
		return Explanation{}, err
	}
	q.need("saved", holds("at %s, as revision %d of the list", stamp(saved.SavedAt), saved.Revision))
	// Any later event of the list brings the entry too.
	_, err = q.intoTable(ctx, stores, trail{q.Main, event.Favorites, ident.User.Format(q.reader), 0, nil, saved.SavedAt},
		"favorites", docstore.Ref{ID: ident.Favorite.Format(saved.ID), Route: projections.ListRoute(q.reader)})
	q.need("gate", q.gate(false))
	return q.Explanation, err
}
