// Package app holds the settings, the wiring, and the entry points Serve, Work and Migrate.
package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/files"
	"github.com/refract/refract/internal/store/guard"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/relay"
	"github.com/refract/refract/writers/spam"
)

// timeouts limit one call to a store.
type timeouts struct{ postgres, documents, redis time.Duration }

// forRequests leaves time for a fallback: the less a store is needed, the sooner it is given up on.
func (s Settings) forRequests() timeouts {
	return timeouts{postgres: 2 * s.StoreTimeout, documents: s.StoreTimeout, redis: s.StoreTimeout / 5}
}

// forBackground has long time-outs, since nobody waits and the batches are large.
func (s Settings) forBackground() timeouts {
	return timeouts{postgres: 20 * s.StoreTimeout, documents: 20 * s.StoreTimeout, redis: s.StoreTimeout / 5}
}

// Stores is one process's clients. None connects until it is used, so a process starts while a store is down.
type Stores struct {
	projections.Stores
	// Engine keeps the read models. It is made on first use.
	Engine func() projections.Engine
	// Files is nil unless a blob store is set.
	Files    *files.Store
	limits   spam.Limits
	settings Settings
	closers  []func()
}

// Open makes clients for work in the background.
func Open(s Settings) (*Stores, error) { return open(s, s.forBackground()) }

// OpenImpatient makes clients with a request's short time-outs.
func OpenImpatient(s Settings) (*Stores, error) { return open(s, s.forRequests()) }

func open(s Settings, limit timeouts) (*Stores, error) {
	if err := errors.Join(required("DATABASE_URL", s.DatabaseURL), required("MONGO_URL", s.MongoURL),
		required("REDIS_URL", s.RedisURL), required("SEARCH_URL", s.SearchURL)); err != nil {
		return nil, err
	}
	brokers, err := relay.ParseBrokers(s.KafkaBrokers)
	if err != nil {
		return nil, invalid("KAFKA_BROKERS", err)
	}
	stores, err := openDatabases(s, limit.postgres)
	if err != nil {
		return nil, err
	}
	stores.Kafka = relay.Kafka{Brokers: brokers, Namespace: s.Namespace, NewTopics: relay.TopicSettings{
		Partitions: s.KafkaPartitions, Replication: s.KafkaReplication, Retention: s.KafkaRetention,
	}}
	stores.Pointers, stores.Engine = &docstore.Pointers{}, sync.OnceValue(stores.newEngine)
	stores.Fallbacks = projections.Fallbacks{
		Mongo: guard.NewCap("mongo", s.OwnerFallbacks, limit.documents/3), Search: guard.NewCap("search", s.OwnerFallbacks, limit.documents/3),
	}
	if stores.Mongo, err = docstore.OpenMongo(s.MongoURL, s.Namespace, limit.documents, stores.Pointers); err != nil {
		return stores.abandon(invalid("MONGO_URL", err))
	}
	stores.closers = append(stores.closers, stores.Mongo.Close)
	if stores.Elastic, err = docstore.OpenElastic(s.SearchURL, s.SearchAPIKey, s.Namespace, s.SearchShards, limit.documents, stores.Pointers); err != nil {
		return stores.abandon(invalid("SEARCH_URL", err))
	}
	stores.closers = append(stores.closers, stores.Elastic.Close)
	if stores.Cache, err = cache.Open(s.RedisURL, s.Namespace, limit.redis); err != nil {
		return stores.abandon(invalid("REDIS_URL", err))
	}
	stores.closers = append(stores.closers, stores.Cache.Close)
	stores.limits = spam.NewLimits(stores.Cache, s.RateLimit)
	if s.FilesURL != "" {
		if stores.Files, err = files.Open(context.Background(), s.FilesURL, s.Namespace, limit.postgres); err != nil {
			return stores.abandon(invalid("FILES_URL", err))
		}
		stores.closers = append(stores.closers, stores.Files.Close)
	}
	return stores, nil
}

func openDatabases(s Settings, timeout time.Duration) (*Stores, error) {
	named, err := s.billDatabases()
	if err = cmp.Or(required("DATABASE_URL", s.DatabaseURL), err); err != nil {
		return nil, err
	}
	stores, opened := &Stores{settings: s}, map[namedDatabase]*pg.DB{}
	for _, database := range append([]namedDatabase{{mainDatabase, s.DatabaseURL}}, named...) {
		setting := "DATABASE_URL"
		if len(opened) > 0 {
			setting = "BILL_DATABASES (" + database.name + ")"
		}
		if opened[database] == nil {
			if opened[database], err = pg.Open(database.name, database.url, timeout); err != nil {
				return stores.abandon(invalid(setting, err))
			}
			stores.Databases, stores.closers = append(stores.Databases, opened[database]), append(stores.closers, opened[database].Close)
		}
	}
	stores.Main = stores.Databases[0]
	stores.Shards = shard.NewRouter(stores.Main, xslices.Map(named, func(database namedDatabase) *pg.DB { return opened[database] }))
	return stores, nil
}

func (s *Stores) abandon(err error) (*Stores, error) {
	s.Close()
	return nil, err
}

func (s *Stores) Close() {
	for _, closeOne := range slices.Backward(s.closers) {
		closeOne()
	}
}
