package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
)

const (
	fetchTimeout = 5 * time.Second
	maxDocument  = 1 << 20
	maxRedirects = 10
)

// keySource reads a provider's key set over HTTP.
type keySource struct {
	issuer, url string
	client      *http.Client
}

func newKeySource(issuer, url string) *keySource {
	return &keySource{issuer, url, &http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone(), Timeout: fetchTimeout, CheckRedirect: checkRedirect}}
}

// errDowngrade keeps the keys on TLS: whoever could alter them on the way could sign in as anyone.
var errDowngrade = errors.New("it leads from https to plain http")

func leavesTLS(from, to string) bool {
	isSecure := func(url string) bool { return strings.HasPrefix(strings.ToLower(url), "https:") }
	return isSecure(from) && !isSecure(to)
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	switch {
	case leavesTLS(earlier[len(earlier)-1].URL.String(), next.URL.String()):
		return errDowngrade
	case len(earlier) > maxRedirects:
		return errors.New("too many redirects")
	}
	return nil
}

// fetch returns the public signing keys. It skips a key of an unknown kind.
func (s *keySource) fetch(ctx context.Context) (keys []jose.JSONWebKey, err error) {
	if s.url == "" {
		if s.url, err = s.discover(ctx); err != nil {
			return nil, fmt.Errorf("read the issuer's OpenID configuration: %w", err)
		}
	}
	var set struct{ Keys []json.RawMessage }
	if err := s.get(ctx, s.url, &set); err != nil {
		return nil, fmt.Errorf("read the key set: %w", err)
	}
	if set.Keys == nil {
		return nil, errors.New("the key set has no list called keys")
	}
	for _, encoded := range set.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(encoded) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func (s *keySource) discover(ctx context.Context) (string, error) {
	var found struct {
		Issuer string `json:"issuer"`
		Keys   string `json:"jwks_uri"`
	}
	if err := s.get(ctx, strings.TrimSuffix(s.issuer, "/")+"/.well-known/openid-configuration", &found); err != nil {
		return "", err
	}
	if found.Issuer != s.issuer {
		return "", fmt.Errorf("it names another issuer: %s", found.Issuer)
	}
	if leavesTLS(s.issuer, found.Keys) {
		return "", errDowngrade
	}
	return found.Keys, nil
}

func (s *keySource) get(ctx context.Context, url string, document any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the address, which may hold a key
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("status %d", response.StatusCode)
	}
	return json.NewDecoder(io.LimitReader(response.Body, maxDocument)).Decode(document)
}
