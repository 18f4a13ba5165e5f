package server

import (
	"context"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/bradenaw/juniper/xslices"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/telemetry"
)

const succeeded fault.Code = "OK"

var (
	writes         = telemetry.Counter("writes_total", "Mutations, by their field and their error code or OK.", "field", "code")
	errorsShown    = telemetry.Counter("errors_total", "Errors shown to clients.", "code")
	requestSeconds = telemetry.Zeroed(telemetry.Histogram("request_seconds", "The time to answer a query or a mutation.", "operation"),
		telemetry.Values(ast.Query, ast.Mutation))
	openSockets = telemetry.Zeroed(telemetry.Gauge("sockets_open", "Open WebSockets and event streams.", "transport"), telemetry.Values("websocket", "sse"))
)

// zeroMetrics takes the labels from the schema, which bounds their number.
func zeroMetrics(schema *ast.Schema) {
	codes := xslices.Map(schema.Types["ErrorCode"].EnumValues, func(value *ast.EnumValueDefinition) string { return value.Name })
	telemetry.Zeroed(errorsShown, codes)
	telemetry.Zeroed(writes, xslices.Map(schema.Mutation.Fields, func(field *ast.FieldDefinition) string { return field.Name }), append(codes, string(succeeded)))
}

func countSocket(transport string) (closed func()) {
	open := openSockets.WithLabelValues(transport)
	open.Inc()
	return open.Dec
}

func timeResponse(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	began := time.Now()
	response := next(ctx)
	for _, kind := range []ast.Operation{ast.Query, ast.Mutation} {
		if is(ctx, kind) {
			requestSeconds.WithLabelValues(string(kind)).Observe(time.Since(began).Seconds())
		}
	}
	return response
}

type outcomeKey struct{}

// observeRootField labels by the schema's names, since an alias or an operation's name is the client's text.
func observeRootField(ctx context.Context, next graphql.RootResolver) graphql.Marshaler {
	root, outcome := graphql.GetRootFieldContext(ctx), succeeded
	ctx, span := telemetry.Start(context.WithValue(ctx, outcomeKey{}, &outcome), string(graphql.GetOperationContext(ctx).Operation.Operation)+" "+root.Field.Name)
	defer span.End()
	result := next(ctx)
	if outcome != succeeded {
		span.Fail(string(outcome))
	}
	if is(ctx, ast.Mutation) {
		writes.WithLabelValues(root.Field.Name, string(outcome)).Inc()
	}
	return result
}

// countError blames a root field only for its own error: a write whose payload cannot be read has still committed.
func countError(ctx context.Context, path ast.Path, code fault.Code) {
	errorsShown.WithLabelValues(string(code)).Inc()
	if outcome, ok := ctx.Value(outcomeKey{}).(*fault.Code); ok && len(path) == 1 {
		*outcome = code
	}
}
