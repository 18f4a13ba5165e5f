package auth

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/loop"
)

const (
	// clockSkew is how far a provider's clock may be from ours.
	clockSkew = 30 * time.Second
	// betweenFetches keeps tokens with made-up key ids from flooding the provider.
	betweenFetches = time.Second
	// keyWait is how long a token waits for its key. The fetch continues after that.
	keyWait = 1500 * time.Millisecond
)

var errUnknownKey = fault.Unauthenticated("the token's key is not one of the provider's")

// ProviderConfig names an OpenID provider.
type ProviderConfig struct {
	Issuer string
	// Audiences are the provider's names for this service. A token must hold one of them.
	Audiences []string
	// ScopeClaims are the only claims that grant scopes. There is no default, since some providers put into scope whatever a client asks for.
	ScopeClaims []string
	// ScopePrefix comes before each of our scopes in those claims.
	ScopePrefix string
	// KeysURL is discovered from the issuer if it is empty.
	KeysURL string
	// Refresh is how long a withdrawn key may go unnoticed.
	Refresh time.Duration
}

// provider keeps a provider's keys. The keyfunc library does that too, but it reports
// a provider that is down as an unknown key, on which clients sign their users out.
type provider struct {
	ProviderConfig
	known  atomic.Pointer[keyring]
	wanted chan struct{}
}

// keyring is what is known after one fetch. A failed one keeps the keys that were known before.
type keyring struct {
	keys     []jose.JSONWebKey
	askedAt  time.Time
	failure  error
	replaced chan struct{}
}

func newProvider(config ProviderConfig) *provider {
	p := &provider{ProviderConfig: config, wanted: make(chan struct{}, 1)}
	p.known.Store(&keyring{replaced: make(chan struct{})})
	return p
}

// follow fetches the keys periodically, and whenever a token names an unknown one, until ctx ends.
func (p *provider) follow(ctx context.Context) {
	source := newKeySource(p.Issuer, p.KeysURL)
	defer source.client.CloseIdleConnections()
	for ctx.Err() == nil {
		last, next := p.known.Load(), &keyring{askedAt: time.Now(), replaced: make(chan struct{})}
		if next.keys, next.failure = source.fetch(ctx); next.failure != nil {
			next.keys = last.keys
			if ctx.Err() == nil {
				slog.WarnContext(ctx, "the token provider's keys could not be fetched", "error", next.failure)
			}
		}
		p.known.Store(next)
		close(last.replaced)

		due := time.After(p.Refresh)
		loop.Pause(ctx, betweenFetches)
		select {
		case <-p.wanted:
		case <-due:
		case <-ctx.Done():
		}
	}
}

// keysWithID returns all keys if the id is empty. Only a fetch that began
// after the token came can show that its key does not exist: it may be brand new.
func (p *provider) keysWithID(ctx context.Context, id string) ([]jose.JSONWebKey, error) {
	for came := time.Now(); ; {
		ring := p.known.Load()
		keys := lo.Filter(ring.keys, func(key jose.JSONWebKey, _ int) bool { return id == "" || key.KeyID == id })
		switch fresh := ring.askedAt.After(came); {
		case len(keys) > 0:
			return keys, nil
		case fresh && ring.failure == nil:
			return nil, errUnknownKey
		case fresh:
			return nil, unavailable(ring.failure)
		}
		select {
		case p.wanted <- struct{}{}:
		default:
		}
		select {
		case <-ring.replaced:
		case <-time.After(keyWait - time.Since(came)):
			return nil, unavailable(errors.New("its keys did not come in time"))
		case <-ctx.Done():
			return nil, unavailable(ctx.Err())
		}
	}
}

func unavailable(cause error) error { return fault.Unavailable("the token provider", cause) }
