package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// A visitor uses the demo data with what `refract dev` printed.
type visitor struct {
	url, person, owner string
}

// ask returns the data of an operation that must succeed.
func (v visitor) ask(t require.TestingT, token, format string, args ...any) gjson.Result {
	body, err := json.Marshal(map[string]string{"query": fmt.Sprintf(format, args...)})
	require.NoError(t, err)
	request, err := http.NewRequest(http.MethodPost, v.url+"graphql", bytes.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := (&http.Client{Timeout: patience}).Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Empty(t, gjson.GetBytes(body, "errors").Raw)
	return gjson.GetBytes(body, "data")
}

// expectDemo requires the demo data on every screen, without duplicates.
func (v visitor) expectDemo(t require.TestingT) {
	got := v.ask(t, v.person, `{
		feed { edges { cursor } }
		english: searchPosts(query: "sourdough") { edges { cursor } }
		chinese: searchPosts(query: "数据库") { edges { cursor } }
		inbox { edges { cursor } }
		favorites { edges { cursor } }
	}`)
	require.EqualValues(t, 20, got.Get("feed.edges.#").Int())
	require.EqualValues(t, 1, got.Get("english.edges.#").Int())
	require.EqualValues(t, 3, got.Get("chinese.edges.#").Int())
	require.NotEmpty(t, got.Get("inbox.edges").Array())
	require.NotEmpty(t, got.Get("favorites.edges").Array())

	got = v.ask(t, v.owner, `{ myMerchants { edges { node { bills(filter: {to: "2026-07-01T00:00:00Z"}) { totalCount } } } } }`)
	require.Equal(t, "[600]", got.Get("myMerchants.edges.#.node.bills.totalCount").Raw)
}

// post writes a new word, in a post that mentions the demo person.
func (v visitor) post(t *testing.T) (word string) {
	word = strings.ToLower(rand.Text())
	eventually(t, "the post is accepted", func(t *assert.CollectT) {
		v.ask(t, v.owner, `mutation { createPost(input: {text: "@ana %s"}, idempotencyKey: %[1]q) { post { id } } }`, word)
	})
	return word
}

// awaitPost waits until the word has come through Kafka into both document stores, beside the demo data.
func (v visitor) awaitPost(t *testing.T, word string) {
	t.Helper()
	eventually(t, "the post is in search, the feed and the inbox", func(t *assert.CollectT) {
		got := v.ask(t, v.person, `{
			searchPosts(query: %q) { edges { node { text } } }
			feed(first: 1) { edges { node { text } } scan { source } }
			inbox(first: 1) { edges { node { excerpt } } scan { source } }
		}`, word)
		for _, path := range []string{"searchPosts.edges.0.node.text", "feed.edges.0.node.text", "inbox.edges.0.node.excerpt"} {
			require.Contains(t, got.Get(path).Str, word, path)
		}
		require.Equal(t, `["PROJECTION","PROJECTION"]`, got.Get("[feed.scan.source,inbox.scan.source]").Raw)
		v.expectDemo(t)
	})
}
