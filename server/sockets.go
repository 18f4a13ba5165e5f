package server

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/coder/websocket"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/fault"
)

const (
	pingEvery = 20 * time.Second
	// writeTimeout drops a subscriber who has stopped reading.
	writeTimeout = 5 * time.Second
)

// Close codes of the graphql-ws protocol. Its client gives up on the first, and
// reconnects on the second, asking the application for a token again.
const (
	closeUnauthorized websocket.StatusCode = 4401
	closeForbidden    websocket.StatusCode = 4403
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
	s.openSockets.Add(1)
	defer s.openSockets.Done()
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true, Subprotocols: []string{"graphql-transport-ws", "graphql-ws"}})
	if err != nil {
		return // it has answered
	}
	defer countSocket("websocket")()
	own := &socket{server: s.server, conn: conn, ctx: r.Context()}
	defer own.finish()
	defer context.AfterFunc(s.lifetime, func() { own.hangUp(websocket.StatusServiceRestart, "the server is restarting") })()
	transport.Websocket{
		Implementation: own, InitFunc: own.signIn, InitTimeout: s.ClientTimeout, PingPongInterval: pingEvery, KeepAlivePingInterval: pingEvery,
	}.Do(w, r.WithContext(context.WithValue(r.Context(), socketKey{}, true)), &socketExecutor{GraphExecutor: executor, most: s.MaxOperations, running: map[*graphql.OperationContext]func() error{}})
}

type socketKey struct{}

func onSocket(ctx context.Context) bool { return ctx.Value(socketKey{}) != nil }

// signIn takes the token from the init payload, or else keeps the upgrade request's.
// It closes the socket itself: gqlgen would send a message that the protocol does not have.
func (s *socket) signIn(ctx context.Context, payload transport.InitPayload) (_ context.Context, _ *transport.InitPayload, err error) {
	caller := auth.From(ctx)
	if authorization := payload.Authorization(); authorization != "" {
		caller, err = s.Tokens.Check(authorization)
	}
	s.ctx = auth.With(ctx, caller)
	if err == nil {
		err = s.seats.take(s.ctx)
	}
	if err != nil {
		s.refuse(err)
		return ctx, nil, err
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
	s.hangUp(code, closeReason(err))
}

func closeReason(err error) string {
	known := classify(context.Background(), err)
	errorsShown.WithLabelValues(string(known.Code)).Inc()
	return string(known.Code) + ": " + known.Message
}

// socketExecutor limits the operations that one socket runs at once.
type socketExecutor struct {
	graphql.GraphExecutor
	most int
	mu   sync.Mutex
	// running holds what says whether each operation has ended.
	running map[*graphql.OperationContext]func() error
}

func (e *socketExecutor) CreateOperationContext(ctx context.Context, params *graphql.RawParams) (*graphql.OperationContext, gqlerror.List) {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.running, func(_ *graphql.OperationContext, ended func() error) bool { return ended() != nil })
	if len(e.running) >= e.most {
		return &graphql.OperationContext{}, gqlerror.List{refusal(fault.LimitExceeded("this socket is at the limit of %d operations", e.most))}
	}
	operation, errs := e.GraphExecutor.CreateOperationContext(ctx, params)
	if errs == nil {
		e.running[operation] = ctx.Err
	}
	return operation, errs
}

// DispatchOperation is the first to see the operation's own context, which ends with it.
func (e *socketExecutor) DispatchOperation(ctx context.Context, operation *graphql.OperationContext) (graphql.ResponseHandler, context.Context) {
	e.mu.Lock()
	e.running[operation] = ctx.Err
	e.mu.Unlock()
	return e.GraphExecutor.DispatchOperation(ctx, operation)
}
