package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/refract/refract/internal/store/storeurl"
)

// Brokers is where a cluster is, and how to sign in to it. The zero value is no cluster.
type Brokers struct {
	hosts   []string
	options []kgo.Opt
}

// ParseBrokers takes host:port pairs, bare or as the hosts of a kafka:// or kafka+ssl:// URL.
func ParseBrokers(address string) (Brokers, error) {
	if address == "" {
		return Brokers{}, nil
	}
	if !strings.Contains(address, "://") {
		address = "kafka://" + address
	}
	u, err := storeurl.Parse(address)
	if err != nil {
		return Brokers{}, err
	}
	secure, err := u.TakeTLS("kafka+ssl")
	if err != nil {
		return Brokers{}, err
	}
	mechanisms, err := takeSASL(u)
	switch {
	case err != nil:
		return Brokers{}, err
	case u.Scheme != "kafka" && u.Scheme != "kafka+ssl":
		return Brokers{}, errors.New("the scheme must be kafka:// or kafka+ssl://")
	case slices.Contains(u.Hosts, ""):
		return Brokers{}, errors.New("a broker's host is missing")
	case len(u.Options) > 0:
		return Brokers{}, errors.New("the only options are sasl_mechanism, " + storeurl.TLSOptions)
	}
	options := []kgo.Opt{kgo.SeedBrokers(u.Hosts...), kgo.DialTLSConfig(secure), kgo.SASL(mechanisms...)}
	return Brokers{u.Hosts, options}, kgo.ValidateOpts(options...)
}

// takeSASL has no default mechanism: the usual one, PLAIN, hands over the password itself.
func takeSASL(u storeurl.URL) ([]sasl.Mechanism, error) {
	user := u.User.Username()
	password, hasPassword := u.User.Password()
	switch name := strings.ToUpper(u.Take("sasl_mechanism")); {
	case name == "" && u.User == nil:
		return nil, nil
	case user == "" || !hasPassword:
		return nil, errors.New("SASL needs a user and a password")
	case name == "PLAIN":
		return []sasl.Mechanism{plain.Auth{User: user, Pass: password}.AsMechanism()}, nil
	case name == "SCRAM-SHA-256":
		return []sasl.Mechanism{scram.Auth{User: user, Pass: password}.AsSha256Mechanism()}, nil
	case name == "SCRAM-SHA-512":
		return []sasl.Mechanism{scram.Auth{User: user, Pass: password}.AsSha512Mechanism()}, nil
	}
	return nil, errors.New("sasl_mechanism must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
}

func (b Brokers) client(ctx context.Context, options ...kgo.Opt) (*kgo.Client, error) {
	if b.options == nil {
		return nil, errors.New("REFRACT_KAFKA_BROKERS is not set") // or the client would try a default address
	}
	return kgo.NewClient(slices.Concat(b.options, options, []kgo.Opt{kgo.SeedBrokers(b.seeds(ctx)...)})...)
}

// seeds returns the first host to answer, or all if none does. The client might otherwise wait for a silent host past its caller's deadline.
func (b Brokers) seeds(ctx context.Context) []string {
	if len(b.hosts) == 1 {
		return b.hosts
	}
	ctx, cancel := context.WithTimeout(ctx, kafkaGuard.Timeout)
	defer cancel()
	answers := make(chan string, len(b.hosts))
	for _, host := range b.hosts {
		go func() {
			probe, err := kgo.NewClient(append(slices.Clone(b.options), kgo.WithContext(ctx), kgo.SeedBrokers(host))...)
			if err == nil {
				defer probe.Close()
				err = probe.Ping(ctx)
			}
			if err != nil {
				host = ""
			}
			answers <- host
		}()
	}
	for range b.hosts {
		if host := <-answers; host != "" {
			return []string{host}
		}
	}
	return b.hosts
}

// handshake detects a broker that closes a new connection, which is how some refuse a password.
// The client would retry, and report only a time-out.
type handshake struct{ refused atomic.Bool }

func (g *handshake) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if errors.Is(err, io.EOF) {
		g.refused.Store(true)
	}
}

func (g *handshake) explain(err error) error {
	if err != nil && g.refused.Load() {
		return fmt.Errorf("%w; a broker hung up on a new connection, as it may when TLS or the SASL user, password or mechanism is wrong", err)
	}
	return err
}
