package storetest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
)

func visitPostgres(ctx context.Context, url, _ string, write bool) (marked bool, err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	if write {
		_, err = conn.Exec(ctx, "CREATE TABLE mark ()")
		return true, err
	}
	err = conn.QueryRow(ctx, "SELECT to_regclass('mark') IS NOT NULL").Scan(&marked)
	return marked, err
}

func visitMongo(ctx context.Context, url, namespace string, write bool) (bool, error) {
	client, err := mongo.Connect(options.Client().ApplyURI(url).SetWriteConcern(writeconcern.Journaled()))
	if err != nil {
		return false, err
	}
	defer func() { _ = client.Disconnect(ctx) }()
	marks := client.Database(namespace).Collection("marks")
	if write {
		_, err = marks.InsertOne(ctx, bson.D{})
		return true, err
	}
	count, err := marks.CountDocuments(ctx, bson.D{})
	return count > 0, err
}

func visitRedis(ctx context.Context, url, namespace string, write bool) (bool, error) {
	opts, err := redis.ParseURL(url)
	if err != nil {
		return false, err
	}
	opts.ContextTimeoutEnabled, opts.MaxRetries = true, -1
	client := redis.NewClient(opts)
	defer client.Close()
	if write {
		return true, client.Set(ctx, namespace+":mark", "", 0).Err()
	}
	count, err := client.Exists(ctx, namespace+":mark").Result()
	return count > 0, err
}

func visitSearch(ctx context.Context, url, namespace string, write bool) (bool, error) {
	method, body := http.MethodGet, ""
	if write {
		method, body = http.MethodPut, `{"text": "数据库"}`
	}
	status, reply, err := HTTP(ctx, method, url+"/"+namespace+"-marks/_doc/1", body)
	if err != nil || status == http.StatusNotFound && !write {
		return false, err
	}
	if status >= http.StatusMultipleChoices {
		return false, fmt.Errorf("the search engine answers %d: %s", status, reply)
	}
	return true, nil
}

// HTTP sends one request on a connection of its own, so that a check for leaked goroutines finds none of ours.
func HTTP(ctx context.Context, method, url, body string) (status int, reply string, err error) {
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	req.Close = true
	req.Header.Set("Content-Type", "application/json")
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, "", err
	}
	defer res.Body.Close()
	content, err := io.ReadAll(res.Body)
	return res.StatusCode, string(content), err
}

func visitKafka(ctx context.Context, broker, namespace string, write bool) (bool, error) {
	// The client's own context is what ends a handshake with a frozen broker.
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.WithContext(ctx))
	if err != nil {
		return false, err
	}
	defer client.Close()
	topic := namespace + ".marks"
	if write {
		// As the relay does it: kfake forgets in a crash a topic that was created by being written to.
		if _, err := kadm.NewClient(client).CreateTopic(ctx, 1, -1, nil, topic); err != nil {
			return false, err
		}
		return true, client.ProduceSync(ctx, &kgo.Record{Topic: topic}).FirstErr()
	}
	ends, err := kadm.NewClient(client).ListEndOffsets(ctx)
	marked := false
	ends.Each(func(end kadm.ListedOffset) { marked = marked || end.Topic == topic && end.Offset > 0 })
	return marked, err
}
