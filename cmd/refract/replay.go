package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/progress"
)

type replayCommand struct {
	Since since      `required:"" placeholder:"D" help:"How far back, such as 90m, 2h or 7d, or a time. Sent events are kept for 7 days by default."`
	Stack localStack `embed:""`
}

type since struct{ instant }

func (s *since) UnmarshalText(text []byte) error {
	ago, err := time.ParseDuration(string(text))
	if days, inDays := strings.CutSuffix(string(text), "d"); inDays {
		var count uint64
		count, err = strconv.ParseUint(days, 10, 16)
		ago = time.Duration(count) * 24 * time.Hour
	}
	if err == nil && ago > 0 {
		s.Time = time.Now().Add(-ago)
	} else if s.instant.UnmarshalText(text) != nil {
		return errors.New("it must be a span such as 90m, 2h or 7d, or a time such as 2026-05-01T08:00:00Z")
	}
	return nil
}

func (c replayCommand) Run(ctx context.Context) error {
	return c.Stack.with(func(stores *app.Stores) error { return replay(ctx, stores, c.Since.Time) })
}

func replay(ctx context.Context, stores *app.Stores, since time.Time) error {
	count, err := metered(func(report progress.Func) (int64, error) {
		return stores.Kafka.Replay(ctx, stores.Databases, since, report)
	})
	return say(fmt.Sprintf("Replayed %s.", plural(int(count), "event", "events")), err)
}
