package app

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/feed"
	"github.com/refract/refract/projections/search"
)

// Work relays events and keeps everything derived current, until ctx ends and the work has stopped.
func Work(ctx context.Context, s Settings) error {
	if err := required("KAFKA_BROKERS", s.KafkaBrokers); err != nil {
		return err
	}
	stores, err := Open(s)
	if err != nil {
		return err
	}
	defer stores.Close()
	stopAdmin, err := serveAdmin(ctx, s.AdminListen)
	if err != nil {
		return err
	}
	defer stopAdmin()
	ctx, flushSpans := telemetry.ExportTraces(ctx, "refract-work", s.OTLPURL, s.TraceRatio)
	defer flushSpans()

	var work sync.WaitGroup
	for _, database := range stores.Databases {
		work.Go(func() { stores.Kafka.Relay(ctx, database) })
	}
	work.Go(func() { stores.Engine().Run(ctx) })
	for _, consumer := range stores.writingConsumers() {
		work.Go(func() { stores.Kafka.Consume(ctx, stores.Main, consumer) })
	}
	for _, job := range stores.housekeeping() {
		work.Go(func() { loop.Poll(ctx, job.name, job.every, job.step) })
	}
	work.Go(func() { feed.New(stores.Stores).Rebuild(ctx) })
	if s.AdminListen != "" {
		work.Go(func() { stores.watchHealth(ctx) })
	}
	<-ctx.Done()
	slog.InfoContext(ctx, "stopping")
	work.Wait()
	return nil
}

// AwaitProjections returns when the workers have filled every read model, and the search engine is warm.
func AwaitProjections(ctx context.Context, s Settings) error {
	stores, err := Open(s)
	if err != nil {
		return err
	}
	defer stores.Close()
	follow := stores.Engine().Follower()
	unfilled := func(c projections.Copy) bool {
		ready, _ := c.Ready(ctx)
		return c.State == projections.Active && c.Kept() && !ready
	}
	for copies, err := follow(ctx); err != nil || slices.ContainsFunc(copies, unfilled); copies, err = follow(ctx) {
		if !loop.Pause(ctx, 200*time.Millisecond) {
			return ctx.Err()
		}
	}
	// The engine's first search is many times slower than the next, and could outlast a request's time-out.
	query, err := search.ParsePostQuery("the")
	if err != nil {
		return err
	}
	_, _ = search.NewPosts(stores.Stores).Find(0, query, nil, search.Relevance)(ctx, nil, 1)
	return nil
}
