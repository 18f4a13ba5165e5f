// Package server is Refract's HTTP API: GraphQL over POST, GET, WebSocket and
// SSE, exports, uploads, media, the playground, and the health checks.
package server

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/rs/cors"
	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/resolvers"
)

// Config is what a server is made of.
type Config struct {
	Policy
	Resolvers                   graph.ResolverRoot
	Tokens                      *auth.Tokens
	BillExports, AccountExports Download
	Uploads                     Upload
	Media                       Media
	Cache                       *cache.Cache
	Lanes                       Lanes
	AllowList                   *AllowList
	// PlaygroundRoutes are served if the policy allows the playground.
	PlaygroundRoutes http.Handler
	// PublicURL is where clients reach this server, if that is not where their requests say.
	PublicURL string
	// Scope begins one query or mutation.
	Scope func(context.Context) context.Context
	// IsSuspended is asked only about the holders of a scope that needs no profile.
	IsSuspended func(ctx context.Context, subject string) (bool, error)
	// Ready says whether to send this server requests, and returns a line for each problem, which anyone may read.
	Ready func(context.Context) (ready bool, troubles string)
}

type server struct {
	Config
	// lifetime ends every subscription.
	lifetime    context.Context
	cors        *cors.Cors
	allowances  *cache.Allowances
	connections connections
	// connecting counts, by address, the sockets that have not yet sent connection_init.
	connecting  connections
	openSockets sync.WaitGroup
	tooSlow     error
	// usualTickets has the lane of each operation that was seen lately.
	usualTickets queryCache[operationKey, ticket]
}

// New returns the server of all routes. Subscriptions end with the context, and awaitSockets
// returns when each socket has been told so: Shutdown does not wait for them.
func New(ctx context.Context, config Config) (_ *http.Server, awaitSockets func()) {
	s := &server{
		Config: config, lifetime: ctx, cors: config.AllowedOrigins.cors(), allowances: config.Cache.Allowances(config.RateLimit, time.Minute),
		connections:  connections{most: config.MaxSockets, taken: map[string]int{}},
		connecting:   connections{most: 25 * config.MaxSockets, taken: map[string]int{}},
		usualTickets: newQueryCache(func(key operationKey, _ ticket) int { return len(key.name) + len(key.query) }),
		tooSlow:      fault.LimitExceeded("the operation is past the time limit of %s; a mutation may still have committed", config.RequestTimeout),
	}
	return &http.Server{
		Handler: s.routes(), MaxHeaderBytes: 64 << 10, IdleTimeout: 2 * time.Minute,
		// The time to write starts with the request. Streams and downloads set their own deadlines.
		ReadTimeout: s.ClientTimeout, WriteTimeout: s.RequestTimeout + 2*s.ClientTimeout,
		// A stream's deadline cannot end a write that the connection itself holds up.
		HTTP2:       &http.HTTP2Config{WriteByteTimeout: s.ClientTimeout},
		BaseContext: func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
		ErrorLog:    log.New(connectionLog{}, "", 0),
	}, s.openSockets.Wait
}

func (s *server) routes() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("/graphql", s.public("/graphql", s.refuseEarly(compressed(s.signedIn(s.withLinks(s.newExecutor()))))))
	routes.Handle("GET "+resolvers.ExportsPath+"{token}", s.downloads(s.BillExports))
	routes.Handle("GET "+resolvers.AccountExportsPath+"{token}", s.downloads(s.AccountExports))
	routes.Handle(resolvers.UploadsPath+"{token}", s.uploads()) // for any method, so that a browser's preflight is answered
	routes.Handle("GET "+social.MediaPath+"{upload}/{token}", s.media())
	if s.Playground {
		routes.Handle("GET /{$}", s.PlaygroundRoutes)
		routes.Handle("/playground/", s.PlaygroundRoutes)
	}
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ready, troubles := s.Ready(r.Context())
		if !ready {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = io.WriteString(w, cmp.Or(troubles, "ok\n"))
	})
	return routes
}

// public wraps a route that returns data. No cache may keep the response, which would outlive a block or a
// deletion. The span is named after the route, since an export's path holds its token.
func (s *server) public(route string, next http.Handler) http.Handler {
	return s.cors.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, span := telemetry.StartRequest(r.Context(), route, r.Header.Get("Traceparent"))
		defer span.End()
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r.WithContext(context.WithValue(ctx, addressKey{}, s.TrustedProxies.origin(r))))
	}))
}

// compressed is for JSON only: a compressor for each open stream would take more memory than the stream.
func compressed(next http.Handler) http.Handler {
	wrap := lo.Must(gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false), gzhttp.ContentTypes([]string{plainJSON, graphQLJSON})))
	return wrap(next)
}

// signedIn refuses a bad token before any GraphQL is read.
func (s *server) signedIn(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, err := s.Tokens.Check(r.Context(), r.Header.Get("Authorization"))
		switch {
		case fault.Is(err, fault.CodeUnavailable):
			refuse(w, r, http.StatusServiceUnavailable, err)
		case err != nil:
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
			refuse(w, r, http.StatusUnauthorized, err)
		default:
			next.ServeHTTP(w, r.WithContext(auth.With(r.Context(), caller)))
		}
	})
}

// connectionLog takes what net/http has to report. Anyone can fail a handshake, so that is not logged.
type connectionLog struct{}

func (connectionLog) Write(line []byte) (int, error) {
	if !bytes.HasPrefix(line, []byte("http: TLS handshake error")) {
		slog.Warn("a connection failed", "error", string(bytes.TrimSpace(line)))
	}
	return len(line), nil
}
