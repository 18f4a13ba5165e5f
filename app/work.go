package app

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/jobs"
	"github.com/refract/refract/server/shed"
)

// Work relays events and keeps everything derived current, until ctx ends and the work has stopped.
func Work(ctx context.Context, s Settings) error {
	if err := required("KAFKA_BROKERS", s.KafkaBrokers); err != nil {
		return err
	}
	return runProcess(ctx, s, "refract-work", s.forBackground(), func(ctx context.Context, r process) {
		for _, database := range r.Databases {
			r.run(ctx, func(ctx context.Context) { r.Kafka.Relay(ctx, r.Main, database) })
		}
		r.run(ctx, func(ctx context.Context) { r.announce(ctx, "work", func() []shed.Load { return []shed.Load{} }) })
		r.run(ctx, r.Engine().Run)
		began := time.Now()
		introduced := sync.OnceValue(func() error {
			return loop.Retry(ctx, "record the webhooks' endpoints", func(ctx context.Context) error { return r.Webhooks().Introduce(ctx, began) })
		})
		for _, consumer := range r.writingConsumers() {
			r.run(ctx, func(ctx context.Context) {
				if introduced() == nil {
					r.Kafka.Consume(ctx, r.Main, consumer)
				}
			})
		}
		r.parts.Go(func() error { return jobs.Run(ctx, r.Main, r.jobs()) })
		if s.AdminListen != "" {
			r.run(ctx, r.watchHealth)
		}

		<-ctx.Done()
		slog.InfoContext(ctx, "stopping")
	})
}
