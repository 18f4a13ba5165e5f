package server

import (
	"context"
	"net/http"
	"sync"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/telemetry"
)

// shortQueries keeps parsed queries, but not the long ones that carry their data inline, which would fill the memory.
type shortQueries struct {
	graphql.Cache[*ast.QueryDocument]
}

func (c shortQueries) Add(ctx context.Context, query string, parsed *ast.QueryDocument) {
	if len(query) <= 8<<10 {
		c.Cache.Add(ctx, query, parsed)
	}
}

func newExecutor(lifetime context.Context, config Config, open *sync.WaitGroup) http.Handler {
	schema := graph.NewExecutableSchema(graph.Config{Resolvers: config.Resolvers})
	zeroMetrics(schema.Schema())
	executor := handler.New(schema)
	executor.AddTransport(sockets{lifetime, config.Tokens, open})
	executor.AddTransport(eventStreams{lifetime}) // before POST, which would take its requests too
	executor.AddTransport(transport.Options{})
	executor.AddTransport(transport.GET{})
	executor.AddTransport(transport.POST{})
	executor.SetQueryCache(shortQueries{lru.New[*ast.QueryDocument](500)})
	executor.SetErrorPresenter(present)
	executor.SetRecoverFunc(recovered)
	executor.Use(extension.Introspection{})
	executor.Use(exactEnums{schema.Schema()})
	executor.AroundOperations(aroundOperation)
	executor.AroundResponses(timeResponse)
	executor.AroundResponses(config.aroundResponse)
	executor.AroundRootFields(observeRootField)
	executor.AroundRootFields(aroundRootField)
	return executor
}

// aroundOperation gives a subscription's own resolver, which runs before any response, its loaders.
func aroundOperation(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
	return next(load.NewScope(ctx))
}

// aroundResponse runs once for a query or a mutation, and once for each event of a subscription.
func (c Config) aroundResponse(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	ctx = load.NewScope(ctx)
	if !is(ctx, ast.Subscription) { // which also waits for its event in here
		if onSocket(ctx) {
			var span telemetry.Span
			ctx, span = telemetry.StartRequest(ctx, "socket message", "")
			defer span.End()
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(c.Scope(ctx), c.RequestTimeout)
		defer cancel()
	}
	if !auth.From(ctx).Has(auth.Diagnostics) {
		return next(ctx)
	}
	ctx, trips := telemetry.CountTrips(ctx)
	response := next(ctx)
	if response != nil {
		response.Extensions = map[string]any{"roundTrips": trips.ByStore()}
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
