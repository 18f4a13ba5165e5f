// Package server is Refract's HTTP face: GraphQL over POST, GET, WebSocket and
// SSE, exports, the playground, and the health checks.
package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/readers/bills"
)

// maxBody leaves room for a full batch of bills.
const maxBody = 4 << 20

// Config is what a server is made of.
type Config struct {
	Resolvers graph.ResolverRoot
	Tokens    *auth.Tokens
	Exports   bills.Exports
	// Playground is nil when it is turned off.
	Playground http.Handler
	// PublicURL is where clients reach this server, if that is not where their requests say.
	PublicURL string
	// Scope begins one query or mutation.
	Scope func(context.Context) context.Context
	// Ready fails while no request could be answered.
	Ready func(context.Context) error
	// RequestTimeout is the deadline of one query or mutation.
	RequestTimeout time.Duration
}

// New returns the handler of all routes. Subscriptions end with the context, and awaitSockets
// returns when each socket has been told so: http.Server's Shutdown does not wait for them.
func New(ctx context.Context, config Config) (_ http.Handler, awaitSockets func()) {
	var open sync.WaitGroup
	routes := http.NewServeMux()
	routes.Handle("/graphql", traced("/graphql", admit(config.Tokens, withExportLinks(config.PublicURL, newExecutor(ctx, config, &open)))))
	routes.Handle("GET "+exportsPath+"{token}", traced(exportsPath, download(config.Exports)))
	if config.Playground != nil {
		routes.Handle("GET /{$}", config.Playground)
		routes.Handle("/playground/", config.Playground)
	}
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if config.Ready(r.Context()) != nil {
			http.Error(w, "postgres is unavailable", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	return routes, open.Wait
}

// traced names the span after the route, since an export's path holds its token.
func traced(route string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, span := telemetry.StartRequest(r.Context(), route, r.Header.Get("Traceparent"))
		defer span.End()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// admit refuses a bad token or an oversized body before any GraphQL is read.
func admit(tokens *auth.Tokens, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		caller, err := tokens.Check(r.Header.Get("Authorization"))
		if err != nil {
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
			refuse(ctx, w, http.StatusUnauthorized, err)
			return
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if errors.As(err, new(*http.MaxBytesError)) {
			refuse(ctx, w, http.StatusRequestEntityTooLarge, fault.LimitExceeded("the request body is larger than %d bytes", maxBody))
		}
		if err == nil {
			r = r.WithContext(auth.With(ctx, caller))
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
		}
	})
}

func refuse(ctx context.Context, w http.ResponseWriter, status int, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(struct {
		Errors gqlerror.List `json:"errors"`
	}{gqlerror.List{present(ctx, err)}})
}
