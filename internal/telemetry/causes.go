package telemetry

import (
	"context"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

// Cause is an event that some work is done for.
type Cause struct {
	Origin
	EventID          string
	AggregateID      string
	AggregateVersion int64
}

type causesKey struct{}

// WithCauses attaches the events that the spans and log lines under the returned context belong to.
func WithCauses(ctx context.Context, causes []Cause) context.Context {
	return context.WithValue(ctx, causesKey{}, causes)
}

// KeepCauses keeps those of the context's events whose ids are true in the map.
func KeepCauses(ctx context.Context, eventIDs map[string]bool) context.Context {
	return WithCauses(ctx, slices.DeleteFunc(slices.Clone(causesIn(ctx)), func(c Cause) bool { return !eventIDs[c.EventID] }))
}

func causesIn(ctx context.Context) []Cause {
	causes, _ := ctx.Value(causesKey{}).([]Cause)
	return causes
}

// startForEach repeats the span in each sampled trace. A single span with links
// would be cheaper, but would be missing from the trace that an operator opens.
func startForEach(ctx context.Context, name string, causes []Cause) (context.Context, Span) {
	var spans Span
	causes = slices.Clone(causes)
	for i, cause := range causes {
		if cause.TraceParent == "" {
			continue
		}
		own, span := tracer(ctx).Start(withParent(WithCauses(ctx, nil), cause.TraceParent), name, trace.WithAttributes(
			attribute.String("eventId", cause.EventID), attribute.String("aggregateId", cause.AggregateID),
			attribute.Int64("aggregateVersion", cause.AggregateVersion), attribute.Int("events", len(causes))))
		spans, causes[i].TraceParent = append(spans, span), OriginOf(own).TraceParent
	}
	return WithCauses(ctx, causes), spans
}

func sharedOrigin(causes []Cause) Origin {
	if slices.ContainsFunc(causes, func(c Cause) bool { return c.TraceID != causes[0].TraceID }) {
		return Origin{}
	}
	return causes[0].Origin
}
