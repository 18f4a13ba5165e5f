package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"net"
	"net/http"
	"sync"
)

// lean is a transport to one server without the two goroutines that net/http's has for each connection.
// A flood's clients share the cores with the server, and would otherwise take most of them.
type lean struct {
	mu   sync.Mutex
	idle []*bufio.ReadWriter
	all  []net.Conn
}

func (l *lean) RoundTrip(request *http.Request) (*http.Response, error) {
	conn, err := l.connection(request.URL.Host)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(request.Write(conn), conn.Flush()); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(conn.Reader, request)
	if err != nil {
		return nil, err
	}
	body := make([]byte, response.ContentLength)
	_, err = io.ReadFull(response.Body, body)
	response.Body = io.NopCloser(bytes.NewReader(body))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, conn)
	return response, err
}

func (l *lean) connection(host string) (*bufio.ReadWriter, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := len(l.idle) - 1; last >= 0 {
		conn := l.idle[last]
		l.idle = l.idle[:last]
		return conn, nil
	}
	conn, err := net.Dial("tcp", host)
	if err != nil {
		return nil, err
	}
	l.all = append(l.all, conn)
	return bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn)), nil
}

// hangUp is for a moment when no request is open.
func (l *lean) hangUp() {
	for _, conn := range l.all {
		_ = conn.Close()
	}
	l.idle, l.all = nil, nil
}
