package relay

import (
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/store/restore"
	"github.com/refract/refract/relay/db"
)

const (
	advanceEvery = time.Minute
	advanceWait  = 5 * time.Second
)

// Redelivery returns the step that protects a consumer which writes to a database.
// A restore can undo the consumer's writes while Kafka keeps its offsets.
// So in each new era the consumer is given again, straight from the outboxes, all events since it was last known to have caught up.
func (k Kafka) Redelivery(consumer Consumer, main, writesTo *pg.DB, outboxes []*pg.DB) func(context.Context) (bool, error) {
	watch := restore.Watch{DB: writesTo, Name: consumer.Name}
	var triedAt time.Time
	return func(ctx context.Context) (bool, error) {
		record, err := watch.Read(ctx)
		switch {
		case err != nil:
			return false, err
		case !record.Exists():
			return false, watch.Start(ctx)
		case !record.Trusted():
			if err := redeliver(ctx, newHandling(consumer, main), outboxes, record.InDoubtSince()); err != nil {
				return false, err
			}
			return false, watch.Confirm(ctx, record.CurrentEra, record.Through)
		case time.Since(record.Through) < advanceEvery || time.Since(triedAt) < advanceEvery:
			return false, nil
		}
		triedAt = time.Now()
		if caughtUp := k.Await(ctx, advanceWait, outboxes, consumer) == nil; !caughtUp {
			return false, nil // the only cost is a longer redelivery
		}
		return false, watch.Advance(ctx, triedAt)
	}
}

func redeliver(ctx context.Context, h handling, outboxes []*pg.DB, since time.Time) error {
	return eachSent(ctx, outboxes, h.Topics, since, func(topic event.Topic, rows []db.SentAfterRow) error {
		return h.deliver(ctx, xslices.Map(rows, func(row db.SentAfterRow) event.Message {
			return event.Message{Topic: topic, Key: []byte(row.AggregateID), Value: row.Envelope}
		}))
	})
}
