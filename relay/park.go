package relay

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/relay/db"
)

func (g group) parkAll(ctx context.Context, records []*kgo.Record, refusals event.Refusals) error {
	for _, i := range slices.Sorted(maps.Keys(refusals)) {
		ctx := telemetry.About(ctx, event.Causes(g.kafka.messagesOf(records[i:i+1])...))
		if err := loop.Retry(ctx, "park a message for "+g.Name, func(ctx context.Context) error { return g.park(ctx, records[i], refusals[i]) }); err != nil {
			return err
		}
		parked.WithLabelValues(g.Name).Inc()
		// The reason stays with the dead letter, since it may quote the message.
		slog.WarnContext(ctx, "parked a bad message", "consumer", g.Name, "topic", records[i].Topic, "partition", records[i].Partition, "offset", records[i].Offset)
	}
	return nil
}

func (g group) park(ctx context.Context, record *kgo.Record, reason error) error {
	topic := string(g.kafka.topicOf(record))
	fingerprint := sha256.Sum256(fmt.Appendf(nil, "%s %q %s", topic, record.Key, record.Value))
	return g.deadLetters.Park(ctx, db.ParkParams{
		Fingerprint: fingerprint[:], Topic: topic, Key: record.Key, Message: record.Value, Consumer: g.Name,
		// The reason may quote the message, and PostgreSQL would refuse some bytes for ever.
		Reason: strings.ReplaceAll(strings.ToValidUTF8(reason.Error(), "?"), "\x00", "?"),
	})
}
