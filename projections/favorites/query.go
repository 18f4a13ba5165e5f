package favorites

import (
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/favorites/db"
)

type Order string

const (
	SavedAtDesc     Order = "SAVED_AT_DESC"
	SavedAtAsc      Order = "SAVED_AT_ASC"
	PublishedAtDesc Order = "PUBLISHED_AT_DESC"
)

// Query chooses one person's favorites: those of one folder, or with FolderID 0 all.
type Query struct {
	UserID   social.UserID
	FolderID int64
	Order    Order
}

func (q Query) position(after *Item) docstore.Keyset {
	from := lo.FromPtrOr(after, Item{SavedAt: page.Top.Key, PublishedAt: page.Top.Key})
	switch q.Order {
	case SavedAtAsc:
		from = lo.FromPtrOr(after, Item{})
		return docstore.Keyset{KeyField: "doc.savedAt", Key: from.SavedAt, IDField: "doc.post", ID: from.PostID}
	case PublishedAtDesc:
		return docstore.Keyset{KeyField: "doc.publishedAt", Key: from.PublishedAt, IDField: "doc.post", ID: from.PostID, Descending: true}
	default:
		return docstore.Keyset{KeyField: "doc.savedAt", Key: from.SavedAt, IDField: "doc.post", ID: from.PostID, Descending: true}
	}
}

// Candidates reads a query's next items.
func (l *Lists) Candidates(q Query, source *page.Source) page.Fetch[Item] {
	return projections.Candidates(l.Fallback, source,
		func(ctx context.Context, after *Item, limit int) ([]Item, error) {
			filter := bson.M{docstore.RouteField: projections.ListRoute(q.UserID)}
			if q.FolderID != 0 {
				filter["doc.folder"] = q.FolderID
			}
			return projections.FindInList[Item](ctx, l.Personal, filter, q.position(after), limit)
		},
		func(ctx context.Context, after *Item, limit int) (_ []Item, err error) {
			from := q.position(after)
			params := db.NewestSavedParams{UserID: q.UserID, FolderID: q.FolderID, At: time.UnixMicro(from.Key), PostID: from.ID, Most: limit}
			var rows []db.Favorite
			switch q.Order {
			case SavedAtAsc:
				rows, err = l.queries.OldestSaved(ctx, db.OldestSavedParams(params))
			case PublishedAtDesc:
				rows, err = l.queries.NewestPublished(ctx, db.NewestPublishedParams(params))
			default:
				rows, err = l.queries.NewestSaved(ctx, params)
			}
			return xslices.Map(rows, build), err
		})
}
