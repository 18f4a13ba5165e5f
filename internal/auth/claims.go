package auth

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
)

// oauthScopeClaims hold scopes separated by spaces. In any other claim a space is part of a name, as in the group "not admin".
var oauthScopeClaims = []string{"scope", "scp"}

type claims struct {
	jwt.Claims
	// NullableAudience hides the library's field, which refuses null.
	NullableAudience *jwt.Audience `json:"aud"`
	all              map[string]any
}

func (c *claims) parse(payload []byte) error {
	err := cmp.Or(json.Unmarshal(payload, c), json.Unmarshal(payload, &c.all))
	c.Audience = lo.FromPtr(c.NullableAudience)
	// Cognito's access tokens have no aud, and name the client instead. In other providers' tokens, client_id is not the audience.
	if client, ok := c.all["client_id"].(string); ok && len(c.Audience) == 0 && c.all["token_use"] == "access" {
		c.Audience = jwt.Audience{client}
	}
	c.IssuedAt = nil // or the library would refuse the tokens of a signer whose clock is ahead
	return err
}

func (c *claims) validate(expected jwt.Expected, leeway time.Duration) error {
	switch err := c.ValidateWithLeeway(expected, leeway); {
	case c.Expiry == nil || expected.Issuer != "" && (c.Issuer == "" || len(c.Audience) == 0):
		return fault.Unauthenticated("the token needs exp, and from a provider also iss and aud")
	case errors.Is(err, jwt.ErrInvalidIssuer):
		return fault.Unauthenticated("the token is from another issuer")
	case errors.Is(err, jwt.ErrInvalidAudience):
		return fault.Unauthenticated("the token is for another audience")
	case errors.Is(err, jwt.ErrExpired):
		return ErrExpired
	case err != nil:
		return fault.Unauthenticated("the token is not valid yet")
	}
	return nil
}

// isForAnotherUse recognises the ID and logout tokens of Cognito and Keycloak, which can have the same key and audience as an access token.
func (c *claims) isForAnotherUse() bool {
	return c.all["token_use"] == "id" || c.all["typ"] == "ID" || c.all["typ"] == "Logout"
}

// scopes returns the values of the named claims that have the prefix, without it.
func (c *claims) scopes(names []string, prefix string) (scopes []Scope) {
	for _, name := range names {
		for _, value := range c.texts(name) {
			if scope, ok := strings.CutPrefix(value, prefix); ok {
				scopes = append(scopes, Scope(scope))
			}
		}
	}
	return scopes
}

// texts reads a claim that is a string or a list of them.
func (c *claims) texts(name string) (texts []string) {
	value := find(c.all, name)
	values, isList := value.([]any)
	if !isList {
		values = []any{value}
	}
	for _, value := range values {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	if slices.Contains(oauthScopeClaims, name) {
		return strings.Fields(strings.Join(texts, " "))
	}
	return texts
}

// find follows a path in which a dot either separates nested objects or is part of a name, such as a URL. The longest name wins.
func find(object map[string]any, path string) any {
	if value, ok := object[path]; ok {
		return value
	}
	for dot := strings.LastIndex(path, "."); dot >= 0; dot = strings.LastIndex(path[:dot], ".") {
		if inner, ok := object[path[:dot]].(map[string]any); ok {
			return find(inner, path[dot+1:])
		}
	}
	return nil
}
