package e2e

import (
	"crypto"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"
)

// provider is an OpenID provider's key server.
type provider struct {
	t *testing.T
	// Issuer ends in a slash, as Auth0's do.
	Issuer string

	mu      sync.Mutex
	keys    []any
	trouble http.HandlerFunc
	asked   int
}

// The troubles of a provider.
func hangsUp(http.ResponseWriter, *http.Request)        { panic(http.ErrAbortHandler) }
func isFrozen(_ http.ResponseWriter, r *http.Request)   { <-r.Context().Done() }
func sendsNoSet(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"error": "busy"}`)) }

func newProvider(t *testing.T) *provider {
	p := &provider{t: t}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.Issuer = server.URL + "/"
	return p
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.asked++
	keys, trouble := p.keys, p.trouble
	p.mu.Unlock()
	switch {
	case trouble != nil:
		trouble(w, r)
	case r.URL.Path == "/.well-known/openid-configuration":
		_ = json.NewEncoder(w).Encode(V{"issuer": p.Issuer, "jwks_uri": p.Issuer + "keys"})
	case r.URL.Path == "/keys":
		_ = json.NewEncoder(w).Encode(V{"keys": keys})
	default:
		http.NotFound(w, r)
	}
}

func (p *provider) Publish(keys ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keys = keys
}

// Suffer with nil ends the trouble.
func (p *provider) Suffer(trouble http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trouble = trouble
}

func (p *provider) Asked() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.asked
}

type signingKey struct {
	id      string
	method  jwt.SigningMethod
	private any
}

func (k signingKey) Public() jose.JSONWebKey {
	return jose.JSONWebKey{KeyID: k.id, Algorithm: k.method.Alg(), Use: "sig", Key: k.private.(crypto.Signer).Public()}
}

// Sign makes a good token for ana, but for the changes.
func (p *provider) Sign(key signingKey, changes ...V) string {
	claims := jwt.MapClaims{"sub": "ana", "iss": p.Issuer, "aud": []string{"account", "refract"}, "exp": time.Now().Add(time.Hour).Unix()}
	for _, change := range changes {
		maps.Copy(claims, change)
	}
	token := jwt.NewWithClaims(key.method, claims)
	if key.id != "" {
		token.Header["kid"] = key.id
	}
	signed, err := token.SignedString(key.private)
	require.NoError(p.t, err)
	return signed
}
