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
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/store/pg"
)

const (
	consumerBatch = 500
	// sessionTimeout is how long a dead worker, or a client that could not leave, keeps its partitions.
	// It is the least that a broker allows by default.
	sessionTimeout = 6 * time.Second
	heartbeat      = 2 * time.Second
	leaveTimeout   = time.Second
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
	var client *kgo.Client
	var stranded string // the member that could not leave
	defer func() { leave(client) }()
	loop.Poll(ctx, "consume for "+consumer.Name, 0, func(ctx context.Context) (_ bool, err error) {
		if stranded != "" {
			if err = g.evict(ctx, stranded); err == nil {
				stranded = ""
			}
		}
		if client == nil && err == nil {
			client, err = g.join(ctx)
		}
		if err == nil {
			err = fault.Catch(func() error { return g.consumeBatch(ctx, client) })
		}
		if err != nil {
			if ctx.Err() == nil {
				g.brokerFailed(ctx, err)
			}
			// A new client starts from the committed offsets, so nothing is skipped.
			stranded, client = cmp.Or(leave(client), stranded), nil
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

func (g group) join(ctx context.Context) (*kgo.Client, error) {
	return g.kafka.connect(ctx, g.Topics, append(g.assigned.options(),
		kgo.ConsumerGroup(g.kafka.qualified(g.Name)),
		kgo.ConsumeTopics(g.kafka.topicNames(g.Topics)...),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.DisableAutoCommit(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		// The marker that ends a transaction has an offset too. Unless that is committed, the group looks behind for good.
		kgo.KeepControlRecords(),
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

// leave returns the client's member id if the group could not be told.
func leave(client *kgo.Client) (stranded string) {
	if client == nil {
		return ""
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	if member, _ := client.GroupMetadata(); client.LeaveGroupContext(ctx) != nil {
		return member
	}
	return ""
}

// evict takes a member out of the group. A new coordinator would otherwise keep its partitions for it through a whole session.
func (g group) evict(ctx context.Context, member string) error {
	return kafkaGuard.Do(ctx, func(ctx context.Context) error {
		client, err := g.kafka.Brokers.client(ctx, kgo.RetryBackoffFn(func(int) time.Duration { return 250 * time.Millisecond }))
		if err != nil {
			return err
		}
		defer client.Close()
		request := kmsg.LeaveGroupRequest{Group: g.kafka.qualified(g.Name), MemberID: member, Members: []kmsg.LeaveGroupRequestMember{{MemberID: member}}}
		reply, err := request.RequestWith(ctx, client)
		if err == nil && kerr.IsRetriable(kerr.ErrorForCode(reply.ErrorCode)) { // any other refusal says that the member is gone
			return kerr.ErrorForCode(reply.ErrorCode)
		}
		return err
	})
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
