package devstack

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bradenaw/juniper/xslices"
	"github.com/redis/go-redis/v9"
	"github.com/samber/lo"
	"go.mongodb.org/mongo-driver/v2/bson"
)

// Standby ends the name of a PostgreSQL server's partner. Either of the two can be the primary.
const Standby = "-standby"

// The members of each replicated store.
var (
	MongoMembers = []string{"mongo-1", "mongo-2", "mongo-3"}
	KafkaBrokers = []string{"kafka-1", "kafka-2", "kafka-3"}
	// SearchNodes hold the data. A third node manages the cluster, since two cannot elect one of themselves.
	SearchNodes = []string{"search-1", "search-2"}
	// RedisPair holds the first third of a cluster's slots.
	RedisPair = []string{redisNodes[0], "redis-replica"}
)

const searchManager = "search-manager"

var replicas = slices.Concat(
	[]server{standby("postgres"), standby("bills-1"), redisReplica(), searchNode(searchManager)},
	xslices.Map(MongoMembers, replicaSetMember), xslices.Map(KafkaBrokers, kafkaBroker), xslices.Map(SearchNodes, searchNode))

// Replicated returns the Options of a stack in which one kind of store has replicas: postgres, mongo, kafka, redis or search.
func Replicated(store string) Options {
	members := map[string][]string{
		"postgres": {"postgres", "postgres" + Standby, "bills-1" + Standby}, "mongo": MongoMembers, "kafka": KafkaBrokers,
		"redis": append(slices.Clone(redisNodes), RedisPair[1]), "search": append([]string{searchManager}, SearchNodes...),
	}[store]
	if members == nil {
		return Options{}
	}
	return Options{Only: append(lo.Without(names(usual), store), members...), Kafka: lo.Ternary(store == "kafka", Apache, Embedded)}
}

// hosts lists the addresses of those of some servers that the stack runs.
func (in instance) hosts(names ...string) string {
	return strings.Join(lo.FilterMap(names, func(name string, _ int) (string, bool) { return in.other(name).addr(), in.Ports[name] != 0 }), ",")
}

// Address returns that of one server of the stack running in dir.
func Address(dir, name string) (string, error) {
	_, p, err := findRunning(dir)
	return loopback(p.Ports[name]), err
}

// SearchAsAdmin returns the URL of a search node, signed in with the privileges on the cluster that Refract lacks.
func SearchAsAdmin(dir, name string) (string, error) {
	_, p, err := findRunning(dir)
	return (&url.URL{Scheme: "http", User: url.UserPassword("stack", p.Password), Host: loopback(p.Ports[name])}).String(), err
}

// standby starts as a server of its own, until Follow is called.
func standby(of string) server {
	srv := mainPostgres()
	srv.name, srv.setting = of+Standby, ""
	return srv
}

// Follow makes a PostgreSQL server a standby of another, from a fresh copy of that one.
func Follow(ctx context.Context, dir, name, primary string) error {
	return control(ctx, dir, func(f folder, p plan) error {
		in := instance{plan: p, folder: f, name: name}
		if err := cmp.Or(wipe(in), in.other(primary).copyTo(ctx, in.data(), "--write-recovery-conf")); err != nil {
			return err
		}
		return lo.Must(lookup(name)).start(ctx, in)
	})
}

// StartReadOnly starts a PostgreSQL server that is down as a standby of nobody, with the data that it has.
func StartReadOnly(ctx context.Context, dir, name string) error {
	return control(ctx, dir, func(f folder, p plan) error {
		in := instance{plan: p, folder: f, name: name}
		if err := os.WriteFile(filepath.Join(in.data(), "standby.signal"), nil, 0o644); err != nil {
			return err
		}
		return cmp.Or(handOver(filepath.Join(in.data(), "standby.signal")), lo.Must(lookup(name)).start(ctx, in))
	})
}

func replicaSetMember(name string) server {
	srv := server{name: name, ping: pingMongo, quit: syscall.SIGTERM}
	srv.command = func(in instance) command {
		return mongod(in, "--replSet", "refract", "--oplogSize", "64", "--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0")
	}
	if name != MongoMembers[0] {
		return srv
	}
	srv.setting = mongodb.setting
	srv.value = func(in instance) string { return "mongodb://" + in.hosts(MongoMembers...) + "/?replicaSet=refract" }
	srv.join = func(ctx context.Context, in instance) error {
		if askMongo(ctx, in, "replSetGetStatus", 1) == nil {
			return nil
		}
		members := lo.Map(MongoMembers, func(name string, i int) any { return bson.M{"_id": i, "host": in.other(name).addr()} })
		return askMongo(ctx, in, "replSetInitiate", bson.M{"_id": "refract", "members": members})
	}
	return srv
}

func kafkaBroker(name string) server {
	srv := apacheKafka
	srv.name = name
	return srv
}

func searchNode(name string) server {
	srv := search
	srv.name, srv.peerPort, srv.setting = name, true, lo.Ternary(name == SearchNodes[0], search.setting, "")
	srv.value = func(in instance) string { return "http://" + in.hosts(SearchNodes...) }
	return srv
}

func redisReplica() server {
	srv := redisNode(1)
	srv.name = RedisPair[1]
	srv.join = func(ctx context.Context, in instance) error {
		first := in.other(RedisPair[0])
		if err := pingRedis(ctx, in); err != nil {
			return err
		}
		own, primary := redis.NewClient(&redis.Options{Addr: in.addr()}), redis.NewClient(&redis.Options{Addr: first.addr()})
		defer own.Close()
		defer primary.Close()
		if nodes := own.ClusterNodes(ctx).Val(); strings.Contains(nodes, "slave") || strings.Contains(nodes, "fail") { // it has joined, and may have taken over
			return nil
		}
		if err := pingRedis(ctx, first); err != nil {
			return err
		}
		return errors.Join(own.Do(ctx, "CLUSTER", "MEET", "127.0.0.1", first.port(), first.peerPort()).Err(), own.ClusterReplicate(ctx, primary.ClusterMyID(ctx).Val()).Err())
	}
	return srv
}
