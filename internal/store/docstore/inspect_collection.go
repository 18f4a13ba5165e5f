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

func (c *Collection) Walk(ctx context.Context, since time.Time, size int, visit func([]Ref) error) error {
	next := func(last inspected) bson.M { return bson.M{"_id": bson.M{"$gt": last.ID, "$ne": marker.ID}} }
	order := bson.D{{Key: "_id", Value: 1}}
	if !since.IsZero() {
		// The walk ends at the latest write so far. It would otherwise meet each document that visit rewrites again, perhaps for ever.
		latest, err := findAll[inspected](ctx, c, bson.M{writtenAtField: bson.M{"$gte": since.UnixMilli()}}, options.Find().SetSort(bson.M{writtenAtField: -1}), 1)
		if err != nil || len(latest) == 0 {
			return err
		}
		order = slices.Insert(order, 0, bson.E{Key: writtenAtField, Value: 1})
		next = func(last inspected) bson.M {
			from, _ := last.WrittenAt.AsInt64OK()
			return bson.M{
				writtenAtField: bson.M{"$gte": max(from, since.UnixMilli()), "$lte": latest[0].WrittenAt},
				"$nor":         bson.A{bson.M{writtenAtField: from, "_id": bson.M{"$lte": last.ID}}},
			}
		}
	}
	for last := (inspected{}); ; {
		docs, err := findAll[inspected](ctx, c, next(last), options.Find().SetSort(order).SetProjection(bson.M{RouteField: 1, writtenAtField: 1}), size)
		if err != nil || len(docs) == 0 {
			return err
		}
		if err := visit(xslices.Map(docs, inspected.ref)); err != nil || len(docs) < size {
			return err
		}
		last = docs[len(docs)-1]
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
