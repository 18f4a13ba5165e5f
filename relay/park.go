package relay

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/relay/db"
)

// parkBad parks the messages that were refused for good, and returns the reasons of those that are for later.
func (h handling) parkBad(ctx context.Context, messages []event.Message, refusals event.Refusals) (map[int]event.Later, error) {
	forLater := map[int]event.Later{}
	for _, i := range slices.Sorted(maps.Keys(refusals)) {
		if later, ok := errors.AsType[event.Later](refusals[i]); ok {
			forLater[i] = later
			continue
		}
		message := messages[i]
		ctx := telemetry.WithCauses(ctx, event.Causes(message))
		if err := h.retry(ctx, "park a message for "+h.Name, func(ctx context.Context) error { return h.park(ctx, message, refusals[i]) }); err != nil {
			return nil, err
		}
		parked.WithLabelValues(h.Name).Inc()
		// The reason stays with the dead letter, since it may quote the message.
		slog.WarnContext(ctx, "parked a bad message", "consumer", h.Name, "topic", message.Topic, "partition", message.Place.Partition, "offset", message.Place.Offset)
	}
	return forLater, nil
}

func (h handling) park(ctx context.Context, message event.Message, reason error) error {
	fingerprint := sha256.Sum256(fmt.Appendf(nil, "%s %q %s", message.Topic, message.Key, message.Value))
	return h.main.Park(ctx, db.ParkParams{
		Fingerprint: fingerprint[:], Topic: string(message.Topic), Key: message.Key, Message: message.Value, Consumer: h.Name, Reason: storable(reason.Error()),
	})
}

// storable replaces the bytes that PostgreSQL refuses in text, since a reason may quote its message.
func storable(reason string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(reason, "?"), "\x00", "?")
}
