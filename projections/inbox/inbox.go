// Package inbox projects notification cards into MongoDB. A card holds ids only:
// its actors and its target pass the gate each time that it is shown.
package inbox

import (
	"context"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/inbox/db"
)

// Card is one notification. Its position is the time of its latest activity, and its id.
type Card struct {
	page.Position `bson:",inline"`
	RecipientID   social.UserID           `bson:"recipient" json:"-"`
	Kind          social.NotificationKind `bson:"kind" json:"-"`
	TargetID      int64                   `bson:"target" json:"-"`
	ActorIDs      []social.UserID         `bson:"actors" json:"-"`
	ActorCount    int                     `bson:"actorCount" json:"-"`
	IsRead        bool                    `bson:"read" json:"-"`
}

func build(row db.Notification) Card {
	if slices.Contains(row.LatestActorIDs, social.System) {
		row.LatestActorIDs, row.ActorCount = nil, 0
	}
	return Card{
		Position: page.At(row.OccurredAt, row.ID), RecipientID: row.RecipientID, Kind: row.Kind, TargetID: row.TargetID,
		ActorIDs: row.LatestActorIDs, ActorCount: row.ActorCount, IsRead: row.IsRead,
	}
}

// Lists reads inboxes, from the projection or PostgreSQL.
type Lists struct {
	projections.Personal
	queries *db.Queries
}

func New(stores projections.Stores) *Lists {
	const route = docstore.RouteField
	queries := db.New(stores.Main)
	return &Lists{queries: queries, Personal: projections.Personal{
		Collection: stores.Mongo.Routed(docstore.Layout{Name: "inbox", Shape: 1}, docstore.Ascending(route, "doc.key", "doc.id"),
			docstore.Ascending(route, "doc.read", "doc.key", "doc.id"), docstore.Ascending(route, "doc.kind", "doc.key", "doc.id")),
		Topic: event.Inboxes, Fallback: stores.MongoFallback(), Item: ident.Notification, Holders: queries.Recipients,
		Scan: queries.InboxOwners,
		Revisions: func(ctx context.Context, users []int64) ([]projections.Head, error) {
			rows, err := queries.Revisions(ctx, users)
			return xslices.Map(rows, func(row db.RevisionsRow) projections.Head { return projections.Head(row) }), err
		},
		Changed: func(ctx context.Context, spans projections.Spans) ([]docstore.Doc, error) {
			rows, err := queries.ChangedWithin(ctx, spans.Users, spans.After, spans.UpTo)
			return xslices.Map(rows, func(row db.Notification) docstore.Doc {
				return projections.ItemDoc(ident.Notification.Format(row.ID), row.RecipientID, row.Revision, row.RemovedAt, build(row))
			}), err
		},
	}}
}

// Query chooses one person's notifications, the latest first.
type Query struct {
	RecipientID social.UserID
	// Kinds is empty for all.
	Kinds      []social.NotificationKind
	UnreadOnly bool
}

// Candidates reads a query's next cards.
func (l *Lists) Candidates(q Query, source *page.Source) page.Fetch[Card] {
	top := Card{Position: page.Top}
	return projections.Candidates(l.Fallback, source,
		func(ctx context.Context, after *Card, limit int) ([]Card, error) {
			from := lo.FromPtrOr(after, top)
			filter := bson.M{docstore.RouteField: projections.ListRoute(q.RecipientID)}
			if len(q.Kinds) > 0 {
				filter["doc.kind"] = bson.M{"$in": q.Kinds}
			}
			if q.UnreadOnly {
				filter["doc.read"] = false
			}
			return projections.FindInList[Card](ctx, l.Personal, filter,
				docstore.Keyset{KeyField: "doc.key", IDField: "doc.id", Key: from.Key, ID: from.ID, Descending: true}, limit)
		},
		func(ctx context.Context, after *Card, limit int) ([]Card, error) {
			from := lo.FromPtrOr(after, top)
			rows, err := l.queries.Newest(ctx, db.NewestParams{
				RecipientID: q.RecipientID, At: from.Time(), ID: from.ID, Most: limit, UnreadOnly: q.UnreadOnly,
				Kinds: xslices.Map(q.Kinds, func(kind social.NotificationKind) string { return string(kind) }),
			})
			return xslices.Map(rows, build), err
		})
}

// ByID reads some of a person's notifications from PostgreSQL.
func (l *Lists) ByID(ctx context.Context, recipient social.UserID, ids []social.NotificationID) ([]Card, error) {
	rows, err := l.queries.ByID(ctx, recipient, ids)
	return xslices.Map(rows, build), err
}
