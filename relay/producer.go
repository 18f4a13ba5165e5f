package relay

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/event"
)

func (k Kafka) producer(ctx context.Context, topics []event.Topic) (*kgo.Client, error) {
	// Without the second option a frozen broker would hold ProduceSync past its deadline.
	return k.connect(ctx, topics, kgo.RequiredAcks(kgo.AllISRAcks()), kgo.AllowIdempotentProduceCancellation(), kgo.ProducerLinger(0),
		kgo.RecordPartitioner(availablePartitioner{}))
}

// availablePartitioner spreads keys as Kafka's own client does, but only over partitions that have a leader.
// Consumers of events tolerate any order.
type availablePartitioner struct{ kgo.TopicPartitioner }

func (availablePartitioner) ForTopic(topic string) kgo.TopicPartitioner {
	return availablePartitioner{kgo.StickyKeyPartitioner(nil).ForTopic(topic)}
}

func (availablePartitioner) RequiresConsistency(*kgo.Record) bool { return false }

// publish returns the records that Kafka has acknowledged, also where others failed.
func publish(ctx context.Context, producer *kgo.Client, records []*kgo.Record) (acknowledged []*kgo.Record, err error) {
	err = kafkaGuard.Do(ctx, func(ctx context.Context) error {
		results := producer.ProduceSync(ctx, records...)
		for _, result := range results {
			if result.Err == nil {
				acknowledged = append(acknowledged, result.Record)
			}
		}
		return results.FirstErr()
	})
	return acknowledged, err
}
