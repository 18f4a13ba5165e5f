// Package favorites projects each person's saved posts into MongoDB.
package favorites

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/refract/refract/internal/docstore"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/favorites/db"
)

// Item is one saved post. Its JSON form is its position in the list.
type Item struct {
	ID     int64         `bson:"id" json:"-"`
	UserID social.UserID `bson:"user" json:"-"`
	PostID social.PostID `bson:"post" json:"p"`
	// SavedAt is in microseconds.
	SavedAt int64 `bson:"savedAt" json:"s"`
}

func build(row db.Favorite) Item {
	return Item{ID: row.ID, UserID: row.UserID, PostID: row.PostID, SavedAt: row.SavedAt.UnixMicro()}
}

// Lists reads favorites, from the projection or the owner.
type Lists struct {
	projections.Personal
	owner *db.Queries
}

func New(stores projections.Stores) *Lists {
	owner := db.New(stores.Main)
	return &Lists{owner: owner, Personal: projections.Personal{
		Collection: stores.Mongo.Collection(projections.Generation("favorites"), docstore.Ascending("doc.user", "doc.savedAt", "doc.post")),
		Topic:      event.Favorites,
		Scan:       owner.ListOwners,
		Revisions: func(ctx context.Context, users []int64) ([]projections.Head, error) {
			rows, err := owner.Revisions(ctx, users)
			return each.To(rows, func(row db.FavoriteList) projections.Head { return projections.Head(row) }), err
		},
		Changed: func(ctx context.Context, users, since []int64) ([]docstore.Doc, error) {
			rows, err := owner.ChangedSince(ctx, users, since)
			return each.To(rows, func(row db.Favorite) docstore.Doc {
				doc := docstore.Doc{ID: ident.Favorite.Format(row.ID), Version: row.Revision}
				if row.RemovedAt == nil {
					doc.Body = build(row)
				}
				return doc
			}), err
		},
	}}
}

// Query chooses one person's favorites, the latest saved first.
type Query struct {
	UserID social.UserID
}

// Candidates reads a query's next items.
func (l *Lists) Candidates(q Query) projections.Candidates[Item] {
	position := func(after *Item) page.Mark {
		if after == nil {
			return page.Top
		}
		return page.Mark{Key: after.SavedAt, ID: after.PostID}
	}
	return projections.Candidates[Item]{
		Projected: func(ctx context.Context, after *Item, limit int) ([]Item, error) {
			from := position(after)
			return docstore.FindAfter[Item](ctx, l.Collection, bson.M{"doc.user": q.UserID},
				docstore.Keyset{KeyField: "doc.savedAt", IDField: "doc.post", Key: from.Key, ID: from.ID, Descending: true}, limit)
		},
		Owned: func(ctx context.Context, after *Item, limit int) ([]Item, error) {
			from := position(after)
			rows, err := l.owner.NewestSaved(ctx, db.NewestSavedParams{UserID: q.UserID, At: from.Time(), PostID: from.ID, Most: limit})
			return each.To(rows, build), err
		},
	}
}

// ByID reads some of a person's favorites from the owner.
func (l *Lists) ByID(ctx context.Context, user social.UserID, ids []int64) ([]Item, error) {
	rows, err := l.owner.ByID(ctx, user, ids)
	return each.To(rows, build), err
}

// ByPost is ByID by the posts that were saved.
func (l *Lists) ByPost(ctx context.Context, user social.UserID, posts []social.PostID) ([]Item, error) {
	rows, err := l.owner.ByPost(ctx, user, posts)
	return each.To(rows, build), err
}
