package relay

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/guard"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/relay/db"
)

const (
	consumerBatch = 500
	// sessionTimeout is how long a dead worker, or a client that could not leave, keeps its partitions.
	// It is the least that a broker allows by default.
	sessionTimeout = 6 * time.Second
	heartbeat      = 2 * time.Second
	leaveTimeout   = time.Second
	// shutdownGrace is how long a batch in hand, and then its commit, may take after the signal to stop.
	shutdownGrace = 3 * time.Second
)

// Consumer is a named reader of some topics.
type Consumer struct {
	Name   string
	Topics []event.Topic
	// Handle returns nil to commit the batch, an event.ErrBad or event.Refusals to have the
	// culprits parked, or any other error to be called again. It must bear repeats and any order.
	Handle Handler
	// Batch is the most messages that Handle gets at once, if not the default.
	Batch int
	// Gather is the least time from one batch to the next, unless the first was full. It trades a little delay for far fewer writes.
	Gather time.Duration
}

type Handler = func(context.Context, []event.Message) error

// Events makes the handler of a consumer whose messages are envelopes.
func Events(handle func(context.Context, []event.Event) error) Handler {
	return func(ctx context.Context, messages []event.Message) (err error) {
		events := make([]event.Event, len(messages))
		for i, message := range messages {
			if events[i], err = event.Parse(message.Topic, message.Value); err != nil {
				return err
			}
		}
		return handle(ctx, events)
	}
}

// Consume runs a consumer until ctx ends. Dead letters go to the main database.
func (k Kafka) Consume(ctx context.Context, main *pg.DB, consumer Consumer) {
	zeroConsumerMetrics(consumer.Name)
	g := group{consumer, k, db.New(main), &ownership{terms: terms{}}}
	var client *kgo.Client
	defer func() { leave(client) }()
	loop.Poll(ctx, "consume for "+consumer.Name, 0, func(ctx context.Context) (_ bool, err error) {
		if client == nil {
			client, err = g.join(ctx)
		}
		if err == nil {
			err = g.consumeBatch(ctx, client)
		}
		if err != nil {
			if ctx.Err() == nil {
				failures.WithLabelValues(g.Name, brokerFailed).Inc()
			}
			// A new client starts from the committed offsets, so nothing is skipped.
			leave(client)
			client = nil
		}
		return true, err
	})
}

type group struct {
	Consumer
	kafka       Kafka
	deadLetters *db.Queries
	owned       *ownership
}

func (g group) join(ctx context.Context) (*kgo.Client, error) {
	return g.kafka.connect(ctx, g.Topics, append(g.owned.options(),
		kgo.ConsumerGroup(g.kafka.qualified(g.Name)),
		kgo.ConsumeTopics(g.kafka.topicNames(g.Topics)...),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.DisableAutoCommit(),
		kgo.SessionTimeout(sessionTimeout),
		kgo.HeartbeatInterval(heartbeat),
		kgo.FetchMaxBytes(4<<20),
		// A partition that is assigned while a fetch is waiting is not read until that fetch ends.
		kgo.FetchMaxWait(time.Second),
		// Without this, the client would wait for ever on a topic that a wipe has replaced.
		kgo.KeepRetryableFetchErrors(),
		kgo.RetryTimeout(kafkaGuard.Timeout),
	)...)
}

func leave(client *kgo.Client) {
	if client == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	_ = client.LeaveGroupContext(ctx) // or the session times out
	client.Close()
}

// consumeBatch commits offsets only after the handler's writes, so a crash repeats work and loses none.
func (g group) consumeBatch(ctx context.Context, client *kgo.Client) error {
	most := cmp.Or(g.Batch, consumerBatch)
	fetches := client.PollRecords(ctx, most)
	if err := fetches.Err(); err != nil {
		return err
	}
	records, read, began := fetches.Records(), g.owned.current(), time.Now()
	if err := g.handle(ctx, records); err != nil {
		return err
	}
	lingering, done := loop.Linger(ctx, shutdownGrace)
	defer done()
	if err := kafkaGuard.Do(lingering, func(ctx context.Context) error { return g.owned.commit(ctx, client, records, read) }); err != nil {
		return err
	}
	consumed.WithLabelValues(g.Name).Add(float64(len(records)))
	if len(records) < most {
		loop.Pause(ctx, g.Gather-time.Since(began))
	}
	return nil
}

// handle fails only when ctx ends: an outage is retried for ever. A batch with a bad event in it is
// halved until the culprit stands alone, and so is one that times out, since it might do so every time.
func (g group) handle(ctx context.Context, records []*kgo.Record) error {
	messages := g.kafka.messagesOf(records)
	var setback error
	var refusals event.Refusals
	err := loop.Retry(telemetry.About(ctx, event.Causes(messages...)), "handle events for "+g.Name, func(ctx context.Context) error {
		err := g.try(ctx, messages)
		if errors.Is(err, event.ErrBad) || errors.As(err, &refusals) || (len(records) > 1 && errors.Is(err, guard.ErrTimedOut)) {
			setback, err = err, nil
		}
		return err
	})
	switch {
	case err != nil || setback == nil:
		return err
	case refusals != nil:
		return g.parkAll(ctx, records, refusals)
	case len(records) == 1:
		return g.parkAll(ctx, records, event.Refusals{0: setback})
	}
	if errors.Is(setback, guard.ErrTimedOut) {
		slog.WarnContext(ctx, "a batch timed out, and is halved", "consumer", g.Name, "events", len(records), "error", setback)
	}
	for half := range slices.Chunk(records, (len(records)+1)/2) {
		if ctx.Err() != nil { // or each half would get the grace of a shutdown anew
			return ctx.Err()
		}
		if err := g.handle(ctx, half); err != nil {
			return err
		}
	}
	return nil
}

// try calls the handler once, and lets it finish during a shutdown.
func (g group) try(ctx context.Context, messages []event.Message) error {
	ctx, done := loop.Linger(ctx, shutdownGrace)
	defer done()
	ctx, span := telemetry.Start(ctx, "consume for "+g.Name)
	defer span.End()
	began := time.Now()
	err := g.Handle(ctx, messages)
	handleSeconds.WithLabelValues(g.Name).Observe(time.Since(began).Seconds())
	if err != nil {
		span.Fail(classOf(err))
		failures.WithLabelValues(g.Name, classOf(err)).Inc()
		return err
	}
	telemetry.LogEach(ctx, "handled an event", "consumer", g.Name)
	return nil
}
