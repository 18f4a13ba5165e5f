// Package relay moves events: from each database's outbox to Kafka, and from
// Kafka to handlers, at least once. Retries, offsets and dead letters live
// here, so that a handler only does its work.
package relay

import (
	"context"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/store/guard"
)

// kafkaGuard's time-out is shorter than the outbox lease, so a batch is rarely sent twice.
var kafkaGuard = &guard.Guard{Store: "kafka", Timeout: 5 * time.Second, IsOutage: func(error) bool { return true }}

// Kafka says how to reach the cluster. The namespace starts each topic's and group's name.
type Kafka struct {
	Brokers   Brokers
	Namespace string
	NewTopics TopicSettings
}

func (k Kafka) qualified(name string) string { return k.Namespace + "." + name }

func (k Kafka) topicNames(topics []event.Topic) []string {
	return xslices.Map(topics, func(topic event.Topic) string { return k.qualified(string(topic)) })
}

func (k Kafka) topicOf(name string) event.Topic {
	return event.Topic(strings.TrimPrefix(name, k.qualified("")))
}

// messagesOf leaves out the markers that end transactions.
func (k Kafka) messagesOf(fetches kgo.Fetches) (messages []event.Message) {
	for _, fetch := range fetches {
		for _, topic := range fetch.Topics {
			name, id := k.topicOf(topic.Topic), kadm.TopicID(topic.TopicID).String()
			topic.EachRecord(func(r *kgo.Record) {
				if !r.Attrs.IsControl() {
					place := event.Place{TopicID: id, Partition: int(r.Partition), Offset: r.Offset, SentAt: r.Timestamp}
					messages = append(messages, event.Message{Topic: name, Key: r.Key, Value: r.Value, Place: place})
				}
			})
		}
	}
	return messages
}

// connect makes a client, once the topics exist. After a failure callers connect
// afresh: a wiped broker has lost its topics, and a client remembers the old ones.
func (k Kafka) connect(ctx context.Context, topics []event.Topic, options ...kgo.Opt) (*kgo.Client, error) {
	if err := kafkaGuard.Do(ctx, func(ctx context.Context) error { return k.createMissing(ctx, topics) }); err != nil {
		return nil, err
	}
	return k.Brokers.client(ctx, append(options, kgo.MetadataMinAge(time.Second))...)
}

func (k Kafka) admin(ctx context.Context, options ...kgo.Opt) (*kadm.Client, error) {
	client, err := k.Brokers.client(ctx, options...)
	if err != nil {
		return nil, err
	}
	return kadm.NewClient(client), nil
}
