package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"sync"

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
	opened  func()
	closing sync.Once
}

func (s *socket) Accept(http.ResponseWriter, *http.Request, transport.WebsocketAcceptOptions) (transport.WebsocketConn, error) {
	s.conn.SetReadLimit(-1)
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
		s.hangUp(websocket.StatusMessageTooBig, closeReason(s.ctx, err))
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

// ping drops a client that is gone. The older protocol's client also wants a message that it can see.
func (s *socket) ping() {
	if s.Subprotocol() != newerProtocol {
		_ = s.WriteJSON(map[string]string{"type": "ka"})
	}
	ctx, cancel := context.WithTimeout(context.Background(), pingEvery)
	defer cancel()
	if s.conn.Ping(ctx) != nil {
		_ = s.conn.CloseNow()
	}
}

func (s *socket) WriteClose(code int, reason string) error {
	if reason == "connection initialisation timeout" { // on gqlgen's own code for it, clients give up for good
		code = int(closeInitTimeout)
	}
	s.hangUp(websocket.StatusCode(code), reason)
	return nil
}

func (s *socket) Close() error { return nil }

// hangUp does not wait for the client's answer, which can take five seconds. Only the first reason is sent.
func (s *socket) hangUp(code websocket.StatusCode, reason string) {
	s.closing.Do(func() { go func() { _ = s.conn.Close(code, reason) }() })
}

// smallBuffers swaps net/http's 8 KB for what an idle socket needs. A long message bypasses them.
type smallBuffers struct{ http.ResponseWriter }

func (w smallBuffers) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil || buffers.Reader.Buffered() > 0 {
		return conn, buffers, err
	}
	return conn, bufio.NewReadWriter(bufio.NewReaderSize(conn, 256), bufio.NewWriterSize(conn, 1024)), nil
}
