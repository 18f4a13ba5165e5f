package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/coder/websocket"

	"github.com/refract/refract/internal/fault"
)

// socket is one connection as gqlgen wants it. gqlgen's own adapter has no write deadline, and cannot say why a message was too long.
type socket struct {
	*server
	conn *websocket.Conn
	// ctx names the client, and changes only while no message is being read.
	ctx     context.Context
	closing sync.Once
	silence *time.Timer
}

func (s *socket) Accept(http.ResponseWriter, *http.Request, transport.WebsocketAcceptOptions) (transport.WebsocketConn, error) {
	s.conn.SetReadLimit(-1)
	s.silence = time.AfterFunc(time.Hour, func() { _ = s.conn.CloseNow() })
	s.silence.Stop()
	return s, nil
}

func (s *socket) Subprotocol() string { return s.conn.Subprotocol() }

func (s *socket) NextReader() (int, io.Reader, error) {
	kind, reader, err := s.conn.Reader(context.Background())
	if err != nil {
		return 0, nil, err
	}
	message, err := io.ReadAll(io.LimitReader(reader, int64(s.MaxMessage)+1))
	if err != nil {
		return 0, nil, err
	}
	if len(message) > s.MaxMessage {
		err = fault.LimitExceeded("the message is past the size limit of %d bytes", s.MaxMessage)
		s.hangUp(websocket.StatusMessageTooBig, closeReason(err))
	} else if err = s.chargeBytes(s.ctx, len(message)); err != nil {
		s.refuse(err)
	}
	return int(kind), bytes.NewReader(message), err
}

// WriteJSON closes the connection when its deadline passes.
func (s *socket) WriteJSON(message any) error {
	encoded, err := json.Marshal(message)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	return s.conn.Write(ctx, websocket.MessageText, encoded)
}

// SetReadDeadline is how gqlgen drops a client that answers no ping.
func (s *socket) SetReadDeadline(deadline time.Time) error {
	if s.silence.Stop(); !deadline.IsZero() {
		s.silence.Reset(time.Until(deadline))
	}
	return nil
}

func (s *socket) WriteClose(code int, reason string) error {
	s.hangUp(websocket.StatusCode(code), reason)
	return nil
}

func (s *socket) Close() error { return nil }

// hangUp does not wait for the client's answer, which can take five seconds. The first reason given stands.
func (s *socket) hangUp(code websocket.StatusCode, reason string) {
	s.closing.Do(func() { go func() { _ = s.conn.Close(code, reason) }() })
}

// finish follows gqlgen's return, which on some bad messages leaves the connection open.
func (s *socket) finish() {
	s.silence.Stop()
	s.hangUp(websocket.StatusNormalClosure, "terminated")
}
