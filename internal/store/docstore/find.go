package docstore

import (
	"context"
	"errors"
	"time"

	"github.com/bradenaw/juniper/xslices"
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
	bodies, _, err := find[T](ctx, c, filter, options.Find().SetSort(bson.D{{Key: at.KeyField, Value: direction}, {Key: at.IDField, Value: direction}}), limit)
	return bodies, err
}

// Ascending describes an index on some fields, which serves both directions.
func Ascending(fields ...string) mongo.IndexModel {
	return mongo.IndexModel{Keys: bson.D(xslices.Map(fields, func(field string) bson.E { return bson.E{Key: field, Value: 1} }))}
}

// Get returns the bodies of the documents that exist and are not tombstones, in
// any order. It also tells whether the collection is ready, in the same round trip.
func Get[T any](ctx context.Context, c *Collection, ids ...string) (bodies []T, ready bool, err error) {
	return get[T](ctx, c, bson.M{}, ids)
}

// GetRouted is Get for a routed collection. It asks only the shards that hold the routes and the ready marker.
func GetRouted[T any](ctx context.Context, c *Collection, refs ...Ref) (bodies []T, ready bool, err error) {
	routes := append(xslices.Map(refs, func(ref Ref) string { return ref.Route }), marker.Route)
	return get[T](ctx, c, bson.M{RouteField: bson.M{"$in": routes}}, idsOf(refs))
}

func idsOf(refs []Ref) []string { return xslices.Map(refs, func(ref Ref) string { return ref.ID }) }

func get[T any](ctx context.Context, c *Collection, filter bson.M, ids []string) (bodies []T, ready bool, err error) {
	filter["_id"] = bson.M{"$in": append([]string{marker.ID}, ids...)}
	// If the planner chose an index that begins with the route, it would read a whole list.
	bodies, ready, err = find[T](ctx, c, filter, options.Find().SetHint("_id_"), len(ids)+1)
	if err == nil && !ready && c.pointers.usable(ctx, c.layout) {
		c.failedAt.Store(time.Now().UnixNano())
	}
	return bodies, ready, err
}

func find[T any](ctx context.Context, c *Collection, filter bson.M, settings *options.FindOptionsBuilder, limit int) (bodies []T, ready bool, err error) {
	found, err := findAll[struct {
		Body  *T   `bson:"doc"`
		Ready bool `bson:"ready"`
	}](ctx, c, filter, settings, limit)
	for _, doc := range found {
		if ready = ready || doc.Ready; doc.Body != nil {
			bodies = append(bodies, *doc.Body)
		}
	}
	return bodies, ready, err
}

func findAll[T any](ctx context.Context, c *Collection, filter bson.M, settings *options.FindOptionsBuilder, limit int) (found []T, err error) {
	if err := c.guard.Do(ctx, func(ctx context.Context) error {
		// By default the server sends 101 documents, and the rest take another round trip.
		cursor, err := c.in(ctx).Find(ctx, filter, settings.SetLimit(int64(limit)).SetBatchSize(int32(limit)+1))
		if err != nil {
			return err
		}
		defer func() { _ = cursor.Close(ctx) }()
		for cursor.Next(ctx) {
			// The cursor's own decoding allocates 4 KB for each document.
			found = append(found, *new(T))
			if err := bson.Unmarshal(cursor.Current, &found[len(found)-1]); err != nil {
				return err
			}
		}
		return cursor.Err()
	}); err != nil {
		if !errors.Is(err, context.Canceled) {
			c.failedAt.Store(time.Now().UnixNano())
		}
		return nil, err
	}
	return found, nil
}
