// Package favorites projects each person's saved posts into MongoDB.
package favorites

import (
	"context"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/favorites/db"
)

// Item is one saved post. Its JSON form is its position in every order.
type Item struct {
	ID     int64         `bson:"id" json:"-"`
	UserID social.UserID `bson:"user" json:"-"`
	// FolderID is 0 outside any folder.
	FolderID int64         `bson:"folder" json:"-"`
	PostID   social.PostID `bson:"post" json:"i"`
	// SavedAt and PublishedAt are in microseconds.
	SavedAt     int64 `bson:"savedAt" json:"s"`
	PublishedAt int64 `bson:"publishedAt" json:"p"`
}

func build(row db.Favorite) Item {
	return Item{
		ID: row.ID, UserID: row.UserID, FolderID: lo.FromPtrOr(row.FolderID, 0), PostID: row.PostID,
		SavedAt: row.SavedAt.UnixMicro(), PublishedAt: row.PublishedAt.UnixMicro(),
	}
}

// Lists reads favorites, from the projection or PostgreSQL.
type Lists struct {
	projections.Personal
	queries *db.Queries
}

func New(stores projections.Stores) *Lists {
	const route = docstore.RouteField
	queries := db.New(stores.Main)
	return &Lists{queries: queries, Personal: projections.Personal{
		Collection: stores.Mongo.Routed(docstore.Layout{Name: "favorites", Shape: 1},
			docstore.Ascending(route, "doc.savedAt", "doc.post"), docstore.Ascending(route, "doc.folder", "doc.savedAt", "doc.post"),
			docstore.Ascending(route, "doc.publishedAt", "doc.post"), docstore.Ascending(route, "doc.folder", "doc.publishedAt", "doc.post")),
		Topic: event.Favorites, Fallback: stores.MongoFallback(), Item: ident.Favorite, Holders: queries.Savers,
		Scan: queries.ListOwners,
		Revisions: func(ctx context.Context, users []int64) ([]projections.Head, error) {
			rows, err := queries.Revisions(ctx, users)
			return xslices.Map(rows, func(row db.FavoriteList) projections.Head { return projections.Head(row) }), err
		},
		Changed: func(ctx context.Context, spans projections.Spans) ([]docstore.Doc, error) {
			rows, err := queries.ChangedWithin(ctx, spans.Users, spans.After, spans.UpTo)
			return xslices.Map(rows, func(row db.Favorite) docstore.Doc {
				return projections.ItemDoc(ident.Favorite.Format(row.ID), row.UserID, row.Revision, row.RemovedAt, build(row))
			}), err
		},
	}}
}

// SourceOf is the projection if it has all of a person's changes, and otherwise PostgreSQL.
func (l *Lists) SourceOf(ctx context.Context, user social.UserID) (page.Source, error) {
	state, err := l.queries.State(ctx, l.Collection.Name(ctx), user)
	return l.Source(ctx, user, state.Revision, state.Checked), err
}

// ByID reads some of a person's favorites from PostgreSQL.
func (l *Lists) ByID(ctx context.Context, user social.UserID, ids []int64) ([]Item, error) {
	rows, err := l.queries.ByID(ctx, user, ids)
	return xslices.Map(rows, build), err
}

// ByPost is ByID by the posts that were saved.
func (l *Lists) ByPost(ctx context.Context, user social.UserID, posts []social.PostID) ([]Item, error) {
	rows, err := l.queries.ByPost(ctx, user, posts)
	return xslices.Map(rows, build), err
}
