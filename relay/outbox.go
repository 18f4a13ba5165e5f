package relay

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/relay/db"
)

const (
	outboxBatch = 500
	outboxLease = 10 * time.Second
	// lookBack is how many ids below the last one claimed still count as the outbox's tail.
	lookBack           = 1000
	searchAtLeastEvery = time.Minute
	// The outbox is polled, since a NOTIFY would serialise the commits of all writers.
	outboxIdlePoll = 250 * time.Millisecond
	// outboxGather is the least time from a small batch to the next. Each batch costs every consumer some round trips, whatever its size.
	outboxGather = 40 * time.Millisecond
)

// Relay publishes a database's outbox until ctx ends. Any number may run side by side.
func (k Kafka) Relay(ctx context.Context, main, database *pg.DB) {
	zeroOutboxMetrics(database.Name())
	r := &outboxRelay{kafka: k, database: database.Name(), outbox: db.New(database)}
	defer r.disconnect()
	stall := newStall(RelayOf(database.Name()), main)
	loop.Poll(ctx, "relay the outbox of "+database.Name(), outboxIdlePoll, func(ctx context.Context) (bool, error) {
		began := time.Now()
		sent, err := r.sendBatch(ctx)
		if err != nil {
			outboxRetries.WithLabelValues(r.database).Inc()
			stall.note(ctx, err)
			return false, err
		}
		if sent > 0 {
			stall.end(ctx)
		}
		if sent > 0 && sent < outboxBatch/10 {
			loop.Pause(ctx, outboxGather-time.Since(began))
		}
		return sent > 0, nil
	})
}

type outboxRelay struct {
	kafka      Kafka
	database   string
	outbox     *db.Queries
	producer   *kgo.Client
	failedLast bool
	// Until searchAgain, only rows above the floor are claimed.
	floor       int64
	searchAgain time.Time
	lastSearch  time.Duration
}

// claim spends at most a tenth of its time on searching the whole outbox, and otherwise reads only its tail. The full search finds late
// commits and expired leases. It is cheap unless a long transaction blocks vacuum: then it scans every row sent since.
func (r *outboxRelay) claim(ctx context.Context) ([]db.ClaimPendingRow, error) {
	if r.floor == 0 { // so that the tail is known even if the first search times out
		last, err := r.outbox.LastID(ctx)
		if err != nil {
			return nil, err
		}
		r.floor = max(1, last-lookBack)
	}
	began, above := time.Now(), r.floor
	if began.After(r.searchAgain) {
		above = 0
	}
	rows, err := r.outbox.ClaimPending(ctx, outboxLease.Seconds(), above, outboxBatch)
	if above == 0 { // also after a time-out, which a search may meet each time
		// A single slow search may have been a passing stall, so it takes two to back off.
		took := time.Since(began)
		r.searchAgain, r.lastSearch = began.Add(min(10*took, 10*r.lastSearch, searchAtLeastEvery)), took
	}
	slices.SortFunc(rows, func(a, b db.ClaimPendingRow) int { return cmp.Compare(a.ID, b.ID) })
	if len(rows) > 0 {
		r.floor = max(1, rows[len(rows)-1].ID-lookBack)
	}
	return rows, err
}

// sendBatch claims, publishes and marks. If it dies in between, the lease ends and the batch is sent again.
func (r *outboxRelay) sendBatch(ctx context.Context) (sent int, err error) {
	if r.producer == nil {
		if r.producer, err = r.kafka.producer(ctx, event.Topics); err != nil {
			return 0, err
		}
	}
	// A claimed batch is finished even during a shutdown, or it would wait for its lease to expire.
	ctx = context.WithoutCancel(ctx)
	rows, err := r.claim(ctx)
	if err != nil || len(rows) == 0 {
		return 0, err
	}
	unsent, records := make(map[*kgo.Record]int64, len(rows)), make([]*kgo.Record, len(rows))
	for i, row := range rows {
		records[i] = &kgo.Record{Topic: r.kafka.qualified(row.Topic), Key: []byte(row.AggregateID), Value: row.Envelope}
		unsent[records[i]] = row.ID
	}
	acknowledged, err := r.publish(ctx, records)
	ids := make([]int64, len(acknowledged))
	for i, record := range acknowledged {
		ids[i] = unsent[record]
		delete(unsent, record)
	}
	if err != nil {
		r.disconnect()
		// A batch that fails twice keeps its lease, so that the events behind it get their turn.
		if !r.failedLast {
			_ = r.outbox.EndLease(ctx, slices.Collect(maps.Values(unsent))) // on failure, it expires by itself
		}
	}
	r.failedLast = err != nil
	newest := lo.LatestBy(rows, func(row db.ClaimPendingRow) time.Time { return row.CreatedAt }).CreatedAt
	return len(ids), cmp.Or(err, r.outbox.MarkSent(ctx, ids, newest))
}

func (r *outboxRelay) publish(ctx context.Context, records []*kgo.Record) ([]*kgo.Record, error) {
	messages := xslices.Map(records, func(record *kgo.Record) event.Message {
		return event.Message{Topic: r.kafka.topicOf(record.Topic), Value: record.Value}
	})
	ctx, span := telemetry.Start(telemetry.WithCauses(ctx, event.Causes(messages...)), "publish from "+r.database)
	defer span.End()
	acknowledged, err := publish(ctx, r.producer, records)
	outboxSent.WithLabelValues(r.database).Add(float64(len(acknowledged)))
	if err != nil {
		span.Fail(brokerFailed)
	} else {
		telemetry.LogEach(ctx, "published an event", "database", r.database)
	}
	return acknowledged, err
}

func (r *outboxRelay) disconnect() {
	if r.producer != nil {
		r.producer.Close()
		r.producer = nil
	}
}
