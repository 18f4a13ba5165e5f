package docstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"

	"github.com/refract/refract/internal/store/guard"
	"github.com/refract/refract/internal/store/storeurl"
)

// downFor is how long the store counts as down after one failed read, or one missing ready marker.
const downFor = 5 * time.Second

// Mongo is one MongoDB database.
type Mongo struct {
	db       *mongo.Database
	guard    *guard.Guard
	pointers *Pointers
	failedAt atomic.Int64
}

// OpenMongo does not wait for a connection. The namespace names the database.
func OpenMongo(url, namespace string, timeout time.Duration, pointers *Pointers) (*Mongo, error) {
	if _, err := storeurl.Parse(url); err != nil {
		return nil, err
	}
	// An offset is committed once a write is acknowledged. By default a standalone server acknowledges before it writes its journal.
	// A worker skips what it reads to be there already, so it must not read what an election could still roll back.
	client, err := mongo.Connect(options.Client().SetConnectTimeout(timeout).SetWriteConcern(writeconcern.Majority()).SetReadConcern(readconcern.Majority()).ApplyURI(url))
	if err != nil {
		return nil, err
	}
	m := &Mongo{db: client.Database(namespace), pointers: pointers}
	m.guard = &guard.Guard{Store: "mongo", Timeout: timeout, IsOutage: isOutage, Diagnose: diagnoseMongo, Ping: m.requireWritable}
	return m, nil
}

func (m *Mongo) requireWritable(ctx context.Context) error {
	var hello struct {
		Writable bool `bson:"isWritablePrimary"`
		ReadOnly bool `bson:"readOnly"`
	}
	err := m.db.RunCommand(ctx, bson.M{"hello": 1}).Decode(&hello)
	if err == nil && (!hello.Writable || hello.ReadOnly) {
		return errReadOnly
	}
	return err
}

func (m *Mongo) Close() {
	m.guard.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = m.db.Client().Disconnect(ctx)
}

func (m *Mongo) Store() string { return m.guard.Store }

// Ping fails unless there is a primary.
func (m *Mongo) Ping(ctx context.Context) error { return m.guard.Check(ctx, m.guard.Ping) }

// RecentlyDown reports whether a read has just found the store down, or a collection not ready.
func (m *Mongo) RecentlyDown() bool { return time.Since(time.Unix(0, m.failedAt.Load())) < downFor }

// Collection is a Table in MongoDB. A document's body is stored under "doc",
// so filters and indexes name its fields as "doc.field".
type Collection struct {
	*Mongo
	layout   Layout
	indexes  []mongo.IndexModel
	shardKey string
}

func (m *Mongo) Collection(layout Layout, indexes ...mongo.IndexModel) *Collection {
	return &Collection{m, layout, indexes, "_id"}
}

func (c *Collection) in(ctx context.Context) *mongo.Collection {
	return c.db.Collection(c.Name(ctx))
}

// Name is that of the generation which the context selects.
func (c *Collection) Name(ctx context.Context) string { return c.pointers.table(ctx, c.layout) }

func (c *Collection) Generations(ctx context.Context) (numbers []int, err error) {
	err = c.guard.Do(ctx, func(ctx context.Context) error {
		names, err := c.db.ListCollectionNames(ctx, bson.M{})
		numbers = c.layout.numbersAmong("", names)
		return err
	})
	return numbers, err
}

type stored struct {
	ID        string `bson:"_id"`
	Version   int64  `bson:"version"`
	Route     string `bson:"route,omitempty"`
	Body      any    `bson:"doc,omitempty"`
	WrittenAt int64  `bson:"writtenAt"`
}

func storedNow(doc Doc) stored {
	return stored{doc.ID, doc.Version, doc.Route, doc.Body, time.Now().UnixMilli()}
}

var marker = Ref{ID: "marker", Route: "marker"}

func (c *Collection) Layout() Layout { return c.layout }

func (c *Collection) Drop(ctx context.Context) error {
	return c.guard.Do(ctx, func(ctx context.Context) error { return c.in(ctx).Drop(ctx) })
}

