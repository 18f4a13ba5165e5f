package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/loop"
)

// TopicSettings are for a topic that has to be created. One that exists is taken as it is.
type TopicSettings struct {
	Partitions int32
	// Replication is 0 for the broker's default.
	Replication int16
	Retention   time.Duration
}

func (k Kafka) createMissing(ctx context.Context, topics []event.Topic) error {
	var handshake handshake
	admin, err := k.admin(ctx, kgo.WithHooks(&handshake), kgo.MetadataMinAge(awaitPoll))
	if err != nil {
		return err
	}
	defer admin.Close()
	names := k.topicNames(topics)
	existing, err := admin.ListTopics(ctx, names...)
	if err != nil {
		return handshake.explain(err)
	}
	missing := lo.Filter(names, func(name string, _ int) bool { return !existing.Has(name) })
	if len(missing) == 0 {
		return nil
	}
	const brokersReplication = -1
	created, err := admin.CreateTopics(ctx, k.NewTopics.Partitions, cmp.Or(k.NewTopics.Replication, brokersReplication), map[string]*string{
		"retention.ms": new(strconv.FormatInt(k.NewTopics.Retention.Milliseconds(), 10)),
		// Messages with one key do not replace each other, so compaction would lose some.
		"cleanup.policy": new("delete"),
	}, missing...)
	for _, topic := range created.Sorted() {
		if topic.Err != nil && !errors.Is(topic.Err, kerr.TopicAlreadyExists) {
			return fmt.Errorf("topic %s is missing, and cannot be created: %w %s", topic.Topic, topic.Err, topic.ErrMessage)
		}
	}
	if err != nil {
		return err
	}
	return awaitLeaders(ctx, admin, missing)
}

// awaitLeaders returns once new topics can be used. The controller accepts a topic before any broker knows of it.
func awaitLeaders(ctx context.Context, admin *kadm.Client, topics []string) error {
	for {
		ends, err := admin.ListEndOffsets(ctx, topics...)
		if err = cmp.Or(err, ends.Error()); err == nil || !loop.Pause(ctx, awaitPoll) {
			return err
		}
	}
}

// Forget deletes the group of a consumer that has stopped for good.
func (k Kafka) Forget(ctx context.Context, consumer Consumer) error {
	admin, err := k.admin(ctx)
	if err != nil {
		return err
	}
	defer admin.Close()
	return kafkaGuard.Do(ctx, func(ctx context.Context) error {
		if _, err := admin.DeleteGroup(ctx, k.qualified(consumer.Name)); !errors.Is(err, kerr.GroupIDNotFound) {
			return err
		}
		return nil
	})
}
