package docstore

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
)

// nodes sends every request to one of the engine's hosts, and moves on to the next when that one fails. The
// transport's own pool takes a caller's hang-up for a dead node, and then shuns it for up to half an hour.
type nodes struct {
	http.RoundTripper
	hosts   []string
	current atomic.Uint64
}

func (n *nodes) RoundTrip(request *http.Request) (response *http.Response, err error) {
	for tries := 1; ; tries++ {
		turn := n.current.Load()
		aimed := request.Clone(request.Context())
		aimed.URL.Host, aimed.Host = n.hosts[turn%uint64(len(n.hosts))], ""
		if tries > 1 && request.Body != nil {
			if aimed.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
		if response, err = n.RoundTripper.RoundTrip(aimed); err == nil || errors.Is(request.Context().Err(), context.Canceled) {
			return response, err
		}
		n.current.CompareAndSwap(turn, turn+1)
		// Only a request that never left is sent again.
		failure, _ := errors.AsType[*net.OpError](err)
		if failure == nil || failure.Op != "dial" || tries == len(n.hosts) || request.Body != nil && request.GetBody == nil {
			return nil, err
		}
	}
}
