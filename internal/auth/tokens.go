package auth

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/refract/refract/internal/fault"
)

// MaxSubject is OpenID Connect's limit, in bytes.
const MaxSubject = 255

// Tokens signs JWTs with a shared secret, and checks them by that or by a provider's keys.
type Tokens struct {
	secret   []byte
	provider *provider
}

// NewTokens accepts the tokens of a shared secret, unless that is empty.
func NewTokens(secret string) *Tokens { return &Tokens{secret: []byte(secret)} }

// Trusting also accepts a provider's tokens, as long as FollowKeys runs.
func (t *Tokens) Trusting(config ProviderConfig) *Tokens {
	return &Tokens{secret: t.secret, provider: newProvider(config)}
}

// FollowKeys keeps the provider's keys current, if there is one, until ctx ends.
func (t *Tokens) FollowKeys(ctx context.Context) {
	if t.provider != nil {
		t.provider.follow(ctx)
	}
}

// Sign makes a token for the caller.
func (t *Tokens) Sign(caller Caller) (string, error) {
	content := map[string]any{"sub": caller.Subject, "iat": time.Now().Unix(), "exp": caller.ExpiresAt.Unix()}
	if len(caller.Scopes) > 0 {
		content["scope"] = strings.Join(xslices.Map(caller.Scopes, func(scope Scope) string { return string(scope) }), " ")
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: t.secret}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	return jwt.Signed(signer).Claims(content).Serialize()
}

// Check reads an Authorization value. An empty one is anonymous; a bad one is
// refused, so that a client learns of it instead of being shown less. The error
// is UNAUTHENTICATED, or UNAVAILABLE if the token's key could not be fetched.
func (t *Tokens) Check(ctx context.Context, authorization string) (Caller, error) {
	if authorization == "" {
		return Caller{}, nil
	}
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return Caller{}, fault.Unauthenticated(`Authorization must be "Bearer" and a token`)
	}
	content, byProvider, err := t.verify(ctx, strings.TrimSpace(token))
	switch {
	case err != nil:
		return Caller{}, err
	case content.Subject == "" || len(content.Subject) > MaxSubject || strings.ContainsRune(content.Subject, 0):
		return Caller{}, fault.Unauthenticated("the token has no usable subject")
	case content.isForAnotherUse():
		return Caller{}, fault.Unauthenticated("the token is not an access token")
	}
	if byProvider {
		// Without the skew, a socket would close on a token that is still accepted.
		scopes := content.scopes(t.provider.ScopeClaims, t.provider.ScopePrefix)
		return Caller{Subject: content.Subject, Scopes: scopes, ExpiresAt: content.Expiry.Time().Add(clockSkew)}, nil
	}
	return Caller{Subject: content.Subject, Scopes: content.scopes(oauthScopeClaims, ""), ExpiresAt: content.Expiry.Time()}, nil
}

var algorithms = []jose.SignatureAlgorithm{
	jose.HS256, jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// verify checks HS256 only with the secret, and other algorithms only with the provider's keys, so a public key never serves as a secret.
// It checks the claims first, so a token that has outlived its key is reported as expired, and costs no fetch.
func (t *Tokens) verify(ctx context.Context, token string) (content claims, byProvider bool, err error) {
	signed, err := jose.ParseSignedCompact(token, algorithms)
	if errors.As(err, new(*jose.ErrUnexpectedSignatureAlgorithm)) {
		return content, false, errAlgorithm
	}
	if err != nil || content.parse(signed.UnsafePayloadWithoutVerification()) != nil {
		return content, false, errInvalid
	}
	header, keys := signed.Signatures[0].Header, []jose.JSONWebKey{{Key: t.secret}}
	switch byProvider = header.Algorithm != string(jose.HS256); {
	case !byProvider && len(t.secret) > 0:
		err = content.validate(jwt.Expected{}, 0)
	case byProvider && t.provider != nil:
		if err = content.validate(jwt.Expected{Issuer: t.provider.Issuer, AnyAudience: t.provider.Audiences}, clockSkew); err == nil {
			keys, err = t.provider.keysWithID(ctx, header.KeyID)
		}
	default:
		err = errAlgorithm
	}
	if err != nil {
		return content, false, err
	}
	for _, key := range keys {
		if key.Algorithm == "" || key.Algorithm == header.Algorithm {
			if _, err := signed.Verify(key.Key); err == nil {
				return content, byProvider, nil
			}
		}
	}
	return content, false, errInvalid
}

var (
	errInvalid   = fault.Unauthenticated("the token is not valid")
	errAlgorithm = fault.Unauthenticated("the token's algorithm is not accepted")
)

// ErrExpired tells a client to get a new token.
var ErrExpired = fault.Unauthenticated("the token has expired")
