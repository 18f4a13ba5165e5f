package server

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/telemetry"
)

func (s *server) newExecutor() http.Handler {
	schema := withoutDefer(graph.NewExecutableSchema(graph.Config{}).Schema())
	zeroMetrics(schema)
	admit := admission{s, schema, newQueryCache(func(query string, _ *ast.QueryDocument) int { return len(query) })}
	executable := graph.NewExecutableSchema(graph.Config{Schema: schema, Resolvers: s.Resolvers})
	executor := handler.New(executable)
	executor.AddTransport(sockets{s})
	executor.AddTransport(overHTTP{s})
	executor.SetQueryCache(admit)
	executor.SetErrorPresenter(present)
	executor.SetRecoverFunc(recovered)
	executor.Use(extension.Introspection{})
	executor.Use(s.AllowList)
	executor.Use(extension.AutomaticPersistedQuery{Cache: newQueryCache(func(_, query string) int { return len(query) })})
	executor.Use(admit)
	executor.AroundOperations(withholdFromSubscriptions)
	executor.AroundOperations(aroundOperation)
	executor.AroundResponses(s.paceEvents)
	executor.AroundResponses(timeResponse)
	executor.AroundResponses(s.aroundResponse)
	executor.AroundResponses(s.inTurn)
	executor.AroundResponses(s.withholdScopes)
	executor.AroundResponses(limitResponse)
	executor.AroundRootFields(observeRootField)
	executor.AroundRootFields(aroundRootField)
	executor.AroundFields(graph.WritePlainFields(executable))
	return executor
}

// withoutDefer removes the @defer directive, which gqlparser adds to every schema and this server does not support.
func withoutDefer(schema *ast.Schema) *ast.Schema {
	own := *schema
	own.Directives = maps.Clone(schema.Directives)
	delete(own.Directives, "defer")
	return &own
}

// aroundOperation gives a subscription's own resolver, which runs before any response, its loaders.
func aroundOperation(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
	return next(load.NewScope(ctx))
}

// aroundResponse runs once for a query or a mutation, and once for each event of a subscription.
func (s *server) aroundResponse(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	ctx = load.NewScope(ctx)
	if !is(ctx, ast.Subscription) { // which also waits for its event in here
		if onSocket(ctx) {
			var span telemetry.Span
			ctx, span = telemetry.StartRequest(ctx, "socket message", "")
			defer span.End()
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(s.Scope(ctx), s.RequestTimeout, s.tooSlow)
		defer cancel()
	}
	if !auth.From(ctx).Has(auth.Diagnostics) {
		return next(ctx)
	}
	ctx, trips := telemetry.CountTrips(ctx)
	response := next(ctx)
	if response != nil {
		response.Extensions = map[string]any{"roundTrips": trips.ByStore(), costStat: admittedCost(ctx)}
	}
	return response
}

func limitResponse(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	response := next(ctx)
	if response != nil && len(response.Data) > graph.MaxResponse {
		err := fault.LimitExceeded("the answer is past the size limit of %d bytes; a mutation has still committed", graph.MaxResponse)
		return &graphql.Response{Errors: gqlerror.List{present(ctx, err)}, Data: json.RawMessage("null")}
	}
	return response
}

// aroundRootField lets each field of a mutation see what the one before it did.
func aroundRootField(ctx context.Context, next graphql.RootResolver) graphql.Marshaler {
	if is(ctx, ast.Mutation) {
		ctx = load.NewScope(ctx)
	}
	return next(ctx)
}

func is(ctx context.Context, kind ast.Operation) bool {
	if !graphql.HasOperationContext(ctx) {
		return false
	}
	operation := graphql.GetOperationContext(ctx)
	return operation != nil && operation.Operation != nil && operation.Operation.Operation == kind
}
