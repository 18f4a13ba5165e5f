package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/redis/go-redis/v9"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// Each of these makes its own client and closes it, so that a check for leaked goroutines finds none of ours.

func (e *Env) wipeMongo(ctx context.Context) error {
	client, err := mongo.Connect(options.Client().ApplyURI(e.shared.mongo.String()))
	if err != nil {
		return err
	}
	return errors.Join(client.Database(e.namespace).Drop(ctx), client.Disconnect(ctx))
}

func (e *Env) wipeRedis(ctx context.Context) error {
	client := redis.NewClient(&redis.Options{Addr: e.shared.redis.Host, ContextTimeoutEnabled: true})
	defer client.Close()
	// One script, so that the product never sees half of its keys gone.
	const script = `for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('UNLINK', key) end return 0`
	return client.Eval(ctx, script, nil, e.namespace+":*").Err()
}

func (e *Env) wipeSearch(ctx context.Context) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodDelete, e.shared.search.JoinPath(e.namespace+"-*").String(), http.NoBody)
	if err != nil {
		return err
	}
	req.Close = true
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(res.Body)
		return fmt.Errorf("delete the search indexes: %s: %s", res.Status, body)
	}
	return nil
}

func (e *Env) wipeKafka(context.Context) error {
	front := e.proxies["kafka"]
	if err := e.broker.start(front.port.Number); err != nil {
		return err
	}
	return front.cut()
}
