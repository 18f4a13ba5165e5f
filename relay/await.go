package relay

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/relay/db"
)

const awaitPoll = 100 * time.Millisecond

// Await returns once the consumers have handled all that the outboxes and their topics hold
// now, however much arrives later. It fails if that takes longer than the limit.
func (k Kafka) Await(ctx context.Context, limit time.Duration, outboxes []*pg.DB, consumers ...Consumer) error {
	deadline := time.Now().Add(limit)
	until := func(what string, done func() (bool, error)) error {
		for {
			if finished, err := done(); finished || err != nil {
				return err
			}
			if time.Now().After(deadline) || !loop.Pause(ctx, awaitPoll) {
				return fmt.Errorf("%s is still behind after %s", what, limit)
			}
		}
	}
	for _, database := range outboxes {
		last, err := db.New(database).LastPending(ctx)
		if err == nil {
			err = until("the outbox of "+database.Name(), func() (bool, error) { return db.New(database).SentUpTo(ctx, last) })
		}
		if err != nil {
			return err
		}
	}
	admin, err := k.admin(ctx)
	if err != nil {
		return err
	}
	defer admin.Close()
	for _, consumer := range consumers {
		ends, err := k.offsets(ctx, admin.ListEndOffsets, consumer)
		if errors.Is(err, kerr.UnknownTopicOrPartition) && len(consumer.Topics) == 1 {
			continue // nothing was ever sent
		}
		if err == nil {
			err = until("the consumer "+consumer.Name, func() (bool, error) {
				starts, err := k.offsets(ctx, admin.ListStartOffsets, consumer)
				if err != nil {
					return false, err
				}
				at, err := k.positionOf(ctx, admin, consumer, starts)
				return at.lagBehind(ends) == 0, err
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k Kafka) offsets(
	ctx context.Context, list func(context.Context, ...string) (kadm.ListedOffsets, error), consumer Consumer,
) (offsets kadm.ListedOffsets, err error) {
	err = kafkaGuard.Do(ctx, func(ctx context.Context) error {
		if offsets, err = list(ctx, k.topicNames(consumer.Topics)...); err != nil {
			return err
		}
		return offsets.Error()
	})
	return offsets, err
}

// SkipToEnd has a new consumer begin with what is published from now on.
func (k Kafka) SkipToEnd(ctx context.Context, consumer Consumer) error {
	client, err := k.connect(ctx, consumer.Topics)
	if err != nil {
		return err
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	ends, err := k.offsets(ctx, admin.ListEndOffsets, consumer)
	if err != nil {
		return err
	}
	return kafkaGuard.Do(ctx, func(ctx context.Context) error {
		return admin.CommitAllOffsets(ctx, k.qualified(consumer.Name), ends.Offsets())
	})
}
