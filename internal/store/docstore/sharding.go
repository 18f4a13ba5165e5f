package docstore

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
)

// RouteField holds a document's Route.
const RouteField = "route"

// Routed is a Collection whose documents all have a Route that never changes. Behind a mongos those of
// one route lie on one shard, and a filter on RouteField asks only that one. Other collections are spread by id.
func (m *Mongo) Routed(layout Layout, indexes ...mongo.IndexModel) *Collection {
	return &Collection{m, layout, indexes, RouteField}
}

// shard does nothing unless the server is a mongos. It may be repeated.
func (c *Collection) shard(ctx context.Context) error {
	admin := c.db.Client().Database("admin")
	var hello struct{ Msg string }
	if err := admin.RunCommand(ctx, bson.M{"hello": 1}).Decode(&hello); err != nil || hello.Msg != "isdbgrid" {
		return err
	}
	// Hashed, since ids rise, and ranges would send every new one to the same shard.
	key := bson.M{c.shardKey: "hashed"}
	// An event may already have written here, and MongoDB creates this index by itself only for an empty collection.
	if _, err := c.in(ctx).Indexes().CreateOne(ctx, mongo.IndexModel{Keys: key}); err != nil {
		return err
	}
	return admin.RunCommand(ctx, bson.D{{Key: "shardCollection", Value: c.db.Name() + "." + c.in(ctx).Name()}, {Key: "key", Value: key}}).Err()
}

// filter names the whole shard key. An id is unique only within a shard, so the version check
// holds only if each write of a document goes straight to the same one.
func (r Ref) filter() bson.M {
	if r.Route == "" {
		return bson.M{"_id": r.ID}
	}
	return bson.M{"_id": r.ID, RouteField: r.Route}
}
