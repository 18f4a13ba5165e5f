package docstore

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// Keyset is a position in the order of two fields: a key, and an id that breaks its ties.
type Keyset struct {
	KeyField, IDField string
	Key, ID           int64
	Descending        bool
}

// FindAfter returns the bodies of the next matching documents after a position.
// Given an index that ends in the two fields, the scan starts at the position.
func FindAfter[T any](ctx context.Context, c *Collection, filter bson.M, at Keyset, limit int) ([]T, error) {
	past, from, direction := "$gt", "$gte", 1
	if at.Descending {
		past, from, direction = "$lt", "$lte", -1
	}
	filter[at.KeyField] = bson.M{from: at.Key}
	filter["$nor"] = bson.A{bson.M{at.KeyField: at.Key, at.IDField: bson.M{"$not": bson.M{past: at.ID}}}}
	bodies, _, err := find[T](ctx, c, filter, bson.D{{Key: at.KeyField, Value: direction}, {Key: at.IDField, Value: direction}}, limit)
	return bodies, err
}

// Ascending describes an index on some fields, which serves both directions.
func Ascending(fields ...string) mongo.IndexModel {
	keys := make(bson.D, len(fields))
	for i, field := range fields {
		keys[i] = bson.E{Key: field, Value: 1}
	}
	return mongo.IndexModel{Keys: keys}
}

// Get returns the bodies of those documents that exist and are no tombstones, in
// any order. It also tells whether the collection is ready, in the same round trip.
func Get[T any](ctx context.Context, c *Collection, ids ...string) (bodies []T, ready bool, err error) {
	return find[T](ctx, c, bson.M{"_id": bson.M{"$in": append([]string{markerID}, ids...)}}, nil, len(ids)+1)
}

func find[T any](ctx context.Context, c *Collection, filter bson.M, sort bson.D, limit int) (bodies []T, ready bool, err error) {
	var found []struct {
		Body  *T   `bson:"doc"`
		Ready bool `bson:"ready"`
	}
	// Left to itself, the server sends 101 documents and waits to be asked for the rest.
	settings := options.Find().SetLimit(int64(limit)).SetBatchSize(int32(limit) + 1)
	if sort != nil {
		settings.SetSort(sort)
	}
	if err := c.guard.Do(ctx, func(ctx context.Context) error {
		cursor, err := c.coll.Find(ctx, filter, settings)
		if err != nil {
			return err
		}
		return cursor.All(ctx, &found)
	}); err != nil {
		return nil, false, err
	}
	for _, doc := range found {
		if ready = ready || doc.Ready; doc.Body != nil {
			bodies = append(bodies, *doc.Body)
		}
	}
	return bodies, ready, nil
}
