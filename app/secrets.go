package app

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/page"
)

const minSecret = 32

func secret(name, value string) error {
	if len(value) < minSecret {
		return fmt.Errorf("%s%s must be set to at least %d characters", Prefix, name, minSecret)
	}
	return nil
}

// Tokens signs and checks tokens with the shared secret.
func (s Settings) Tokens() (*auth.Tokens, error) {
	return auth.NewTokens(s.TokenSecret), secret("TOKEN_SECRET", s.TokenSecret)
}

// acceptedTokens are those of the shared secret, of a provider, or of both.
func (s Settings) acceptedTokens() (*auth.Tokens, error) {
	tokens, err := s.Tokens()
	switch hasProvider := s.JWKSURL != "" || s.TokenIssuer != "" || s.TokenAudience != "" || s.TokenScopeClaims != ""; {
	case err != nil && s.TokenSecret != "":
		return nil, err
	case err != nil && !hasProvider:
		return nil, fmt.Errorf("%w, unless %sTOKEN_ISSUER names a provider", err, Prefix)
	case !hasProvider:
		return tokens, nil
	}
	audiences := commaSeparated(s.TokenAudience)
	if s.TokenIssuer == "" || len(audiences) == 0 {
		return nil, errors.New("a provider needs both " + Prefix + "TOKEN_ISSUER and " + Prefix + "TOKEN_AUDIENCE")
	}
	if err := optionalURL("TOKEN_ISSUER", s.TokenIssuer); err != nil && s.JWKSURL == "" {
		return nil, fmt.Errorf("%w, unless %sJWKS_URL is set", err, Prefix)
	}
	return tokens.Trusting(auth.ProviderConfig{
		Issuer: s.TokenIssuer, Audiences: audiences, KeysURL: s.JWKSURL, Refresh: s.JWKSRefresh,
		ScopeClaims: commaSeparated(s.TokenScopeClaims), ScopePrefix: s.TokenScopePrefix,
	}), nil
}

func commaSeparated(names string) []string {
	return strings.Fields(strings.ReplaceAll(names, ",", " "))
}

// sealer reads the other secrets one per line, since a secret may hold any other character.
func (s Settings) sealer() (*page.Sealer, error) {
	others := strings.FieldsFunc(s.OtherSealSecrets, func(r rune) bool { return r == '\r' || r == '\n' })
	err := secret("SEAL_SECRET", s.SealSecret)
	for _, other := range others {
		err = cmp.Or(err, secret("OTHER_SEAL_SECRETS", other))
	}
	return page.NewSealer(s.SealSecret, others...), err
}
