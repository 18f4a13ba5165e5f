package docstore

import (
	"context"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

func (c *Collection) AsStored(doc Doc) (_ Stored, err error) {
	var body []byte
	if doc.Body != nil {
		body, err = bson.Marshal(doc.Body)
	}
	return Stored{doc.Ref(), doc.Version, digest(body), doc.Body == nil}, err
}

// inspected takes fields of any type, since a document that was tampered with must not stop the audit.
type inspected struct {
	ID        string        `bson:"_id"`
	Route     bson.RawValue `bson:"route"`
	Version   bson.RawValue `bson:"version"`
	Body      bson.RawValue `bson:"doc"`
	WrittenAt bson.RawValue `bson:"writtenAt"`
}

func (doc inspected) ref() Ref {
	route, _ := doc.Route.StringValueOK()
	return Ref{doc.ID, route}
}

// Inspect goes by id alone, so that a repair also finds, and removes, a document with the wrong route.
func (c *Collection) Inspect(ctx context.Context, refs []Ref) (map[Ref]Stored, error) {
	docs, err := findAll[inspected](ctx, c, bson.M{"_id": bson.M{"$in": idsOf(refs)}}, options.Find(), 2*len(refs)+1)
	found := make(map[Ref]Stored, len(docs))
	for _, doc := range docs {
		version, _ := doc.Version.AsInt64OK()
		found[doc.ref()] = Stored{doc.ref(), version, digest(doc.Body.Value), doc.Body.IsZero()}
	}
	return found, err
}

// Finds is always true: a MongoDB filter reads the same fields that Inspect compares.
func (c *Collection) Finds(context.Context, Doc) (bool, error) { return true, nil }

func (c *Collection) Count(ctx context.Context) (count int64, err error) {
	err = c.guard.Do(ctx, func(ctx context.Context) error {
		count, err = c.in(ctx).EstimatedDocumentCount(ctx)
		return err
	})
	return count - 1, err // without the ready marker
}

// Walk by time also visits what is put meanwhile, so a document that is rewritten is not missed.
func (c *Collection) Walk(ctx context.Context, since time.Time, size int, visit func([]Ref) error) error {
	for afterTime, afterID := since.UnixMilli(), ""; ; {
		filter, order := bson.M{"_id": bson.M{"$gt": afterID, "$ne": marker.ID}}, bson.D{{Key: "_id", Value: 1}}
		if !since.IsZero() {
			filter = bson.M{writtenAtField: bson.M{"$gte": afterTime}, "$nor": bson.A{bson.M{writtenAtField: afterTime, "_id": bson.M{"$lte": afterID}}}}
			order = slices.Insert(order, 0, bson.E{Key: writtenAtField, Value: 1})
		}
		docs, err := findAll[inspected](ctx, c, filter, options.Find().SetSort(order).SetProjection(bson.M{RouteField: 1, writtenAtField: 1}), size)
		if err != nil || len(docs) == 0 {
			return err
		}
		if err := visit(xslices.Map(docs, inspected.ref)); err != nil || len(docs) < size {
			return err
		}
		afterID = docs[len(docs)-1].ID
		afterTime, _ = docs[len(docs)-1].WrittenAt.AsInt64OK()
	}
}

func (c *Collection) Remove(ctx context.Context, docs []Stored) error {
	if len(docs) == 0 {
		return nil
	}
	return c.guard.Do(ctx, func(ctx context.Context) error {
		_, err := c.in(ctx).BulkWrite(ctx, xslices.Map(docs, func(doc Stored) mongo.WriteModel {
			filter := doc.filter()
			filter["version"] = bson.M{"$not": bson.M{"$gt": doc.Version}}
			if doc.Route == "" { // a document with the same id on another shard may be the right one
				filter[RouteField] = bson.M{"$not": bson.M{"$gt": ""}}
			}
			return mongo.NewDeleteOneModel().SetFilter(filter)
		}))
		return err
	})
}
