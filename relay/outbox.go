package relay

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/relay/db"
)

const (
	outboxBatch = 500
	outboxLease = 10 * time.Second
	// The outbox is polled, since a NOTIFY would serialise the commits of all writers.
	outboxIdlePoll = 250 * time.Millisecond
)

// Relay publishes a database's outbox until ctx ends. Any number may run side by side.
func (k Kafka) Relay(ctx context.Context, database *pg.DB) {
	zeroOutboxMetrics(database.Name())
	r := &outboxRelay{kafka: k, database: database.Name(), outbox: db.New(database)}
	defer r.disconnect()
	loop.Poll(ctx, "relay the outbox of "+database.Name(), outboxIdlePoll, func(ctx context.Context) (bool, error) {
		sent, err := r.sendBatch(ctx)
		if err != nil {
			outboxRetries.WithLabelValues(r.database).Inc()
		}
		return sent, err
	})
}

type outboxRelay struct {
	kafka    Kafka
	database string
	outbox   *db.Queries
	producer *kgo.Client
}

// sendBatch claims, publishes and marks. If it dies in between, the lease ends and the batch is sent again.
func (r *outboxRelay) sendBatch(ctx context.Context) (sent bool, err error) {
	if r.producer == nil {
		if r.producer, err = r.kafka.producer(ctx, event.Topics); err != nil {
			return false, err
		}
	}
	// A claimed batch is seen through even during a shutdown, or it would wait out its lease.
	ctx = context.WithoutCancel(ctx)
	rows, err := r.outbox.ClaimPending(ctx, outboxLease.Seconds(), outboxBatch)
	if err != nil || len(rows) == 0 {
		return false, err
	}
	slices.SortFunc(rows, func(a, b db.ClaimPendingRow) int { return cmp.Compare(a.ID, b.ID) })
	ids, records := make([]int64, len(rows)), make([]*kgo.Record, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
		records[i] = &kgo.Record{Topic: r.kafka.qualified(row.Topic), Key: []byte(row.AggregateID), Value: row.Envelope}
	}
	if err := r.publish(ctx, records); err != nil {
		r.disconnect()
		_ = r.outbox.EndLease(ctx, ids) // or it ends by itself
		return false, err
	}
	return true, r.outbox.MarkSent(ctx, ids)
}

func (r *outboxRelay) publish(ctx context.Context, records []*kgo.Record) error {
	ctx, span := telemetry.Start(telemetry.About(ctx, event.Causes(r.kafka.messagesOf(records)...)), "publish from "+r.database)
	defer span.End()
	if err := publish(ctx, r.producer, records); err != nil {
		span.Fail(brokerFailed)
		return err
	}
	outboxSent.WithLabelValues(r.database).Add(float64(len(records)))
	telemetry.LogEach(ctx, "published an event", "database", r.database)
	return nil
}

func (r *outboxRelay) disconnect() {
	if r.producer != nil {
		r.producer.Close()
		r.producer = nil
	}
}
