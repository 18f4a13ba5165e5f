package server

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql"

	"github.com/refract/refract/internal/auth"
)

// streamEvents answers in graphql-sse's distinct connections mode. A subscription is broken off, without
// its "complete" event, when the token expires or the server stops. A client then reconnects, where it
// would take "complete" as the end.
func (s *server) streamEvents(w http.ResponseWriter, r *http.Request, lasting bool, answer func(context.Context) (graphql.ResponseHandler, context.Context)) {
	ctx, cancel := context.WithCancel(r.Context())
	stream := &events{w: w, ctx: ctx, cancel: cancel}
	defer stream.end()
	if lasting {
		if err := s.connections.take(ctx); err != nil {
			refuse(w, r, http.StatusTooManyRequests, err)
			return
		}
		defer countSocket("sse")()
		defer context.AfterFunc(s.lifetime, cancel)()
		if caller := auth.From(ctx); caller.SignedIn() {
			defer time.AfterFunc(time.Until(caller.ExpiresAt), cancel).Stop()
		}
	}
	w.Header().Set("Content-Type", eventStream+"; charset=utf-8")
	w.Header().Set("X-Accel-Buffering", "no")
	stream.ping()
	every(ctx, pingEvery, stream.ping)
	stream.sendAll(answer(ctx))
}

type events struct {
	w      http.ResponseWriter
	ctx    context.Context
	cancel context.CancelFunc
	mu     sync.Mutex
}

func (e *events) sendAll(next graphql.ResponseHandler, ctx context.Context) { //nolint:revive // gqlgen's order of results
	for response := next(ctx); response != nil; response = next(ctx) {
		e.send("event: next\ndata: " + string(appendEncoded(nil, response)) + "\n\n")
	}
	e.send("event: complete\ndata:\n\n")
}

// ping keeps proxies from closing a quiet stream.
func (e *events) ping() { e.send(":\n\n") }

func (e *events) send(event string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() != nil {
		return
	}
	control := http.NewResponseController(e.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	if _, err := io.WriteString(e.w, event); err != nil || control.Flush() != nil {
		e.cancel()
		return
	}
	_ = control.SetWriteDeadline(time.Time{})
}

// end waits for a ping that is being written, which must not outlive the handler.
func (e *events) end() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.cancel()
	_ = http.NewResponseController(e.w).SetWriteDeadline(time.Now().Add(writeTimeout)) // for the last chunk
}
