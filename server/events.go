package server

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"

	"github.com/refract/refract/internal/auth"
)

// eventStreams is gqlgen's SSE transport, with the same deadlines as a socket.
type eventStreams struct{ lifetime context.Context }

func (eventStreams) Supports(r *http.Request) bool { return transport.SSE{}.Supports(r) }

// Do breaks a stream off, without its "complete" event, when the token expires or the
// server stops. A client then reconnects, where it would take "complete" as the end.
func (e eventStreams) Do(w http.ResponseWriter, r *http.Request, executor graphql.GraphExecutor) {
	defer countSocket("sse")()
	ctx, cancel := context.WithCancel(r.Context())
	defer context.AfterFunc(e.lifetime, cancel)()
	if caller := auth.From(ctx); caller.SignedIn() {
		defer time.AfterFunc(time.Until(caller.ExpiresAt), cancel).Stop()
	}
	stream := &eventStream{ResponseWriter: w, control: http.NewResponseController(w), ctx: ctx, cancel: cancel}
	defer stream.end()
	transport.SSE{KeepAlivePingInterval: pingEvery}.Do(stream, r.WithContext(ctx), executor)
}

type eventStream struct {
	http.ResponseWriter
	control *http.ResponseController
	ctx     context.Context
	cancel  context.CancelFunc
	mu      sync.Mutex
}

func (s *eventStream) Write(data []byte) (written int, err error) {
	err = s.send(func() error {
		written, err = s.ResponseWriter.Write(data)
		return err
	})
	return written, err
}

func (s *eventStream) Flush() { _ = s.send(s.control.Flush) }

func (s *eventStream) send(write func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return io.ErrClosedPipe
	}
	_ = s.control.SetWriteDeadline(time.Now().Add(writeTimeout))
	defer func() { _ = s.control.SetWriteDeadline(time.Time{}) }()
	err := write()
	if err != nil {
		s.cancel()
	}
	return err
}

// end waits for a ping that is being written: gqlgen sends them from a goroutine that outlives the handler.
func (s *eventStream) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel()
}
