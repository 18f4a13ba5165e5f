package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/store/pg"
)

const (
	consumerBatch = 500
	// troublePause keeps a failing partition from being polled in a tight loop.
	troublePause = 100 * time.Millisecond
	// shutdownGrace is how long the current batch, and then its commit, may take after the signal to stop.
	shutdownGrace = 3 * time.Second
)

// Consumer is a named reader of some topics.
type Consumer struct {
	Name   string
	Topics []event.Topic
	// Handle returns nil to commit the batch, an event.ErrBad to have the bad message found and parked, or event.Refusals to name the bad messages itself.
	// It is retried after an outage, and must tolerate repeats and any order.
	Handle Handler
	// Batch is the most messages that Handle gets at once, if not the default.
	Batch int
	// Gather is the time from one batch to the next while messages keep coming, unless the first was full. It trades a little delay for far fewer writes.
	Gather time.Duration
}

type Handler = func(context.Context, []event.Message) error

// Consume runs a consumer until ctx ends. What it parks or holds goes to the main database.
func (k Kafka) Consume(ctx context.Context, main *pg.DB, consumer Consumer) {
	zeroConsumerMetrics(consumer)
	g := group{newHandling(consumer, main), k, &assignments{terms: terms{}}, &pace{}}
	var joined *member
	var stranded string // the member that could not leave
	defer func() { joined.leave() }()
	loop.Poll(ctx, "consume for "+consumer.Name, 0, func(ctx context.Context) (_ bool, err error) {
		if stranded != "" {
			if err = g.evict(ctx, stranded); err == nil {
				stranded = ""
			}
		}
		if joined == nil && err == nil {
			joined, err = g.join(ctx)
		}
		if err == nil {
			err = fault.Catch(func() error { return g.consumeBatch(ctx, joined.client) })
		}
		if err != nil {
			if ctx.Err() == nil {
				g.brokerFailed(ctx, err)
			}
			// A new client starts from the committed offsets, so nothing is skipped.
			stranded, joined = cmp.Or(joined.leave(), stranded), nil
		}
		return true, err
	})
}

type group struct {
	handling
	kafka    Kafka
	assigned *assignments
	pace     *pace
}

// pace lets batches grow with the load: the time between them doubles while messages keep coming, and starts small after a lull.
type pace struct {
	between   time.Duration
	lastBatch time.Time
}

func (p *pace) next(longest time.Duration, batchBegan time.Time) time.Duration {
	const lull = time.Second
	if batchBegan.Sub(p.lastBatch) > p.between+lull {
		p.between = 0
	}
	p.between, p.lastBatch = min(longest, max(longest/16, 2*p.between)), batchBegan
	return p.between
}

// consumeBatch commits offsets only after the handler's writes, so a crash repeats work and loses none.
func (g group) consumeBatch(ctx context.Context, client *kgo.Client) error {
	most := cmp.Or(g.Batch, consumerBatch)
	fetches := g.poll(ctx, client, most)
	troubled, err := g.review(ctx, fetches.Errors())
	if err != nil {
		return err
	}
	records, read, began := fetches.Records(), g.assigned.current(), time.Now()
	if len(records) == 0 {
		loop.Pause(ctx, troublePause)
		return nil
	}
	oldest := slices.MinFunc(records, func(a, b *kgo.Record) int { return a.Timestamp.Compare(b.Timestamp) })
	delay.WithLabelValues(g.Name).Set(began.Sub(oldest.Timestamp).Seconds())
	defer delay.WithLabelValues(g.Name).Set(0)
	messages := g.kafka.messagesOf(fetches)
	if err := g.deliver(ctx, messages); err != nil {
		return err
	}
	lingering, done := loop.Linger(ctx, shutdownGrace)
	defer done()
	if err := kafkaGuard.Do(lingering, func(ctx context.Context) error { return g.assigned.commit(ctx, client, records, read) }); err != nil {
		return err
	}
	consumed.WithLabelValues(g.Name).Add(float64(len(messages)))
	if !troubled {
		g.stall.end(ctx)
	}
	if between := g.pace.next(g.Gather, began); len(records) < most {
		loop.Pause(ctx, between-time.Since(began))
	}
	return nil
}

func (g group) poll(ctx context.Context, client *kgo.Client, most int) kgo.Fetches {
	fetches := client.PollRecords(ctx, most)
	if room := most - fetches.NumRecords(); g.pace.between > 0 && room > 0 && fetches.Err() == nil {
		// The client fetches ahead only once, so what it had is from the start of the pause. The rest would wait for a second pause.
		briefly, cancel := context.WithTimeout(ctx, g.pace.between/8)
		defer cancel()
		if more := client.PollRecords(briefly, room); !errors.Is(more.Err0(), context.DeadlineExceeded) {
			fetches = append(fetches, more...)
		}
	}
	return fetches
}

// review returns an error only if a new client would help. The client retries a failing partition by itself, while the others continue.
func (g group) review(ctx context.Context, faults []kgo.FetchError) (troubled bool, err error) {
	for _, f := range faults {
		if loss, ok := errors.AsType[*kgo.ErrDataLoss](f.Err); ok {
			note := func(ctx context.Context) error { return g.main.NoteLoss(ctx, string(g.kafka.topicOf(loss.Topic))) } // for the LogWatch
			if err := g.retry(ctx, "record a loss for "+g.Name, note); err != nil {
				return true, err
			}
			continue
		}
		topicIsGone := errors.Is(f.Err, kerr.UnknownTopicID) || errors.Is(f.Err, kerr.InconsistentTopicID) || errors.Is(f.Err, kerr.UnknownTopicOrPartition)
		if f.Topic == "" || topicIsGone {
			return true, f.Err
		}
		troubled = true
		err := fmt.Errorf("partition %d of %s: %w", f.Partition, f.Topic, f.Err)
		slog.WarnContext(ctx, "a partition cannot be read, and the others continue", "consumer", g.Name, "error", err)
		g.brokerFailed(ctx, err)
	}
	return troubled, nil
}

func (g group) brokerFailed(ctx context.Context, err error) {
	failures.WithLabelValues(g.Name, brokerFailed).Inc()
	g.stall.note(ctx, err)
}
