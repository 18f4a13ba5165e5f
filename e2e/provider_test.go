package e2e

import (
	"crypto"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
)

// provider is an OpenID provider's key server.
type provider struct {
	t *testing.T
	// Issuer ends in a slash, as Auth0's do.
	Issuer string

	keys    atomic.Pointer[[]any]
	trouble atomic.Pointer[http.HandlerFunc]
	asked   atomic.Int64
}

// The ways in which a provider can fail.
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
	p.asked.Add(1)
	keys, trouble := lo.FromPtr(p.keys.Load()), lo.FromPtr(p.trouble.Load())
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

func (p *provider) Publish(keys ...any) { p.keys.Store(&keys) }

// FailWith takes nil to end the failure.
func (p *provider) FailWith(trouble http.HandlerFunc) { p.trouble.Store(&trouble) }

func (p *provider) Asked() int { return int(p.asked.Load()) }

type signingKey struct {
	id      string
	method  jose.SignatureAlgorithm
	private any
}

func (k signingKey) Public() jose.JSONWebKey {
	return jose.JSONWebKey{KeyID: k.id, Algorithm: string(k.method), Use: "sig", Key: k.private.(crypto.Signer).Public()}
}

// Sign makes a valid token for ana, and applies the changes to its claims.
func (p *provider) Sign(key signingKey, changes ...V) string {
	claims := V{"sub": "ana", "iss": p.Issuer, "aud": []string{"account", "refract"}, "exp": time.Now().Add(time.Hour).Unix()}
	return key.sign(p.t, lo.Assign(claims, lo.Assign(changes...)))
}

func (k signingKey) sign(t *testing.T, claims V) string {
	// The library refuses to make an unsigned token, or to use a short secret.
	if secret, ok := k.private.([]byte); ok {
		encode := base64.RawURLEncoding.EncodeToString
		content := encode(lo.Must(json.Marshal(V{"alg": k.method, "kid": k.id}))) + "." + encode(lo.Must(json.Marshal(claims)))
		mac := hmac.New(sha256.New, secret)
		mac.Write([]byte(content))
		return content + "." + lo.Ternary(k.method == "none", "", encode(mac.Sum(nil)))
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: k.method, Key: jose.JSONWebKey{KeyID: k.id, Key: k.private}}, nil)
	require.NoError(t, err)
	return lo.Must(jwt.Signed(signer).Claims(claims).Serialize())
}