func (c *Collection) Create(ctx context.Context) error {
	return c.guard.Do(ctx, func(ctx context.Context) error {
		if err := c.shard(ctx); err != nil {
			return fmt.Errorf("shard %s: %w", c.in(ctx).Name(), err)
		}
		_, err := c.in(ctx).UpdateOne(ctx, marker.filter(), bson.M{"$setOnInsert": bson.M{"ready": false}}, options.UpdateOne().SetUpsert(true))
		if err == nil {
			_, err = c.in(ctx).Indexes().CreateMany(ctx, append(slices.Clip(c.indexes), Ascending(writtenAtField, "_id")))
		}
		return err
	})
}

func (c *Collection) MarkReady(ctx context.Context) error { return c.mark(ctx, "ready", true) }

func (c *Collection) SetEras(ctx context.Context, eras map[string]string) error {
	return c.mark(ctx, "eras", eras)
}

func (c *Collection) Eras(ctx context.Context) (map[string]string, error) {
	markers, err := findAll[struct{ Eras map[string]string }](ctx, c, marker.filter(), options.Find(), 1)
	return lo.CoalesceMapOrEmpty(lo.FirstOrEmpty(markers).Eras), err
}

func (c *Collection) mark(ctx context.Context, field string, value any) error {
	return c.guard.Do(ctx, func(ctx context.Context) error {
		result, err := c.in(ctx).UpdateOne(ctx, marker.filter(), bson.M{"$set": bson.M{field: value}})
		if err == nil && result.MatchedCount == 0 {
			return errNotReady // wiped since Create
		}
		return err
	})
}

func (c *Collection) Ready(ctx context.Context) (bool, error) {
	_, ready, err := GetRouted[struct{}](ctx, c)
	return ready, err
}

func (c *Collection) Put(ctx context.Context, docs []Doc) ([]Outcome, error) {
	outcomes, pending := xslices.Map(docs, Doc.accepted), lo.Range(len(docs))
	// A newer document fails the filter, and the upsert then collides with its id.
	// Two first inserts collide in the same way, so only a second collision means stale.
	attempts := []func(Doc) mongo.WriteModel{upsert, upsert}
	if len(docs) >= largeBatch {
		attempts = slices.Insert(attempts, 0, insert)
	}
	for _, model := range attempts {
		var err error
		if pending, err = c.write(ctx, docs, pending, model); err != nil {
			return nil, err
		}
	}
	for _, i := range pending {
		outcomes[i] = StaleIgnored
	}
	return outcomes, nil
}

// A batch of largeBatch or more is probably a backfill, whose documents are new. Inserts are several times as fast as upserts.
const largeBatch = 100

func insert(doc Doc) mongo.WriteModel { return mongo.NewInsertOneModel().SetDocument(storedNow(doc)) }

func upsert(doc Doc) mongo.WriteModel {
	filter := doc.Ref().filter()
	filter["version"] = bson.M{"$lte": doc.Version}
	return mongo.NewReplaceOneModel().SetUpsert(true).SetFilter(filter).SetReplacement(storedNow(doc))
}

// write sends the chosen documents, and returns those that collided.
func (c *Collection) write(ctx context.Context, docs []Doc, chosen []int, model func(Doc) mongo.WriteModel) (collided []int, err error) {
	if len(chosen) == 0 {
		return nil, nil
	}
	writes := xslices.Map(chosen, func(i int) mongo.WriteModel { return model(docs[i]) })
	err = c.guard.Do(ctx, func(ctx context.Context) error {
		_, err := c.in(ctx).BulkWrite(ctx, writes, options.BulkWrite().SetOrdered(false))
		failures, ok := errors.AsType[mongo.BulkWriteException](err)
		if !ok || failures.WriteConcernError != nil {
			return err
		}
		for _, failure := range failures.WriteErrors {
			if !mongo.IsDuplicateKeyError(failure.WriteError) {
				return failure
			}
			collided = append(collided, chosen[failure.Index])
		}
		return nil
	})
	return collided, err
}
