package server

import (
	"context"
	"net/netip"
	"sync"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/loop"
)

// bytesPerPoint prices the decoding of a body or a message that is longer than freeBytes.
const bytesPerPoint, freeBytes = 100, 16 << 10

type addressKey struct{}

// client identifies the caller for limits: by the token's subject, or else by address.
func client(ctx context.Context) string {
	if caller := auth.From(ctx); caller.SignedIn() {
		return "subject:" + caller.Subject
	}
	address, _ := ctx.Value(addressKey{}).(netip.Prefix)
	return "address:" + address.String()
}

// charge takes points from the client's allowance.
func (s *server) charge(ctx context.Context, points int) error {
	if s.RateLimit == 0 || points == 0 {
		return nil
	}
	if wait := s.allowances.Take(ctx, client(ctx), points); wait > 0 {
		return fault.RateLimited(wait, "this client is past the rate limit of %d points a minute", s.RateLimit)
	}
	return nil
}

// paceEvents charges for each event of a subscription in advance, and waits at the limit rather than drop one.
// Other people cause the events, so they have a separate allowance from the client's requests.
func (s *server) paceEvents(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	if s.RateLimit > 0 && is(ctx, ast.Subscription) {
		for cost := admittedCost(ctx); cost > 0; {
			if wait := s.allowances.Take(ctx, "events:"+client(ctx), cost); wait == 0 || !loop.Pause(ctx, wait) {
				break
			}
		}
	}
	return next(ctx)
}

func (s *server) chargeBytes(ctx context.Context, length int) error {
	if length <= freeBytes {
		return nil
	}
	return s.charge(ctx, length/bytesPerPoint)
}

// connections counts each client's sockets and event streams on this server.
type connections struct {
	most  int
	mu    sync.Mutex
	taken map[string]int
}

// take counts one connection until ctx ends.
func (s *connections) take(ctx context.Context) error {
	holder := client(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken[holder] >= s.most {
		return fault.LimitExceeded("this client is at the limit of %d sockets", s.most)
	}
	s.taken[holder]++
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.taken[holder]--; s.taken[holder] == 0 {
			delete(s.taken, holder)
		}
	})
	return nil
}
