package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/internal/auth"
)

type object = map[string]any

// The peer compresses nothing, so neither side is asked to.
var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000, DisableCompression: true}}

// caller sends GraphQL to one server, with one token or none.
type caller struct {
	b          *testing.B
	url, token string
	via        *lean
}

// as signs each subject's token once, since the clients share the cores with the servers.
func (d *deployment) as(subject string) caller {
	if token, signed := d.tokens.Load(subject); signed {
		return caller{d.b, d.serve.url, token.(string), d.via}
	}
	token, err := auth.NewTokens(d.settings.TokenSecret).Sign(auth.Caller{Subject: subject, ExpiresAt: time.Now().Add(time.Hour)})
	require.NoError(d.b, err)
	d.tokens.Store(subject, token)
	return caller{d.b, d.serve.url, token, d.via}
}

func (c caller) open(query string, variables object, accept string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(c.b.Context(), http.MethodPost, c.url+"/graphql", bytes.NewReader(bodyOf(query, variables)))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {accept}}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return web.Do(request)
}

// send fails for any answer with an error in it, so that no failure is timed as work.
func (c caller) send(query string, variables object) ([]byte, error) {
	reply, err := c.post(query, variables)
	if err == nil && (!bytes.HasPrefix(reply, []byte(`{"data":`)) || bytes.Contains(reply, []byte(`"errors":`))) {
		err = errors.New(query[:min(60, len(query))] + " failed: " + string(reply[:min(500, len(reply))]))
	}
	return reply, err
}

func (c caller) post(query string, variables object) ([]byte, error) {
	if c.via != nil {
		return c.via.post(strings.TrimPrefix(c.url, "http://"), c.token, bodyOf(query, variables))
	}
	response, err := c.open(query, variables, "application/json")
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	var reply bytes.Buffer
	reply.Grow(int(max(0, response.ContentLength)) + bytes.MinRead)
	_, err = reply.ReadFrom(response.Body)
	return reply.Bytes(), err
}

func bodyOf(query string, variables object) []byte {
	return lo.Must(json.Marshal(struct {
		Query     string `json:"query"`
		Variables object `json:"variables"`
	}{query, variables}))
}

// try is send for a load, which wants no answer.
func (c caller) try(query string, variables object) error {
	_, err := c.send(query, variables)
	return err
}

// do returns the value of the answer's first field.
func (c caller) do(query string, variables object) gjson.Result {
	reply, err := c.send(query, variables)
	require.NoError(c.b, err)
	return gjson.GetBytes(reply, "data.*")
}
