package app

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/internal/telemetry"
)

// process is a running server or worker. Its context ends at the signal to stop, or when one of its parts fails.
type process struct {
	*Stores
	parts *errgroup.Group
}

// run starts a part that cannot fail.
func (r process) run(ctx context.Context, part func(context.Context)) {
	r.parts.Go(func() error {
		part(ctx)
		return nil
	})
}

// runProcess does the set-up that servers and workers share, and returns when every part has stopped.
func runProcess(ctx context.Context, s Settings, service string, limit timeouts, work func(context.Context, process)) error {
	stores, err := open(s, limit)
	if err != nil {
		return err
	}
	defer stores.Close()
	watchSchemas, err := stores.requireSchemas(ctx)
	if err != nil {
		return err
	}
	stopAdmin, err := serveAdmin(ctx, s.AdminListen)
	if err != nil {
		return err
	}
	defer stopAdmin()
	ctx, flushSpans, err := telemetry.ExportTraces(ctx, service, s.OTLPURL, s.TraceRatio)
	if err != nil {
		return err
	}
	defer flushSpans()

	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return watchSchemas(ctx) })
	running := process{stores, parts}
	running.run(ctx, s.paceCollector)
	work(ctx, running)
	return parts.Wait()
}
