package relay

import (
	"context"
	"errors"

	"github.com/refract/refract/internal/event"
)

// Events adapts a handler of events to raw messages. An event whose name this release does not know is held for a worker of a later release.
func Events(handle func(context.Context, []event.Event) error) Handler {
	return func(ctx context.Context, messages []event.Message) error {
		refusals := event.Refusals{}
		var events []event.Event
		var indexes []int
		for i, message := range messages {
			if e, err := event.Parse(message.Topic, message.Value); err != nil {
				refusals[i] = err
			} else if !e.Name.IsKnown() {
				refusals[i] = event.Later{Cause: errUnknownName}
			} else {
				events, indexes = append(events, e), append(indexes, i)
			}
		}
		var refused event.Refusals
		if len(events) > 0 {
			if err := handle(ctx, events); err != nil && !errors.As(err, &refused) {
				return err
			}
		}
		for i, reason := range refused {
			refusals[indexes[i]] = reason
		}
		return refusals.OrNil()
	}
}

var errUnknownName = errors.New("this release does not know the event's name: upgrade the workers")
