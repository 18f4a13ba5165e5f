package relay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/relay/db"
)

// DeadLetter is a message that a consumer has parked.
type DeadLetter struct {
	ID        int64     `json:"id"`
	Topic     string    `json:"topic"`
	Key       string    `json:"key"`
	Consumers []string  `json:"consumers"`
	Reason    string    `json:"reason"`
	ParkedAt  time.Time `json:"parkedAt"`
	Message   string    `json:"message"`
}

func letterOf(row db.DeadLetter) DeadLetter {
	return DeadLetter{row.ID, row.Topic, string(row.Key), row.Consumers, row.Reason, row.ParkedAt.UTC(), string(row.Message)}
}

// DeadLetters reads and empties the dead letters.
type DeadLetters struct {
	Main  *pg.DB
	Kafka Kafka
}

func (d DeadLetters) Count(ctx context.Context) (int, error) {
	return db.New(d.Main).CountDeadLetters(ctx)
}

// List returns the dead letters after an id, oldest first.
func (d DeadLetters) List(ctx context.Context, after int64, most int) ([]DeadLetter, error) {
	rows, err := db.New(d.Main).DeadLettersAfter(ctx, after, most)
	return xslices.Map(rows, letterOf), err
}

func (d DeadLetters) Get(ctx context.Context, id int64) (DeadLetter, error) {
	found, err := d.List(ctx, id-1, 1)
	if err != nil || len(found) == 0 || found[0].ID != id {
		return DeadLetter{}, cmp.Or(err, noLetter(id))
	}
	return found[0], nil
}

// IDs lists the ids of all dead letters.
func (d DeadLetters) IDs(ctx context.Context) ([]int64, error) {
	return db.New(d.Main).DeadLetterIDs(ctx)
}

func noLetter(id int64) error { return fmt.Errorf("there is no dead letter %d", id) }

// Drop deletes dead letters for good.
func (d DeadLetters) Drop(ctx context.Context, ids []int64) error {
	return d.take(ctx, ids, func([]db.DeadLetter) error { return nil })
}

// Replay publishes dead letters to their topics again, for every consumer. One that is still bad is parked again.
func (d DeadLetters) Replay(ctx context.Context, ids []int64) error {
	producer, err := d.Kafka.producer(ctx, event.AllTopics)
	if err != nil {
		return err
	}
	defer producer.Close()
	return d.take(ctx, ids, func(rows []db.DeadLetter) error {
		_, err := publish(ctx, producer, xslices.Map(rows, func(row db.DeadLetter) *kgo.Record {
			return &kgo.Record{Topic: d.Kafka.qualified(row.Topic), Key: row.Key, Value: row.Message}
		}))
		return err
	})
}

// take deletes the rows, calls use, and then commits.
// A consumer that parks one again meanwhile waits for that commit, so its row is not lost as a duplicate.
func (d DeadLetters) take(ctx context.Context, ids []int64, use func([]db.DeadLetter) error) error {
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(ids))), 100) {
		if err := d.Main.Transact(ctx, func(tx pg.Conn) error {
			rows, err := db.New(tx).TakeDeadLetters(ctx, batch)
			if err = cmp.Or(err, pg.AllowIdling(ctx, tx)); err != nil {
				return err
			}
			taken := lo.KeyBy(rows, func(row db.DeadLetter) int64 { return row.ID })
			if i := slices.IndexFunc(batch, func(id int64) bool { return taken[id].ID != id || id == 0 }); i >= 0 {
				return noLetter(batch[i])
			}
			return use(xslices.Map(batch, func(id int64) db.DeadLetter { return taken[id] }))
		}); err != nil {
			return err
		}
	}
	return nil
}
