package guard

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"

	"github.com/refract/refract/internal/fault"
)

// diagnose names an outage by the store's own reply, or else by what happened on the network.
func (g *Guard) diagnose(err error, late bool) fault.Outage {
	if g.Diagnose != nil {
		if outage := g.Diagnose(err); outage != "" {
			return outage
		}
	}
	network, onNetwork := errors.AsType[*net.OpError](err)
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fault.Denied
	case onNetwork && network.Op == "dial":
		return fault.Unreachable
	case late:
		return fault.TimedOut
	case onNetwork || errors.As(err, new(*net.DNSError)) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return fault.Unreachable
	}
	return fault.Failing
}

// Check is Do for a ping. A ping costs the store nothing, so a time-out means that it is unreachable.
func (g *Guard) Check(ctx context.Context, ping func(context.Context) error) error {
	err := g.Do(ctx, ping)
	if fault.OutageIn(err) == fault.TimedOut {
		return fault.Unreachable.Of(g.Store, errors.Unwrap(err))
	}
	return err
}
