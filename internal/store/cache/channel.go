package cache

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// Channel carries hints between processes. Any message may be lost.
type Channel string

// InboxWakeUps names, by id, each person whose inbox has just changed.
const InboxWakeUps Channel = "inbox"

// Publish sends messages to every listener.
func (c *Cache) Publish(ctx context.Context, channel Channel, messages ...string) {
	_, _ = pipeline(ctx, c, func(p redis.Pipeliner) {
		for _, message := range messages {
			p.Publish(ctx, c.prefix+string(channel), message)
		}
	})
}

// Listen hands each message to receive until ctx ends. The client reconnects by itself.
func (c *Cache) Listen(ctx context.Context, channel Channel, receive func(message string)) {
	subscription := clientOf(c).Subscribe(ctx, c.prefix+string(channel))
	context.AfterFunc(ctx, func() { _ = subscription.Close() })
	for message := range subscription.Channel() {
		receive(message.Payload)
	}
}
