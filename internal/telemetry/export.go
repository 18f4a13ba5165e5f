package telemetry

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

const (
	exportTimeout = 3 * time.Second
	// queuedSpans holds a few full batches of every consumer. Past it spans are dropped, so that no work waits for them.
	queuedSpans = 16384
)

var exportedSpans = Zeroed(Counter("spans_exported_total", "Spans sent to the collector: accepted, or lost.", "outcome"), Values("accepted", "lost"))

// ExportTraces sends a share of the traces that begin under the returned context to an
// OTLP/HTTP collector, if there is one. Flush sends the last spans and ends the export.
func ExportTraces(ctx context.Context, service, url string, ratio float64) (_ context.Context, flush func()) {
	if url == "" {
		return ctx, func() {}
	}
	exporter := otlptrace.NewUnstarted(collector{url + "/v1/traces", &http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone()}})
	_ = exporter.Start(ctx) // which only calls ours
	provider := sdk.NewTracerProvider(
		sdk.WithBatcher(exporter, sdk.WithMaxQueueSize(queuedSpans), sdk.WithExportTimeout(exportTimeout)),
		sdk.WithSampler(sdk.ParentBased(sdk.TraceIDRatioBased(ratio))),
		sdk.WithResource(resource.NewSchemaless(attribute.String("service.name", service))))
	return context.WithValue(ctx, tracerKey{}, provider.Tracer(namespace)), func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), exportTimeout)
		defer cancel()
		_ = provider.Shutdown(ctx) // a collector that is down must not fail the exit
	}
}

// collector stands in for the otlptracehttp client, which would link all of gRPC for one POST.
type collector struct {
	url    string
	client *http.Client
}

func (collector) Start(context.Context) error { return nil }

func (c collector) Stop(context.Context) error {
	c.client.CloseIdleConnections()
	return nil
}

// UploadTraces reports a failure itself: the SDK would print each one, past our log.
func (c collector) UploadTraces(ctx context.Context, resources []*otlp.ResourceSpans) error {
	outcome := "accepted"
	if err := c.post(ctx, resources); err != nil {
		outcome = "lost"
		slog.WarnContext(ctx, "spans could not be exported", "error", err)
	}
	for _, spans := range resources {
		for _, scope := range spans.ScopeSpans {
			exportedSpans.WithLabelValues(outcome).Add(float64(len(scope.Spans)))
		}
	}
	return nil
}

func (c collector) post(ctx context.Context, resources []*otlp.ResourceSpans) error {
	// On the wire, TracesData is an ExportTraceServiceRequest.
	body, err := proto.Marshal(&otlp.TracesData{ResourceSpans: resources})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("status %d", response.StatusCode)
	}
	return nil
}
