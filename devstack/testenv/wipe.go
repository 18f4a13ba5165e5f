package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/redis/go-redis/v9"
	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/refract/refract/devstack/storetest"
)

// Each of these makes its own client and closes it, so that a check for leaked goroutines finds none of ours.

func (e *Env) wipeMongo(ctx context.Context) error {
	client, err := mongo.Connect(options.Client().ApplyURI(e.shared.mongo.String()))
	if err != nil {
		return err
	}
	return errors.Join(client.Database(e.namespace).Drop(ctx), client.Disconnect(ctx))
}

// RedisNodes returns the address of each Redis server.
func (e *Env) RedisNodes() []string { return strings.Split(e.shared.redis.Host, ",") }

func (e *Env) wipeRedis(ctx context.Context) error {
	// One script, so that the product never sees half of a server's keys gone.
	const script = `for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('UNLINK', key) end return 0`
	return errors.Join(xslices.Map(e.RedisNodes(), func(addr string) error {
		client := redis.NewClient(&redis.Options{Addr: addr, ContextTimeoutEnabled: true})
		defer client.Close()
		return client.Eval(ctx, script, nil, e.namespace+":*").Err()
	})...)
}

func (e *Env) wipeSearch(ctx context.Context) error {
	return DropIndexes(ctx, &e.shared.search, e.namespace)
}

// DropIndexes deletes a namespace's search indexes.
func DropIndexes(ctx context.Context, engine *url.URL, namespace string) error {
	status, reply, err := storetest.HTTP(ctx, http.MethodDelete, engine.JoinPath(namespace+"-*").String(), "")
	if err == nil && status != http.StatusOK {
		return fmt.Errorf("delete the search indexes: %d: %s", status, reply)
	}
	return err
}

// deleteTopics takes their committed offsets along.
func (e *Env) deleteTopics(ctx context.Context) error {
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(e.shared.kafka))
	if err != nil {
		return err
	}
	defer admin.Close()
	topics, err := admin.ListTopics(ctx)
	if err != nil {
		return err
	}
	deleted, err := admin.DeleteTopics(ctx, lo.Filter(topics.Names(), func(name string, _ int) bool { return strings.HasPrefix(name, e.namespace+".") })...)
	return cmp.Or(err, deleted.Error())
}

func (e *Env) wipeKafka(ctx context.Context) error {
	if Clustered {
		return e.deleteTopics(ctx)
	}
	front := e.proxies["kafka"]
	if err := e.broker.start(front.port.Number); err != nil {
		return err
	}
	return front.cut()
}
