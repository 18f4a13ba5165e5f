package apptest

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/internal/auth"
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: longestWait}

// V is a JSON object: variables, or an input.
type V = map[string]any

// Client calls the API with one token, or none.
type Client struct {
	app    *App
	t      testing.TB
	URL    string
	Token  string
	header http.Header
}

// Anonymous has no token.
func (a *App) Anonymous() *Client { return &Client{app: a, t: a.T, URL: a.URL} }

// Caller has a token, but not necessarily a profile.
func (a *App) Caller(subject string, scopes ...auth.Scope) *Client {
	return a.CallerUntil(time.Now().Add(time.Hour), subject, scopes...)
}

func (a *App) CallerUntil(expiry time.Time, subject string, scopes ...auth.Scope) *Client {
	token, err := auth.NewTokens(a.Settings.TokenSecret).Sign(auth.Caller{Subject: subject, Scopes: scopes, ExpiresAt: expiry})
	require.NoError(a.T, err)
	return &Client{app: a, t: a.T, URL: a.URL, Token: token}
}

// Reply is a whole response.
type Reply struct {
	gjson.Result
	Status int
	Header http.Header
}

// Code is that of the first error, or empty.
func (r Reply) Code() string { return r.Get("errors.0.extensions.code").Str }

// Message is that of the first error.
func (r Reply) Message() string { return r.Get("errors.0.message").Str }

// Field is the argument that the first error names.
func (r Reply) Field() string { return r.Get("errors.0.extensions.field").Str }

func (c *Client) request(query string, variables []V) *http.Request {
	body, err := json.Marshal(V{"query": query, "variables": lo.Assign(variables...)})
	require.NoError(c.t, err)
	return c.newRequest(http.MethodPost, "/graphql", bytes.NewReader(body))
}

func (c *Client) newRequest(method, path string, body io.Reader) *http.Request {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.URL+path, body)
	require.NoError(c.t, err)
	request.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	maps.Copy(request.Header, c.header)
	return request
}

// Try sends an operation that may fail.
func (c *Client) Try(query string, variables ...V) Reply {
	c.t.Helper()
	return c.send(c.request(query, variables))
}

func (c *Client) send(request *http.Request) Reply {
	c.t.Helper()
	response, err := client.Do(request)
	require.NoError(c.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return Reply{gjson.ParseBytes(body), response.StatusCode, response.Header}
}

// Do sends an operation that must succeed, and returns the value of its first field.
func (c *Client) Do(query string, variables ...V) gjson.Result {
	c.t.Helper()
	reply := c.Try(query, variables...)
	require.False(c.t, reply.Get("errors").Exists(), "%s\nfailed: %s", query, reply.Get("errors").Raw)
	return reply.Get("data.*")
}

// Walk pages through a connection by endCursor. The query takes $after, and selects
// pageInfo; the path leads from its first field to the connection, and may be empty.
func (c *Client) Walk(query, path string, variables ...V) (pages []gjson.Result) {
	c.t.Helper()
	after := V{}
	for range 1000 {
		page := c.Do(query, append(variables, after)...)
		if path != "" {
			page = page.Get(path)
		}
		if pages = append(pages, page); !page.Get("pageInfo.hasNextPage").Bool() {
			return pages
		}
		after = V{"after": page.Get("pageInfo.endCursor").Str}
	}
	require.FailNow(c.t, "the list never ends", query)
	return nil
}

// Strings collects what a path finds in each result, as text.
func Strings(path string, results ...gjson.Result) []string {
	return lo.FlatMap(results, func(r gjson.Result, _ int) []string { return xslices.Map(r.Get(path).Array(), gjson.Result.String) })
}

// IDs collects the ids of the nodes on some pages.
func IDs(pages ...gjson.Result) []string { return Strings("edges.#.node.id", pages...) }

// Get returns the status of a plain route.
func (a *App) Get(path string) int { return a.Status(a.URL + path) }

// Status is Get for a whole URL.
func (a *App) Status(url string) int { return a.Anonymous().At(url).Raw(http.MethodGet, "", "").Status }

// At is the same caller on another server.
func (c *Client) At(url string) *Client {
	elsewhere := *c
	elsewhere.URL = url
	return &elsewhere
}

// With also sends a header, on sockets too.
func (c *Client) With(name, value string) *Client {
	other := *c
	other.header = lo.Assign(c.header)
	other.header.Set(name, value)
	return &other
}

// Raw sends a request as it is given, to a path with its query string.
func (c *Client) Raw(method, path, body string) Reply {
	c.t.Helper()
	return c.send(c.newRequest(method, path, strings.NewReader(body)))
}
