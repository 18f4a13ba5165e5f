package devstack

import (
	"net"
	"sync/atomic"
	"time"
)

// AnswerBeforeHangUps keeps the embedded broker from noticing that a client has gone until it has answered that client's request, as Kafka does.
// The broker starts a member's session only when it answers the join. A worker that died while it waited would otherwise keep its partitions for ever.
func AnswerBeforeHangUps(listener net.Listener) net.Listener { return answeringListener{listener} }

type answeringListener struct{ net.Listener }

func (l answeringListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &answeringConn{Conn: conn}, nil
}

// longestAnswer is past a client's usual rebalance time-out. A produce without acknowledgements is never answered.
const longestAnswer = 2 * time.Minute

type answeringConn struct {
	net.Conn
	owesAnswer atomic.Bool
}

func (c *answeringConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err == nil {
		c.owesAnswer.Store(true)
		return n, nil
	}
	for deadline := time.Now().Add(longestAnswer); c.owesAnswer.Load() && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	return n, err
}

func (c *answeringConn) Write(p []byte) (int, error) {
	c.owesAnswer.Store(false)
	return c.Conn.Write(p)
}

func (c *answeringConn) Close() error {
	c.owesAnswer.Store(false)
	return c.Conn.Close()
}
