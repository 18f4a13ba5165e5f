package relay

import (
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/relay/db"
)

const pruneBatch = 2000

// Latest returns a topic's newest events of at least some age, whether or not they have been sent.
func Latest(ctx context.Context, database *pg.DB, topic event.Topic, age time.Duration, most int) ([]event.Event, error) {
	envelopes, err := db.New(database).Latest(ctx, string(topic), age.Seconds(), most)
	if err != nil {
		return nil, err
	}
	events := make([]event.Event, len(envelopes))
	for i, envelope := range envelopes {
		if events[i], err = event.Parse(topic, envelope); err != nil {
			return nil, err
		}
	}
	return events, nil
}

// Prune removes one batch of the sent events that are past their retention, and reports whether there were any.
func Prune(ctx context.Context, database *pg.DB, kept time.Duration) (bool, error) {
	pruned, err := db.New(database).PruneSent(ctx, xslices.Map(event.Topics, func(topic event.Topic) string { return string(topic) }), kept.Seconds(), pruneBatch)
	return pruned > 0, err
}
