package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// idsOnly records nothing, but still generates the trace ids that errors, events and logs carry.
var idsOnly = sdk.NewTracerProvider(sdk.WithSampler(sdk.NeverSample())).Tracer(namespace)

// The tracer travels in the context, since one process may run several roles.
type tracerKey struct{}

func tracer(ctx context.Context) trace.Tracer {
	if exported, ok := ctx.Value(tracerKey{}).(trace.Tracer); ok {
		return exported
	}
	return idsOnly
}

// Span is one step of some work. A step for a batch of events has a span in each sampled event's trace.
type Span []trace.Span

// StartRequest begins a trace, or continues the caller's if traceparent is a valid W3C header.
func StartRequest(ctx context.Context, name, traceparent string) (context.Context, Span) {
	ctx, span := tracer(ctx).Start(withParent(ctx, traceparent), name, trace.WithSpanKind(trace.SpanKindServer))
	return ctx, Span{span}
}

// Start begins a step of the request or the events that ctx is about. Outside both it does nothing.
func Start(ctx context.Context, name string) (context.Context, Span) {
	if causes := causesIn(ctx); len(causes) > 0 {
		return startForEach(ctx, name, causes)
	}
	if !trace.SpanFromContext(ctx).IsRecording() {
		return ctx, nil
	}
	ctx, span := tracer(ctx).Start(ctx, name)
	return ctx, Span{span}
}

// Count sets an integer attribute.
func (s Span) Count(key string, number int) {
	for _, span := range s {
		span.SetAttributes(attribute.Int(key, number))
	}
}

// Fail takes a class of failure rather than an error, whose message may quote users' text.
func (s Span) Fail(class string) {
	for _, span := range s {
		span.SetStatus(codes.Error, class)
	}
}

func (s Span) End() {
	for _, span := range s {
		span.End()
	}
}

// Origin identifies the trace and the span that some work belongs to. TraceParent is empty unless the trace is sampled.
type Origin struct {
	TraceID     string `json:"traceId"`
	TraceParent string `json:"traceparent,omitempty"`
}

// OriginOf is empty outside a trace, and in a batch of events from several.
func OriginOf(ctx context.Context) Origin {
	if causes := causesIn(ctx); len(causes) > 0 {
		return sharedOrigin(causes)
	}
	span := trace.SpanContextFromContext(ctx)
	if !span.IsValid() {
		return Origin{}
	}
	header := propagation.MapCarrier{}
	if span.IsSampled() {
		propagation.TraceContext{}.Inject(ctx, header)
	}
	return Origin{span.TraceID().String(), header["traceparent"]}
}

// withParent makes the span in traceparent the parent of the next. If that is not valid, the next has no parent.
func withParent(ctx context.Context, traceparent string) context.Context {
	ctx = trace.ContextWithSpanContext(ctx, trace.SpanContext{})
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": traceparent})
}
