package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/server"
)

func manifestFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "manifest.json")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestAnAllowListAdmitsOnlyItsOperations(t *testing.T) {
	const (
		me     = `query Me { me { ...Name ...Handle } } fragment Handle on User { handle } fragment Name on User { displayName }`
		person = `query Person($handle: String!) { user(handle: $handle) { handle } }`
		two    = `mutation Two { clearHistory { removedCount } markAllNotificationsRead { __typename } }`
		sorted = `query Mine($first: Int, $order: MyPostOrder) { myPosts(first: $first, orderBy: $order) { edges { cursor node { id } } } }`
		live   = `subscription Live { inboxChanged { kind } }`
	)
	hashOf := func(query string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(query))) }
	encoded := func(value V) string { return string(lo.Must(json.Marshal(value))) }
	persisted := func(id string) V { return V{"persistedQuery": V{"version": 1, "sha256Hash": id}} }
	app := apptest.Start(t)
	ana := app.SignUp("ana").At(app.Serve(apptest.Option{"ALLOWED_OPERATIONS": strings.Join([]string{
		manifestFile(t, encoded(V{"format": "apollo-persisted-query-manifest", "version": 1, "operations": []V{{"id": hashOf(me), "name": "Me", "type": "query", "body": me}}})),
		manifestFile(t, encoded(V{"c0ffee": person, "sha256:5ca1ab1e": live, "two": two, "sorted": sorted})),
	}, ", ")}))
	send := func(body V) apptest.Reply { return ana.Raw(http.MethodPost, "/graphql", encoded(body)) }

	require.Equal(t, "ana", send(V{"extensions": persisted(hashOf(me))}).Get("data.me.handle").Str)
	for _, name := range []string{"doc_id", "documentId"} {
		require.Equal(t, "ana", send(V{name: "c0ffee", "variables": V{"handle": "ana"}}).Get("data.user.handle").Str)
		require.Equal(t, "ana", ana.Raw(http.MethodGet, "/graphql?"+name+"="+hashOf(me), "").Get("data.me.handle").Str)
		require.Equal(t, "PERSISTED_QUERY_NOT_FOUND", send(V{name: "unknown"}).Code())
	}
	respelt := "# a comment\nfragment Name on User {displayName}\nquery Me {me {...Name, ...Handle}}\nfragment Handle on User {handle}"
	require.Equal(t, "ana", ana.Do(respelt).Get("handle").Str)
	ana.Do(`query Mine($order: MyPostOrder, $first: Int) { myPosts(orderBy: $order, first: $first) { edges { node { id } cursor } } }`, V{"order": "NEWEST", "first": 1})
	require.Regexp(t, `displayName.*handle`, ana.Do(me).Raw, "the answer keeps the client's order")
	require.Equal(t, "SYNC", ana.SubscribeTo(live, nil).Next().Get("kind").Str)

	for _, other := range []string{
		`{ me { handle } }`, `{ me { handel } }`, `{ __schema { types { name } } }`, strings.Replace(me, "displayName", "bio", 1), me + ` mutation Leave { deleteAccount { deletedId } }`,
		`mutation Two { markAllNotificationsRead { __typename } clearHistory { removedCount } }`,
	} {
		require.Equal(t, "FORBIDDEN", ana.Try(other).Code(), other)
		require.Equal(t, "FORBIDDEN", send(V{"query": other, "extensions": persisted(hashOf(other))}).Code(), other)
		require.Equal(t, "FORBIDDEN", send(V{"extensions": persisted(hashOf(other))}).Code(), "nor once it has been taught: %s", other)
	}
	require.Contains(t, ana.SubscribeTo(`subscription { inboxChanged { cursor } }`, nil).Reply().Raw, "allow-list")
}

func TestAManifestThatCannotBeUsedIsNamed(t *testing.T) {
	first := manifestFile(t, `{"a": "{ me { id } }"}`)
	for content, problem := range map[string]string{
		`{}`: "lists no operation", `["{ me { id } }"]`: "neither Apollo's", `{"b": "{ me {"}`: `"b" is no GraphQL operation`,
		`{"b": "fragment F on User { id }"}`: "only fragments", `{"a": "{ me { bio } }"}`: `another operation under the id "a"`,
	} {
		second := manifestFile(t, content)
		_, err := server.ReadAllowList([]string{first, second})
		require.ErrorContains(t, err, problem)
		require.ErrorContains(t, err, second)
	}
	_, err := server.ReadAllowList([]string{first + ".missing"})
	require.ErrorIs(t, err, os.ErrNotExist)
}
