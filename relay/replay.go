package relay

import (
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/relay/db"
)

// Replay publishes again the events that some outboxes have sent since a time, and counts them.
// It leaves the rows as they are, so new events do not wait in the outbox behind old ones.
func (k Kafka) Replay(ctx context.Context, outboxes []*pg.DB, since time.Time, report progress.Func) (int64, error) {
	return k.replay(ctx, outboxes, event.Topics, since, report)
}

func (k Kafka) replay(ctx context.Context, outboxes []*pg.DB, topics []event.Topic, since time.Time, report progress.Func) (count int64, err error) {
	producer, err := k.producer(ctx, topics)
	if err != nil {
		return 0, err
	}
	defer producer.Close()
	err = eachSent(ctx, outboxes, topics, since, func(topic event.Topic, rows []db.SentAfterRow) error {
		if _, err := publish(ctx, producer, xslices.Map(rows, func(row db.SentAfterRow) *kgo.Record {
			return &kgo.Record{Topic: k.qualified(string(topic)), Key: []byte(row.AggregateID), Value: row.Envelope}
		})); err != nil {
			return err
		}
		count += int64(len(rows))
		report("replaying events", count, 0)
		return nil
	})
	return count, err
}

// eachSent visits, in batches, the events of some topics that were written from a time until now, and have been sent.
func eachSent(ctx context.Context, outboxes []*pg.DB, topics []event.Topic, since time.Time, visit func(event.Topic, []db.SentAfterRow) error) error {
	until := time.Now()
	for _, database := range outboxes {
		for _, topic := range topics {
			for from := (db.SentAfterParams{Topic: string(topic), CreatedAt: since, Until: until, Most: 200}); ; {
				rows, err := db.New(database).SentAfter(ctx, from)
				if err != nil {
					return err
				}
				if len(rows) == 0 {
					break
				}
				if err := visit(topic, rows); err != nil {
					return err
				}
				from.CreatedAt, from.ID = rows[len(rows)-1].CreatedAt, rows[len(rows)-1].ID
			}
		}
	}
	return nil
}
