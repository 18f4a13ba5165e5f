package telemetry

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr/funcr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

const (
	flushTimeout = 3 * time.Second
	// queuedSpans holds a few full batches of every consumer. Past it spans are dropped, so that no work waits for them.
	queuedSpans = 16384
)

var exportedSpans = Zeroed(Counter("spans_exported_total", "Spans sent to the collector: accepted, or lost.", "outcome"), Values("accepted", "lost"))

// ExportTraces sends a share of the traces that begin under the returned context to an OTLP/HTTP collector: the one
// at baseURL, or else the one that the standard OTEL_* variables name, if any. Flush sends the last spans and ends the export.
func ExportTraces(ctx context.Context, service, baseURL string, ratio float64) (_ context.Context, flush func(), err error) {
	isOff := strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none"
	if baseURL == "" && (isOff || cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"), os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")) == "") {
		return ctx, func() {}, nil
	}
	// The library's own logger prints a value that it cannot parse, and a header may hold an API key.
	otel.SetLogger(funcr.New(func(_, _ string) { slog.Warn("an OTEL_* variable is not valid, and is ignored") }, funcr.Options{}))
	// By default the first retry comes after 5 seconds, which is too late for a flush.
	options := []otlptracehttp.Option{otlptracehttp.WithRetry(otlptracehttp.RetryConfig{Enabled: true, InitialInterval: 250 * time.Millisecond, MaxInterval: 5 * time.Second})}
	if address, _ := url.Parse(baseURL); baseURL != "" && address != nil {
		options = append(options, otlptracehttp.WithEndpointURL(baseURL+"/v1/traces"))
		if password, _ := address.User.Password(); address.User != nil { // the library ignores a URL's credentials
			credentials := base64.StdEncoding.EncodeToString([]byte(address.User.Username() + ":" + password))
			options = append(options, otlptracehttp.WithHeaders(map[string]string{"Authorization": "Basic " + credentials}))
		}
	}
	exporter, err := otlptracehttp.New(context.WithoutCancel(ctx), options...)
	if err != nil {
		return nil, nil, fmt.Errorf("export traces: %w", err)
	}
	provider := sdk.NewTracerProvider(
		sdk.WithBatcher(countingExporter{exporter}, sdk.WithMaxQueueSize(queuedSpans)),
		sdk.WithSampler(sdk.ParentBased(sdk.TraceIDRatioBased(ratio))),
		sdk.WithResource(resource.NewSchemaless(attribute.String("service.name", cmp.Or(os.Getenv("OTEL_SERVICE_NAME"), service)))))
	return context.WithValue(ctx, tracerKey{}, provider.Tracer(namespace)), func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		_ = provider.Shutdown(ctx) // a collector that is down must not fail the exit
	}, nil
}

type countingExporter struct{ sdk.SpanExporter }

// ExportSpans logs a failure instead of returning it, since the SDK would print it outside our log.
func (e countingExporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	outcome := "accepted"
	if err := e.SpanExporter.ExportSpans(ctx, spans); err != nil {
		outcome = "lost"
		cause, _, _ := strings.Cut(Unquoted(err), "body: ") // a collector's reply may repeat the key that it refuses
		slog.WarnContext(ctx, "spans could not be exported", "error", strings.TrimRight(cause, " (:"))
	}
	exportedSpans.WithLabelValues(outcome).Add(float64(len(spans)))
	return nil
}
