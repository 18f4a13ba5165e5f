package apptest

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const deltaSubscription = `subscription($since: String) { inboxChanged(since: $since) {
	cursor kind notificationIds badge { unreadCount } notification {` + notificationFields + `} } }`

// Stream is an open subscription.
type Stream struct {
	client   *Client
	payloads chan gjson.Result
	// Close hangs up.
	Close context.CancelFunc
	// Ending is why a socket closed, once AwaitEnd has returned.
	Ending websocket.CloseError
	conn   *websocket.Conn
}

// Transports are the ways to subscribe. A nil cursor starts with a SYNC.
var Transports = map[string]func(c *Client, since any) *Stream{"WebSocket": (*Client).Subscribe, "SSE": (*Client).SubscribeBySSE}

func (c *Client) newStream() (context.Context, *Stream) {
	ctx, cancel := context.WithCancel(c.t.Context())
	return ctx, &Stream{client: c, payloads: make(chan gjson.Result, 1000), Close: cancel}
}

// Dial opens a socket and subscribes, and leaves the reading to the caller.
func (c *Client) Dial(ctx context.Context, query string, variables V) *websocket.Conn {
	c.t.Helper()
	//nolint:bodyclose // the library closes it
	conn, _, err := websocket.Dial(ctx, c.URL+"/graphql", &websocket.DialOptions{Subprotocols: []string{"graphql-transport-ws"}, HTTPHeader: c.header})
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	init := V{}
	if c.Token != "" {
		init["Authorization"] = "Bearer " + c.Token
	}
	require.NoError(c.t, wsjson.Write(ctx, conn, V{"type": "connection_init", "payload": init}))
	// A refused token may have closed the socket by now, which the first read tells.
	_ = wsjson.Write(ctx, conn, V{"type": "subscribe", "id": "1", "payload": V{"query": query, "variables": variables}})
	return conn
}

// Subscribe uses a WebSocket.
func (c *Client) Subscribe(since any) *Stream {
	return c.SubscribeTo(deltaSubscription, V{"since": since})
}

// SubscribeTo is Subscribe with a selection of the caller's own.
func (c *Client) SubscribeTo(query string, variables V) *Stream {
	c.t.Helper()
	ctx, stream := c.newStream()
	conn := c.Dial(ctx, query, variables)
	stream.conn = conn
	go func() {
		defer close(stream.payloads)
		for {
			_, data, err := conn.Read(ctx)
			if err != nil {
				errors.As(err, &stream.Ending)
				return
			}
			switch message := gjson.ParseBytes(data); message.Get("type").Str {
			case "next":
				stream.payloads <- message.Get("payload")
			case "error":
				stream.payloads <- message.Get(`{"errors":payload}`)
			case "ping":
				_ = wsjson.Write(ctx, conn, V{"type": "pong"})
			}
		}
	}()
	return stream
}

// Send writes one more message to a stream's socket.
func (s *Stream) Send(kind, id string, payload V) {
	s.client.t.Helper()
	require.NoError(s.client.t, wsjson.Write(s.client.t.Context(), s.conn, V{"type": kind, "id": id, "payload": payload}))
}

// OpenEvents subscribes by SSE, and leaves the reading to the caller.
func (c *Client) OpenEvents(ctx context.Context, query string, variables V) io.Reader {
	c.t.Helper()
	request := c.request(query, []V{variables}).WithContext(ctx)
	request.Header.Set("Accept", "text/event-stream")
	response, err := client.Do(request)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = response.Body.Close() })
	return response.Body
}

func (c *Client) SubscribeBySSE(since any) *Stream {
	c.t.Helper()
	ctx, stream := c.newStream()
	events := c.OpenEvents(ctx, deltaSubscription, V{"since": since})
	go func() {
		defer close(stream.payloads)
		for lines := bufio.NewScanner(events); lines.Scan(); {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				stream.payloads <- gjson.Parse(data)
			}
		}
	}()
	return stream
}

func (s *Stream) receive() (payload gjson.Result, open bool) {
	s.client.t.Helper()
	defer ReportWait(s.client.t, "a message arrives on the stream")()
	select {
	case payload, open = <-s.payloads:
	case <-time.After(s.client.app.patience()):
		require.FailNow(s.client.t, "nothing arrived on the stream")
	}
	return payload, open
}

// Reply waits for the next message, which may be an error.
func (s *Stream) Reply() Reply {
	s.client.t.Helper()
	payload, open := s.receive()
	require.True(s.client.t, open, "the stream ended")
	return Reply{Result: payload}
}

// Next waits for the next delta.
func (s *Stream) Next() gjson.Result {
	s.client.t.Helper()
	reply := s.Reply()
	require.Empty(s.client.t, reply.Code(), reply.Raw)
	return reply.Get("data.*")
}

// AwaitEnd waits for the server to hang up, and returns a socket's close code.
func (s *Stream) AwaitEnd() int {
	s.client.t.Helper()
	for {
		if _, open := s.receive(); !open {
			return int(s.Ending.Code)
		}
	}
}
