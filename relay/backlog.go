package relay

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/store/pg"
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
	var handshake handshake
	admin, err := k.admin(ctx, kgo.WithHooks(&handshake))
	if err != nil {
		return err
	}
	defer admin.Close()
	return kafkaGuard.Check(ctx, func(ctx context.Context) error {
		_, err := admin.BrokerMetadata(ctx)
		return handshake.explain(err)
	})
}
