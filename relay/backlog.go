package relay

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/relay/db"
)

// Backlog is what an outbox has yet to send.
type Backlog struct {
	Pending       int     `json:"pending"`
	OldestSeconds float64 `json:"oldestSeconds"`
}

func BacklogOf(ctx context.Context, database *pg.DB) (Backlog, error) {
	row, err := db.New(database).Backlog(ctx)
	return Backlog(row), err
}

func (k Kafka) Ping(ctx context.Context) error {
	var greeting greeting
	admin, err := k.admin(kgo.WithHooks(&greeting))
	if err != nil {
		return err
	}
	defer admin.Close()
	return kafkaGuard.Do(ctx, func(ctx context.Context) error {
		_, err := admin.BrokerMetadata(ctx)
		return greeting.explain(err)
	})
}

// Lags counts the messages that each consumer has yet to commit.
func (k Kafka) Lags(ctx context.Context, consumers []Consumer) (map[string]int64, error) {
	admin, err := k.admin()
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	lags := map[string]int64{}
	for _, consumer := range consumers {
		ends, err := k.offsets(ctx, admin.ListEndOffsets, consumer)
		if err == nil {
			lags[consumer.Name], err = k.behind(ctx, admin, consumer, ends)
		}
		if err != nil {
			return nil, err
		}
	}
	return lags, nil
}
