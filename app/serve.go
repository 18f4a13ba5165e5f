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

	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/internal/guard"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/inbox"
	"github.com/refract/refract/readers"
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
	secured, err := s.apiTLS()
	if err != nil {
		return err
	}
	stores, err := open(s, s.forRequests())
	if err != nil {
		return err
	}
	defer stores.Close()
	stopAdmin, err := serveAdmin(ctx, s.AdminListen)
	if err != nil {
		return err
	}
	defer stopAdmin()
	ctx, flushSpans := telemetry.ExportTraces(ctx, "refract-serve", s.OTLPURL, s.TraceRatio)
	defer flushSpans()

	stores.Pointers.Doubt()
	follow := stores.Engine().Follower()
	_, _ = follow(ctx) // before the first request, or else as soon as PostgreSQL is back
	slog.InfoContext(ctx, "serving", "address", listener.Addr().String())
	parts, ctx := errgroup.WithContext(ctx)
	alarms := readers.NewAlarms(stores.Cache, inbox.New(stores.Stores))
	read := stores.readers(sealer, alarms)
	api, awaitSockets := server.New(ctx, server.Config{
		Policy: s.Policy, Resolvers: resolvers.New(read, stores.Writers()), Exports: read.Exports, PublicURL: s.PublicURL,
		Scope:  func(ctx context.Context) context.Context { return guard.ForRequest(stores.Pointers.Pin(ctx)) },
		Tokens: tokens, Cache: stores.Cache, Ready: stores.Main.Ping, PlaygroundRoutes: playground.New(tokens.Sign, demo),
	})
	serve := api.Serve
	if api.TLSConfig = secured; secured != nil {
		serve = func(listener net.Listener) error { return api.ServeTLS(listener, "", "") }
	}
	parts.Go(func() error {
		if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	parts.Go(func() error {
		projections.Follow(ctx, follow)
		return nil
	})
	parts.Go(func() error {
		alarms.Run(ctx)
		return nil
	})
	parts.Go(func() error {
		tokens.FollowKeys(ctx)
		return nil
	})
	paceCollector(ctx)
	<-ctx.Done()
	drain(ctx, api, s.RequestTimeout)
	awaitSockets()
	return parts.Wait()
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
