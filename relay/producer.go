package relay

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/event"
)

func (k Kafka) producer(ctx context.Context, topics []event.Topic) (*kgo.Client, error) {
	// Without the second option a frozen broker would hold ProduceSync past its deadline.
	return k.connect(ctx, topics, kgo.RequiredAcks(kgo.AllISRAcks()), kgo.AllowIdempotentProduceCancellation(), kgo.ProducerLinger(0))
}

func publish(ctx context.Context, producer *kgo.Client, records []*kgo.Record) error {
	return kafkaGuard.Do(ctx, func(ctx context.Context) error { return producer.ProduceSync(ctx, records...).FirstErr() })
}
