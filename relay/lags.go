package relay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/refract/refract/internal/event"
)

// Lags counts the messages that each consumer has yet to commit. Causes says why one is stalled, if the broker shows that.
// A consumer with a leaderless partition has a cause and no count.
func (k Kafka) Lags(ctx context.Context, consumers []Consumer) (lags map[string]int64, causes map[string]string, err error) {
	admin, err := k.admin(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer admin.Close()
	topics, err := k.describe(ctx, admin, topicsOf(consumers))
	if err != nil {
		return nil, nil, err
	}
	lags, causes = map[string]int64{}, map[string]string{}
	consumers = lo.Filter(consumers, func(c Consumer, _ int) bool {
		if cause := leaderless(topics, k.topicNames(c.Topics)...); cause != "" {
			causes[c.Name] = cause
		}
		return causes[c.Name] == ""
	})
	if len(consumers) == 0 {
		return lags, causes, nil
	}
	all := Consumer{Topics: topicsOf(consumers)}
	ends, err := k.offsets(ctx, admin.ListEndOffsets, all)
	if err != nil {
		return nil, nil, err
	}
	starts, err := k.offsets(ctx, admin.ListStartOffsets, all)
	if err != nil {
		return nil, nil, err
	}
	for _, consumer := range consumers {
		at, err := k.positionOf(ctx, admin, consumer, starts)
		if err != nil {
			return nil, nil, err
		}
		if lags[consumer.Name] = at.lagBehind(ends); lags[consumer.Name] > 0 {
			if causes[consumer.Name], err = k.causeOfLag(ctx, admin, consumer, at); err != nil {
				return nil, nil, err
			}
		}
	}
	return lags, lo.OmitByValues(causes, []string{""}), nil
}

func topicsOf(consumers []Consumer) []event.Topic {
	return lo.Uniq(lo.FlatMap(consumers, func(c Consumer, _ int) []event.Topic { return c.Topics }))
}

func (k Kafka) describe(ctx context.Context, admin *kadm.Client, topics []event.Topic) (details kadm.TopicDetails, err error) {
	err = kafkaGuard.Do(ctx, func(ctx context.Context) error {
		details, err = admin.ListTopics(ctx, lo.Uniq(k.topicNames(topics))...)
		return err
	})
	return details, err
}

// leaderless names a partition of the topics that has no leader, if there is one. Asking for its offsets would take a whole time-out.
func leaderless(details kadm.TopicDetails, topics ...string) string {
	for _, topic := range topics {
		for _, p := range details[topic].Partitions.Sorted() {
			if p.Leader < 0 || p.Err != nil {
				return fmt.Sprintf("partition %d of %s has no leader", p.Partition, topic)
			}
		}
	}
	return ""
}

func (k Kafka) causeOfLag(ctx context.Context, admin *kadm.Client, consumer Consumer, at position) (string, error) {
	var groups kadm.DescribedGroups
	if err := kafkaGuard.Do(ctx, func(ctx context.Context) (err error) {
		groups, err = admin.DescribeGroups(ctx, k.qualified(consumer.Name))
		return err
	}); err != nil || len(groups[k.qualified(consumer.Name)].Members) == 0 {
		return "no worker is running it", err
	}
	if !slices.ContainsFunc(consumer.Topics, event.Topic.IsIngest) {
		return "", nil
	}
	// Committed reads end at the first transaction that is still open.
	if readable, err := k.offsets(ctx, admin.ListCommittedOffsets, consumer); err != nil || at.lagBehind(readable) > 0 {
		return "", err
	}
	return "it waits for a sender to end its transaction", nil
}

// position is the next offset that a consumer will read, in each of its partitions.
type position map[partition]int64

func (k Kafka) positionOf(ctx context.Context, admin *kadm.Client, consumer Consumer, starts kadm.ListedOffsets) (position, error) {
	var committed kadm.OffsetResponses
	err := kafkaGuard.Do(ctx, func(ctx context.Context) (err error) {
		if committed, err = admin.FetchOffsets(ctx, k.qualified(consumer.Name)); errors.Is(err, kerr.GroupIDNotFound) {
			return nil
		}
		return err
	})
	at := position{}
	for _, topic := range k.topicNames(consumer.Topics) {
		for number, start := range starts[topic] {
			at[partition{topic, number}] = max(committed[topic][number].At, start.Offset)
		}
	}
	return at, err
}

func (at position) lagBehind(ends kadm.ListedOffsets) (messages int64) {
	for p, offset := range at {
		messages += max(0, ends[p.topic][p.number].Offset-offset)
	}
	return messages
}
