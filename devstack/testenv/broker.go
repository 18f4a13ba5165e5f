package testenv

import (
	"net"
	"sync"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/refract/refract/devstack"
)

// A broker is one test's Kafka, in memory.
type broker struct {
	port *devstack.Port

	mu      sync.Mutex
	cluster *kfake.Cluster
}

// start replaces the broker with an empty one that tells its clients to come to the given port.
func (b *broker) start(advertised int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cluster != nil {
		b.cluster.Close()
	}
	listen := func(network, _ string) (net.Listener, error) {
		listener, err := net.Listen(network, b.port.Addr())
		return disguised{devstack.AnswerBeforeHangUps(listener), &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: advertised}}, err
	}
	return retryBind(func() (err error) {
		b.cluster, err = kfake.NewCluster(kfake.NumBrokers(1), kfake.ListenFn(listen), kfake.AllowAutoTopicCreation(), devstack.TopicsByName())
		return err
	})
}

// Broker is the test's own Kafka, whose replies the test can override. With clustered stores there is none.
func (e *Env) Broker() *kfake.Cluster {
	e.broker.mu.Lock()
	defer e.broker.mu.Unlock()
	return e.broker.cluster
}

func (b *broker) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cluster != nil {
		b.cluster.Close()
	}
}

// disguised reports another address than its own, because kfake advertises what its listener reports.
type disguised struct {
	net.Listener
	addr net.Addr
}

func (d disguised) Addr() net.Addr { return d.addr }
