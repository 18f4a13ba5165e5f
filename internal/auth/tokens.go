package auth

import (
	"errors"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/fault"
)

// maxSubject is OpenID Connect's limit, in bytes.
const maxSubject = 255

// Tokens signs and checks JWTs with a shared secret.
type Tokens struct {
	secret []byte
	parser *jwt.Parser
}

func NewTokens(secret string) *Tokens {
	return &Tokens{
		secret: []byte(secret),
		parser: jwt.NewParser(jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithExpirationRequired()),
	}
}

type claims struct {
	jwt.RegisteredClaims
	// OAuth separates scopes by spaces in one string; some providers send a list.
	Scope jwt.ClaimStrings `json:"scope,omitempty"`
}

// Sign makes a token for the caller.
func (t *Tokens) Sign(caller Caller) (string, error) {
	content := jwt.MapClaims{"sub": caller.Subject, "iat": time.Now().Unix(), "exp": caller.ExpiresAt.Unix()}
	if len(caller.Scopes) > 0 {
		content["scope"] = strings.Join(each.To(caller.Scopes, func(scope Scope) string { return string(scope) }), " ")
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, content).SignedString(t.secret)
}

// Check reads an Authorization value. An empty one is anonymous; a bad one is
// refused, so that a client learns of it instead of being shown less.
func (t *Tokens) Check(authorization string) (Caller, error) {
	if authorization == "" {
		return Caller{}, nil
	}
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return Caller{}, fault.Unauthenticated(`Authorization must be "Bearer" and a token`)
	}
	var content claims
	_, err := t.parser.ParseWithClaims(strings.TrimSpace(token), &content, func(*jwt.Token) (any, error) { return t.secret, nil })
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return Caller{}, ErrExpired
	case err != nil:
		return Caller{}, fault.Unauthenticated("the token is not valid")
	case content.Subject == "" || len(content.Subject) > maxSubject || strings.ContainsRune(content.Subject, 0):
		return Caller{}, fault.Unauthenticated("the token has no usable subject")
	}
	caller := Caller{Subject: content.Subject, ExpiresAt: content.ExpiresAt.Time}
	for scope := range strings.FieldsSeq(strings.Join(content.Scope, " ")) {
		caller.Scopes = append(caller.Scopes, Scope(scope))
	}
	return caller, nil
}

// ErrExpired tells a client to get a new token.
var ErrExpired = fault.Unauthenticated("the token has expired")
