package e2e

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func TestAProvidersTokens(t *testing.T) {
	app, ana := startWithAna(t)
	app.StopWorkers()
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	ecKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	_, edKey, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	first, second, third := signingKey{"1", jose.RS256, rsaKey}, signingKey{"2", jose.ES256, ecKey}, signingKey{"3", jose.EdDSA, edKey}
	forEncryption := second.Public()
	forEncryption.KeyID, forEncryption.Use = "enc", "enc"

	idp, server := newProvider(t), ""
	holding := func(token string) *apptest.Client {
		client := app.Anonymous()
		client.URL, client.Token = server, token
		return client
	}
	// answer is the caller's handle, or else the status, the code and the message.
	answer := func(token string) string {
		reply := holding(token).Try(`{ me { handle } }`)
		if reply.Code() == "" {
			return reply.Get("data.me.handle").Str
		}
		assert.Equal(t, reply.Status == http.StatusServiceUnavailable, reply.Get("errors.0.extensions.retryable").Bool())
		return fmt.Sprint(reply.Status, " ", reply.Code(), " ", reply.Get("errors.0.message").Str)
	}
	const (
		unavailable = "503 UNAVAILABLE the token provider is unavailable"
		unknownKey  = "401 UNAUTHENTICATED the token's key is not one of the provider's"
	)
	from := func(offset time.Duration) int64 { return time.Now().Add(offset).Unix() }

	// A server with no shared secret starts while the provider is down, and later finds the keys from the issuer.
	idp.FailWith(hangsUp)
	idp.Publish(V{"kty": "FUTURE", "kid": "0"}, forEncryption, first.Public())
	secret := app.Settings.TokenSecret
	app.Settings.TokenSecret, app.Settings.TokenIssuer, app.Settings.TokenAudience, app.Settings.JWKSRefresh = "", idp.Issuer, "mobile, refract", time.Hour
	app.Settings.TokenScopeClaims = "scope,scp"
	server, stop := app.ServeUntil()
	require.Equal(t, unavailable, answer(idp.Sign(first)))
	idp.FailWith(nil)
	app.Eventually("the keys are known", func() bool { return answer(idp.Sign(first)) == "ana" })

	der, err := x509.MarshalPKIXPublicKey(rsaKey.Public())
	require.NoError(t, err)
	publicPEM := pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
	for name, c := range map[string]struct{ token, refusal string }{
		"unsigned":             {idp.Sign(signingKey{"1", "none", []byte{}}), "algorithm is not accepted"},
		"public key as secret": {idp.Sign(signingKey{"1", jose.HS256, publicPEM}), "algorithm is not accepted"},
		"empty secret":         {idp.Sign(signingKey{"", jose.HS256, []byte{}}), "algorithm is not accepted"},
		"not the key's method": {idp.Sign(signingKey{"1", jose.PS256, rsaKey}), "is not valid"},
		"another's key":        {idp.Sign(signingKey{"", jose.EdDSA, edKey}), "is not valid"},
		"key for encryption":   {idp.Sign(signingKey{"", jose.ES256, ecKey}), "is not valid"},
		"another issuer":       {idp.Sign(first, V{"iss": idp.Issuer + "other"}), "another issuer"},
		"another audience":     {idp.Sign(first, V{"aud": "account"}), "another audience"},
		"no audience":          {idp.Sign(first, V{"aud": nil}), "iss and aud"},
		"immortal":             {idp.Sign(first, V{"exp": nil}), "needs exp"},
		"early":                {idp.Sign(first, V{"nbf": from(10 * time.Minute)}), "not valid yet"},
		"outlived its key":     {idp.Sign(third, V{"exp": from(-time.Minute)}), "has expired"},
	} {
		assert.Regexp(t, "^401 UNAUTHENTICATED .*"+c.refusal, answer(c.token), name)
	}
	require.Equal(t, "ana", answer(idp.Sign(first, V{"nbf": from(20 * time.Second), "iat": from(time.Hour), "aud": "mobile"})), "the provider's clock is ahead")
	holding(idp.Sign(first, V{"exp": from(-time.Second)})).Subscribe(nil).Next()
	for _, scopes := range []V{{"scope": "openid diagnostics"}, {"scope": []string{"openid", "diagnostics"}}, {"scp": "openid diagnostics"}, {"scp": []string{"diagnostics"}}, {}} {
		reply := holding(idp.Sign(first, scopes)).Try(`{ me { handle } }`)
		require.Equal(t, len(scopes) > 0, reply.Get("extensions.roundTrips").Exists(), scopes)
	}

	// A new key is never refused, however recent the last fetch. On a busy machine it may take a retry.
	settled := func(token string) (got string) {
		app.Eventually("the provider has answered", func() bool { got = answer(token); return got != unavailable })
		return got
	}
	idp.Publish(first.Public(), second.Public())
	require.Equal(t, "ana", settled(idp.Sign(second)))

	began, before := time.Now(), idp.Asked()
	var strangers sync.WaitGroup
	for range 4 {
		strangers.Go(func() {
			for range 2 {
				assert.Contains(t, []string{unknownKey, unavailable}, answer(idp.Sign(signingKey{rand.Text(), third.method, edKey})))
			}
		})
	}
	strangers.Wait()
	require.LessOrEqual(t, idp.Asked()-before, 1+int(time.Since(began).Seconds()), "made-up keys cost one fetch a second")

	for _, trouble := range []http.HandlerFunc{sendsNoSet, hangsUp, isFrozen} {
		idp.FailWith(trouble)
		require.Equal(t, unavailable, answer(idp.Sign(third)))
		require.Equal(t, []string{"ana", "ana"}, []string{answer(idp.Sign(first)), answer(idp.Sign(second))})
	}
	require.Equal(t, 1013, holding(idp.Sign(third)).Subscribe(nil).AwaitEnd())
	stop()

	// This server has the keys' address and the shared secret, and notices a withdrawal by itself.
	idp.FailWith(nil)
	idp.Publish(first.Public(), third.Public())
	app.Settings.TokenSecret, app.Settings.TokenIssuer, app.Settings.JWKSURL, app.Settings.JWKSRefresh = secret, "urn:idp", idp.Issuer+"keys", time.Second
	server, idp.Issuer = app.Serve(), "urn:idp"
	require.Equal(t, []string{"ana", "ana"}, []string{settled(idp.Sign(first)), answer(ana.Token)})
	require.Contains(t, answer(idp.Sign(signingKey{"1", jose.HS256, publicPEM})), "401")
	before = idp.Asked()
	app.Eventually("the server fetches unasked", func() bool { return idp.Asked() >= before+2 })
	idp.Publish(third.Public())
	app.Eventually("the withdrawn key is refused", func() bool { return answer(idp.Sign(first)) == unknownKey })
	require.Equal(t, "ana", answer(idp.Sign(third)))
}

