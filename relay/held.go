package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/store/guard"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/relay/db"
)

const (
	// mostHeld keeps a long outage from filling the main database. Past it, topics wait.
	mostHeld = 1_000_000
	// RetryHeldEvery is the pause before a held message is tried again.
	RetryHeldEvery = 2 * time.Second
	// failedBatchPause is how long a batch waits if it fails as a whole, so that other consumers' batches get their turn.
	failedBatchPause = 10 * time.Second
	// heldPatience is how long one consumer's outage may keep the others' held messages waiting.
	heldPatience = time.Minute
)

// hold keeps some of a batch's messages in the main database, so that their offsets can be committed.
func (h handling) hold(ctx context.Context, messages []event.Message, reasons map[int]event.Later) error {
	c := db.HoldParams{Consumer: h.Name, Room: mostHeld}
	indexes := slices.Sorted(maps.Keys(reasons))
	for _, i := range indexes {
		m := messages[i]
		c.Topics, c.Keys, c.Messages = append(c.Topics, string(m.Topic)), append(c.Keys, m.Key), append(c.Messages, m.Value)
		c.TopicIDs, c.Partitions = append(c.TopicIDs, m.Place.TopicID), append(c.Partitions, m.Place.Partition)
		c.Positions, c.SentAts = append(c.Positions, m.Place.Offset), append(c.SentAts, m.Place.SentAt)
		c.Abouts, c.Reasons = append(c.Abouts, reasons[i].About), append(c.Reasons, causeOf(reasons[i]))
	}
	count, err := h.main.Hold(ctx, c)
	if err != nil || count == 0 {
		return cmp.Or(err, fmt.Errorf("%d messages are held already, and there is no room for more: %w", mostHeld, reasons[indexes[0]]))
	}
	held.WithLabelValues(h.Name).Add(float64(count))
	slog.WarnContext(ctx, "held messages for later", "consumer", h.Name, "messages", count, "error", reasons[indexes[0]])
	return nil
}

func causeOf(err error) string { return storable(telemetry.ForOperators(err)) }

// Held is the messages that consumers have left for later.
type Held struct {
	Main *pg.DB
	// Consumers lists those that this release runs now.
	Consumers func(context.Context) ([]Consumer, error)
}

// Retrier returns the step that retries one batch of one consumer's held messages.
func (h Held) Retrier() func(context.Context) (bool, error) {
	// halved is a consumer's batch size after a time-out, which a full batch might meet every time.
	halved := map[string]int{}
	return func(ctx context.Context) (bool, error) {
		name, err := db.New(h.Main).NextHolder(ctx)
		if pg.NoRows(err) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		consumers, err := h.Consumers(ctx)
		if err != nil {
			return false, err
		}
		consumer, isOurs := lo.KeyBy(consumers, func(c Consumer) string { return c.Name })[name]
		full := cmp.Or(consumer.Batch, consumerBatch)
		rows, err := db.New(h.Main).TakeHeld(ctx, failedBatchPause.Seconds(), name, cmp.Or(halved[name], full))
		if err != nil || !isOurs || len(rows) == 0 { // the pause moves another release's messages out of the way
			return false, err
		}
		later, err := newHandling(consumer, h.Main).retryHeld(ctx, rows)
		if halved[name] = min(2*halved[name], full); slices.ContainsFunc(later, func(l event.Later) bool { return errors.Is(l, guard.ErrTimedOut) }) {
			halved[name] = (len(rows) + 1) / 2
		}
		return len(later) < len(rows), err
	}
}

// retryHeld returns the reasons of the messages that stay held.
func (h handling) retryHeld(ctx context.Context, rows []db.HeldMessage) ([]event.Later, error) {
	ctx, cancel := context.WithTimeout(ctx, heldPatience)
	defer cancel()
	slices.SortFunc(rows, func(a, b db.HeldMessage) int { return cmp.Compare(a.ID, b.ID) })
	messages := xslices.Map(rows, func(row db.HeldMessage) event.Message {
		place := event.Place{TopicID: row.TopicID, Partition: row.Partition, Offset: row.Position, SentAt: row.SentAt}
		return event.Message{Topic: event.Topic(row.Topic), Key: row.Key, Value: row.Message, Place: place}
	})
	refusals, err := h.handleBisecting(ctx, messages)
	if err != nil {
		return nil, err
	}
	later, err := h.parkBad(ctx, messages, refusals)
	if err != nil {
		return nil, err
	}
	var done, kept []int64
	var causes []string
	for i, row := range rows {
		if reason, stays := later[i]; stays {
			kept, causes = append(kept, row.ID), append(causes, causeOf(reason))
		} else {
			done = append(done, row.ID)
		}
	}
	return slices.Collect(maps.Values(later)), cmp.Or(h.main.Release(ctx, done), h.main.KeepHeld(ctx, RetryHeldEvery.Seconds(), kept, causes))
}

// Holding sums up one consumer's held messages.
type Holding struct {
	Consumer      string  `json:"consumer"`
	Count         int     `json:"count"`
	OldestSeconds float64 `json:"oldestSeconds"`
	// Reason is that of one of the messages.
	Reason string `json:"reason"`
}

func (h Held) Holdings(ctx context.Context) ([]Holding, error) {
	rows, err := db.New(h.Main).Holdings(ctx)
	return xslices.Map(rows, func(row db.HoldingsRow) Holding { return Holding(row) }), err
}

// Forget drops the messages of a consumer that has stopped for good.
func (h Held) Forget(ctx context.Context, consumer Consumer) error {
	return db.New(h.Main).ForgetHeld(ctx, consumer.Name)
}
