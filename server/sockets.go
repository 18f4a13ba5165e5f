package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/coder/websocket"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/fault"
)

// The protocols of the graphql-ws library and, confusingly, of subscriptions-transport-ws.
const newerProtocol, olderProtocol = "graphql-transport-ws", "graphql-ws"

// Close codes of the graphql-ws protocol. Its client gives up on the first, and
// reconnects on the others, asking the application for a token again.
const (
	closeUnauthorized websocket.StatusCode = 4401
	closeForbidden    websocket.StatusCode = 4403
	closeInitTimeout  websocket.StatusCode = 4408
)

// sockets is gqlgen's WebSocket transport, with what it leaves to its user: origins, tokens, deadlines and limits.
type sockets struct{ *server }

func (sockets) Supports(r *http.Request) bool {
	return strings.EqualFold(r.Header.Get("Upgrade"), "websocket")
}

func (s sockets) Do(w http.ResponseWriter, r *http.Request, executor graphql.GraphExecutor) {
	if !s.mayOpenSocket(r) {
		refuse(w, r, http.StatusForbidden, fault.Forbidden("pages of this origin may not open a socket"))
		return
	}
	s.openSockets.Add(1) // before the upgrade, after which Shutdown no longer tracks the connection
	defer s.openSockets.Done()
	ctx, end := context.WithCancel(context.WithValue(context.WithoutCancel(r.Context()), socketKey{}, true))
	opening, opened := context.WithCancel(ctx)
	own := &socket{server: s.server, ctx: ctx, opened: opened}
	err := s.connecting.take(opening)
	if err != nil {
		end()
		refuse(w, r, http.StatusTooManyRequests, err)
		return
	}
	own.conn, err = websocket.Accept(smallBuffers{w}, r, &websocket.AcceptOptions{InsecureSkipVerify: true, Subprotocols: []string{newerProtocol, olderProtocol}})
	if err != nil {
		end()
		return // it has answered
	}
	// The handler returns, which frees its stack and the request for as long as the socket stays open.
	s.openSockets.Go(func() {
		defer end()
		defer countSocket("websocket")()
		limited := &socketExecutor{GraphExecutor: executor, lifetime: s.lifetime, most: s.MaxOperations, running: map[*graphql.OperationContext]func() error{}}
		defer context.AfterFunc(s.lifetime, func() {
			limited.awaitMutations(s.RequestTimeout)
			own.hangUp(websocket.StatusServiceRestart, "the server is restarting")
		})()
		every(ctx, pingEvery, own.ping)
		err := fault.Catch(func() error {
			transport.Websocket{Implementation: own, InitFunc: own.signIn, InitTimeout: s.ClientTimeout}.Do(nil, new(http.Request).WithContext(ctx), limited)
			return nil
		})
		if err != nil {
			own.hangUp(websocket.StatusInternalError, closeReason(ctx, err))
		}
		own.hangUp(websocket.StatusNormalClosure, "terminated") // gqlgen fails to close after some bad messages
	})
}

type socketKey struct{}

func onSocket(ctx context.Context) bool { return ctx.Value(socketKey{}) != nil }

// signIn takes the token from the init payload, or else keeps the upgrade request's.
// It closes the socket itself: gqlgen would send a message that the protocol does not have.
func (s *socket) signIn(ctx context.Context, payload transport.InitPayload) (_ context.Context, _ *transport.InitPayload, err error) {
	defer s.opened()
	caller := auth.From(ctx)
	if authorization := payload.Authorization(); authorization != "" {
		caller, err = s.Tokens.Check(ctx, authorization)
	}
	s.ctx = auth.With(ctx, caller)
	if err == nil {
		err = s.connections.take(s.ctx)
	}
	if err != nil {
		s.refuse(err)
		return ctx, nil, errors.New("refused") // which the older protocol sends on, so it has no cause
	}
	if caller.SignedIn() {
		expiry := time.AfterFunc(time.Until(caller.ExpiresAt), func() { s.refuse(auth.ErrExpired) })
		context.AfterFunc(ctx, func() { expiry.Stop() })
	}
	return s.ctx, nil, nil
}

// refuse closes with a code on which a client tries again only if that can help.
func (s *socket) refuse(err error) {
	code := websocket.StatusTryAgainLater
	switch {
	case errors.Is(err, auth.ErrExpired):
		code = closeForbidden
	case fault.Is(err, fault.CodeUnauthenticated):
		code = closeUnauthorized
	}
	s.hangUp(code, closeReason(s.ctx, err))
}

func closeReason(ctx context.Context, err error) string {
	shown := present(ctx, err)
	return fmt.Sprint(shown.Extensions["code"], ": ", shown.Message)
}