func TestTheSealSecretChangesOneServerAtATime(t *testing.T) {
	app := apptest.Start(t)
	mei := app.SignUp("mei")
	shop := mei.OpenShop("UTC")
	mei.PostMany(2, "hello")
	old, next := app.Settings.SealSecret, "the next secret, which has a comma"
	servers := []string{app.URL}
	for _, step := range [][2]string{{old, next}, {next, strings.Repeat("x", 32) + "\n" + old}, {next, ""}} {
		app.Settings.SealSecret, app.Settings.OtherSealSecrets = step[0], step[1]
		servers = append(servers, app.Serve())
	}
	opens := func(from, at string) string {
		cursor := mei.At(from).Do(apptest.FeedQuery, V{"first": 1}).Get("pageInfo.endCursor").Str
		link := mei.At(from).Do(apptest.CreateExport, V{"id": shop.ID}).Get("url").Str
		status := app.Status(at + strings.TrimPrefix(link, from))
		reply := mei.At(at).Try(apptest.FeedQuery, V{"after": cursor})
		return fmt.Sprint(status, " ", reply.Code(), len(apptest.IDs(reply.Get("data.feed"))))
	}
	for i, later := range servers[1:] {
		require.Equal(t, []string{"200 1", "200 1"}, []string{opens(servers[i], later), opens(later, servers[i])}, "step %d", i+1)
	}
	require.Equal(t, "404 BAD_CURSOR0", opens(servers[0], servers[3]))
}
