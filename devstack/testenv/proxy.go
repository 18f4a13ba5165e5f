package testenv

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/cenkalti/backoff/v5"
	"github.com/rs/zerolog"

	"github.com/refract/refract/devstack"
)

// A Proxy is between one store and one test, or one process of the chaos run.
type Proxy struct {
	port   *devstack.Port
	frozen atomic.Bool
	delay  atomic.Int64
	closed chan struct{}
	// isBroker is set before the first connection.
	isBroker bool

	mu    sync.Mutex
	inner *toxiproxy.Proxy
}

func NewProxy(name, upstream string) (*Proxy, error) {
	port, err := devstack.ReservePort()
	if err != nil {
		return nil, err
	}
	owner := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	p := &Proxy{port: port, closed: make(chan struct{}), inner: toxiproxy.NewProxy(owner, name, port.Addr(), upstream)}
	for _, stream := range []string{"upstream", "downstream"} {
		added, err := p.inner.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": "valve", "stream": %q}`, stream)))
		if err != nil {
			p.Close()
			return nil, err
		}
		added.Toxic.(*valve).proxy = p
	}
	if err := p.listen(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Proxy) Addr() string { return p.port.Addr() }

// PoseAsBroker keeps the clients of a lone Kafka broker on the proxy. The broker's replies would lead them to its own address.
func (p *Proxy) PoseAsBroker() { p.isBroker = true }

// brokerAddress is a host and a port as Kafka's protocol sends them.
func brokerAddress(address string) []byte {
	parsed := netip.MustParseAddrPort(address)
	return binary.BigEndian.AppendUint32([]byte(parsed.Addr().String()), uint32(parsed.Port()))
}

// Stop closes the connections, and refuses new ones.
func (p *Proxy) Stop() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inner.Stop()
	return nil
}

// Slow delays what is sent either way.
func (p *Proxy) Slow(delay time.Duration) error {
	p.delay.Store(int64(delay))
	return nil
}

// Freeze swallows what is sent either way.
func (p *Proxy) Freeze() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.frozen.Store(true)
	return p.listen()
}

func (p *Proxy) Restore() error {
	p.delay.Store(0)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.frozen.Load() {
		p.inner.Stop()
		p.frozen.Store(false)
	}
	return p.listen()
}

// cut closes the open connections and changes nothing else.
func (p *Proxy) cut() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.inner.Enabled {
		return nil
	}
	p.inner.Stop()
	return p.listen()
}

func (p *Proxy) Close() {
	_ = p.Stop()
	close(p.closed)
	p.port.Release()
}

func (p *Proxy) listen() error {
	if p.inner.Enabled {
		return nil
	}
	return retryBind(p.inner.Start)
}

// retryBind waits out a port that we have just closed: a child process that another test is
// starting holds a copy of the old listener until its exec.
func retryBind(listen func() error) error {
	_, err := backoff.Retry(context.Background(), func() (struct{}, error) {
		err := listen()
		if err != nil && !errors.Is(err, syscall.EADDRINUSE) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxElapsedTime(5*time.Second))
	return err
}

// A valve is a toxiproxy "toxic" that drops or delays data as its proxy says. It is never removed:
// adding toxiproxy's own timeout toxic blocks on any connection whose reader has stalled or gone.
type valve struct {
	proxy *Proxy
}

func init() { toxics.Register("valve", new(valve)) }

func (v *valve) Pipe(stub *toxics.ToxicStub) {
	defer stub.Close()
	for chunk := range stub.Input {
		if v.proxy.frozen.Load() {
			continue
		}
		if v.proxy.isBroker {
			chunk.Data = bytes.ReplaceAll(chunk.Data, brokerAddress(v.proxy.inner.Upstream), brokerAddress(v.proxy.Addr()))
		}
		time.Sleep(time.Until(chunk.Timestamp.Add(time.Duration(v.proxy.delay.Load()))))
		select {
		case stub.Output <- chunk:
		case <-v.proxy.closed:
		}
	}
}
