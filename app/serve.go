package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/refract/refract/internal/store/guard"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/readers/inbox"
	"github.com/refract/refract/resolvers"
	"github.com/refract/refract/server"
	"github.com/refract/refract/server/playground"
)

// Listen opens the API's port.
func Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use: stop what listens there, or choose another address with --listen", address)
	}
	return listener, err
}

// Serve answers the API until ctx ends, and then lets running requests finish.
// The playground signs visitors in to the demo accounts, which only `refract dev` gives.
func Serve(ctx context.Context, s Settings, listener net.Listener, demo ...playground.Account) error {
	tokens, err := s.acceptedTokens()
	if err != nil {
		return err
	}
	sealer, err := s.sealer()
	if err != nil {
		return err
	}
	allowed, err := server.ReadAllowList(s.AllowedOperations)
	if err != nil {
		return fmt.Errorf("%sALLOWED_OPERATIONS: %w", Prefix, err)
	}
	secured, err := s.apiTLS()
	if err != nil {
		return err
	}
	return runProcess(ctx, s, "refract-serve", s.forRequests(), func(ctx context.Context, r process) {
		r.Pointers.MarkUnknown()
		follow := r.Engine().Follower()
		_, _ = follow(ctx) // before the first request, or else as soon as PostgreSQL is back

		wakeups := inbox.NewWakeups(r.Cache, r.Main)
		read, lanes := r.readers(sealer, wakeups, s.CacheBudgets()), server.NewLanes(s.StoreTimeout, int(r.Main.Pool().Config().MaxConns))
		api, awaitSockets := server.New(ctx, server.Config{
			Policy: s.Policy, AllowList: allowed, Lanes: lanes, Resolvers: resolvers.New(read, r.Writers()), PublicURL: s.PublicURL,
			BillExports: read.Exports.Write, AccountExports: read.Archives.Write, Uploads: r.Writers().Uploads.Receive, Media: read.Uploads.Open,
			Scope:  func(ctx context.Context) context.Context { return guard.ForRequest(r.Pointers.Pin(ctx)) },
			Tokens: tokens, IsSuspended: read.Gate.IsSuspended, Cache: r.Cache, Ready: r.readiness, PlaygroundRoutes: playground.New(tokens.Sign, demo),
		})
		api.TLSConfig = secured
		slog.InfoContext(ctx, "serving", "address", listener.Addr().String())
		r.parts.Go(func() error { return accept(api, listener) })
		r.run(ctx, func(ctx context.Context) { projections.Follow(ctx, follow) })
		r.run(ctx, func(ctx context.Context) { r.announce(ctx, "serve", lanes.Loads) })
		r.run(ctx, wakeups.Run)
		r.run(ctx, tokens.FollowKeys)

		<-ctx.Done()
		drain(ctx, api, s.RequestTimeout)
		awaitSockets()
	})
}

// accept returns nil when the server is shut down.
func accept(api *http.Server, listener net.Listener) (err error) {
	if api.TLSConfig == nil {
		err = api.Serve(listener)
	} else {
		err = api.ServeTLS(listener, "", "")
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// drain waits as long as a request may take. An export has no deadline, so it is cut off, which its client sees.
func drain(ctx context.Context, api *http.Server, patience time.Duration) {
	slog.InfoContext(ctx, "stopping")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if api.Shutdown(grace) != nil {
		slog.WarnContext(ctx, "cutting off what is still running")
		_ = api.Close()
	}
}
