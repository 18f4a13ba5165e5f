package server

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/coder/websocket"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/fault"
)

const (
	initTimeout = 10 * time.Second
	pingEvery   = 20 * time.Second
	// writeTimeout drops a subscriber who has stopped reading.
	writeTimeout = 5 * time.Second
)

// Close codes of the graphql-ws protocol. Its client gives up on the first, and
// reconnects on the second, asking the application for a token again.
const (
	closeUnauthorized = 4401
	closeForbidden    = 4403
)

// sockets is gqlgen's WebSocket transport, with what it leaves to its user: tokens and deadlines.
type sockets struct {
	lifetime context.Context
	tokens   *auth.Tokens
	open     *sync.WaitGroup
}

func (sockets) Supports(r *http.Request) bool { return transport.Websocket{}.Supports(r) }

func (s sockets) Do(w http.ResponseWriter, r *http.Request, executor graphql.GraphExecutor) {
	s.open.Add(1)
	defer s.open.Done()
	defer countSocket("websocket")()
	conn := &socket{sockets: s}
	transport.Websocket{
		Implementation: conn, InitFunc: conn.signIn, InitTimeout: initTimeout, PayloadReadLimit: new(int64(maxBody)),
		PingPongInterval: pingEvery, KeepAlivePingInterval: pingEvery,
	}.Do(w, r.WithContext(context.WithValue(r.Context(), socketKey{}, true)), executor)
}

type socketKey struct{}

func onSocket(ctx context.Context) bool { return ctx.Value(socketKey{}) != nil }

// connection is all that gqlgen can use of a socket.
type connection interface {
	transport.WebsocketConn
	transport.WebsocketReadLimiter
	transport.WebsocketReadDeadliner
}

type socket struct {
	sockets
	connection
}

// Accept takes any origin. No cookie is honoured, so another site's page gains nothing that it does not bring.
func (s *socket) Accept(w http.ResponseWriter, r *http.Request, options transport.WebsocketAcceptOptions) (transport.WebsocketConn, error) {
	conn, err := transport.CoderWebsocketImplementation{AcceptOptions: websocket.AcceptOptions{InsecureSkipVerify: true}}.Accept(w, r, options)
	if err != nil {
		return nil, err
	}
	s.connection = conn.(connection)
	forget := context.AfterFunc(s.lifetime, func() { _ = s.WriteClose(int(websocket.StatusServiceRestart), "the server is restarting") })
	context.AfterFunc(r.Context(), func() { forget() })
	return s, nil
}

func (s *socket) WriteJSON(message any) error {
	defer time.AfterFunc(writeTimeout, func() { _ = s.SetReadDeadline(time.Now()) }).Stop()
	return s.connection.WriteJSON(message)
}

// signIn takes the token from the init payload, or else keeps the upgrade request's.
// It closes the socket itself: gqlgen would send a message that the protocol does not have.
func (s *socket) signIn(ctx context.Context, payload transport.InitPayload) (context.Context, *transport.InitPayload, error) {
	caller := auth.From(ctx)
	if authorization := payload.Authorization(); authorization != "" {
		var err error
		if caller, err = s.tokens.Check(ctx, authorization); err != nil {
			s.refuse(err)
			return ctx, nil, err
		}
	}
	if caller.SignedIn() {
		expiry := time.AfterFunc(time.Until(caller.ExpiresAt), func() { s.refuse(auth.ErrExpired) })
		context.AfterFunc(ctx, func() { expiry.Stop() })
	}
	return auth.With(ctx, caller), nil, nil
}

func (s *socket) refuse(err error) {
	if fault.Is(err, fault.CodeUnavailable) {
		// graphql-ws retries on this code. The cause is not for the client.
		_ = s.WriteClose(int(websocket.StatusTryAgainLater), "the token provider is unavailable")
		return
	}
	code := closeUnauthorized
	if errors.Is(err, auth.ErrExpired) {
		code = closeForbidden
	}
	_ = s.WriteClose(code, err.Error())
}
