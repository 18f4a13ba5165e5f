package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
)

// lean is a client of one server, without net/http's parsing and its two goroutines for each connection.
// A flood's clients share the cores with the server, and would otherwise take most of them.
type lean struct {
	mu   sync.Mutex
	idle []*bufio.ReadWriter
	all  []net.Conn
}

func (l *lean) post(host, token string, body []byte) (reply []byte, err error) {
	conn, err := l.connection(host)
	if err != nil {
		return nil, err
	}
	_, _ = fmt.Fprintf(conn, "POST /graphql HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
		host, token, len(body), body) // Flush reports any failure
	length, err := 0, conn.Flush()
	for line := []byte(nil); err == nil && string(line) != "\r\n"; {
		line, err = conn.ReadSlice('\n')
		if number, isLength := bytes.CutPrefix(line, []byte("Content-Length: ")); isLength && err == nil {
			length, err = strconv.Atoi(string(bytes.TrimSpace(number)))
		}
	}
	if err != nil {
		return nil, err
	}
	reply = make([]byte, length)
	_, err = io.ReadFull(conn, reply)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, conn)
	return reply, err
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
