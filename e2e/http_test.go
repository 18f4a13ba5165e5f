package e2e

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/refract/refract/e2e/apptest"
)

func TestHTTP(t *testing.T) {
	app := apptest.Start(t, apptest.Option{"ALLOWED_ORIGINS": "https://app.example.com/, https://*.preview.example.com"})
	ana := app.SignUp("ana")
	get := func(client *apptest.Client, name, value string) apptest.Reply {
		return client.Raw(http.MethodGet, "/graphql?"+name+"="+url.QueryEscape(value), "")
	}

	t.Run("only listed origins may call or open a socket", func(t *testing.T) {
		unlisted := ana.At(app.Serve(apptest.Option{"ALLOWED_ORIGINS": ""}))
		require.Empty(t, unlisted.With("Origin", "https://app.example.com").Try(`{ me { id } }`).Header.Get("Access-Control-Allow-Origin"))
		for origin, listed := range map[string]bool{
			"https://app.example.com": true, "https://pr-7.preview.example.com": true,
			"http://app.example.com": false, "https://app.example.com.example.org": false, "null": false,
		} {
			page := ana.With("Origin", origin)
			preflight := page.With("Access-Control-Request-Method", "POST").With("Access-Control-Request-Headers", "authorization,content-type")
			for _, reply := range []apptest.Reply{preflight.Raw(http.MethodOptions, "/graphql", ""), page.Try(`{ me { id } }`), page.With("Authorization", "bad").Try(`{ me { id } }`)} {
				require.Equal(t, listed, reply.Header.Get("Access-Control-Allow-Origin") == origin, origin)
			}
			if listed {
				page.Subscribe(nil).Next()
			} else {
				require.Equal(t, "FORBIDDEN", page.With("Upgrade", "websocket").Raw(http.MethodGet, "/graphql", "").Code(), origin)
			}
		}
		ana.With("Origin", app.URL).Subscribe(nil).Next()
	})

	t.Run("a link or a form changes nothing", func(t *testing.T) {
		const mutation = `mutation { createPost(input: {text: "forged"}) { __typename } }`
		require.Equal(t, http.StatusMethodNotAllowed, get(ana.Client, "query", mutation).Status)
		require.Equal(t, http.StatusMethodNotAllowed, get(ana.With("Accept", "text/event-stream"), "query", mutation).Status)
		require.Equal(t, http.StatusUnsupportedMediaType, ana.With("Content-Type", "text/plain").Raw(http.MethodPost, "/graphql", fmt.Sprintf(`{"query": %q}`, mutation)).Status)
		require.Zero(t, app.Number(`SELECT count(*) FROM posts`))
	})

	t.Run("answers are compressed and never stored", func(t *testing.T) {
		require.Equal(t, "gzip", ana.With("Accept-Encoding", "gzip").Try(introspection.Query).Header.Get("Content-Encoding"))
		reply := get(ana.Client, "query", `{ me { handle } }`)
		require.Equal(t, []string{"ana", "no-store"}, []string{reply.Get("data.me.handle").Str, reply.Header.Get("Cache-Control")})
	})

	t.Run("a client that takes everything gets JSON for a query", func(t *testing.T) {
		reply := ana.With("Accept", "application/graphql-response+json, application/json, text/event-stream").Try(`{ me { handle } }`)
		require.Equal(t, "application/graphql-response+json; charset=utf-8", reply.Header.Get("Content-Type"))
	})

	t.Run("a persisted query is learnt only under its own hash", func(t *testing.T) {
		const query = `{ me { handle } }`
		persisted := fmt.Sprintf(`{"persistedQuery": {"version": 1, "sha256Hash": "%x"}}`, sha256.Sum256([]byte(query)))
		teach := func(text string) apptest.Reply {
			return ana.Raw(http.MethodPost, "/graphql", fmt.Sprintf(`{"query": %q, "extensions": %s}`, text, persisted))
		}
		require.Equal(t, "BAD_USER_INPUT", teach(`{ me { id } }`).Code())
		require.Equal(t, "PERSISTED_QUERY_NOT_FOUND", get(ana.Client, "extensions", persisted).Code())
		require.Empty(t, teach(query).Code())
		require.Equal(t, "ana", get(ana.Client, "extensions", persisted).Get("data.me.handle").Str)
	})

	t.Run("introspection and the playground can be turned off", func(t *testing.T) {
		closed := ana.At(app.Serve(apptest.Option{"INTROSPECTION": "false", "PLAYGROUND": "false"}))
		require.Equal(t, "FORBIDDEN", closed.Try(introspection.Query).Code())
		require.Equal(t, "FORBIDDEN", closed.Try(`{ ...F } fragment F on Query { t: __type(name: "User") { name } }`).Code())
		require.NotContains(t, closed.Try(`{ me { handel } }`).Raw, "handle")
		require.Equal(t, "User", closed.Do(`{ me { __typename } }`).Get("__typename").Str)
		require.Equal(t, http.StatusNotFound, closed.Raw(http.MethodGet, "/", "").Status)
	})

	t.Run("HTTPS takes up a renewed certificate", func(t *testing.T) {
		first, renewed := newAuthority(t), newAuthority(t)
		server := strings.Replace(app.Serve(apptest.Option{"TLS_CERTIFICATE": first.Pair, "TLS_KEY": first.Pair}), "http", "https", 1)
		protocol := func(trusted authority) string {
			transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted.server.ClientCAs}, ForceAttemptHTTP2: true}
			defer transport.CloseIdleConnections()
			response, err := (&http.Client{Transport: transport}).Get(server + "/healthz")
			if err != nil {
				return ""
			}
			require.NoError(t, response.Body.Close())
			return response.Proto
		}
		require.Equal(t, []string{"HTTP/2.0", ""}, []string{protocol(first), protocol(renewed)})
		require.NoError(t, os.Rename(renewed.Pair, first.Pair))
		app.Eventually("the new certificate is served", func() bool { return protocol(renewed) != "" })
	})

	t.Run("a client of HTTP/2 that stops reading is dropped", func(t *testing.T) {
		ours := newAuthority(t)
		server := app.Serve(apptest.Option{"TLS_CERTIFICATE": ours.Pair, "TLS_KEY": ours.Pair, "CLIENT_TIMEOUT": "1s"})
		conn, err := tls.Dial("tcp", strings.TrimPrefix(server, "http://"), &tls.Config{RootCAs: ours.server.ClientCAs, NextProtos: []string{"h2"}})
		require.NoError(t, err)
		defer func() { _ = conn.Close() }()
		_, err = io.WriteString(conn, http2.ClientPreface)
		frames := http2.NewFramer(conn, nil)
		require.NoError(t, cmp.Or(err, frames.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 1 << 30}), frames.WriteWindowUpdate(0, 1<<30)))
		for n := range uint32(30) {
			var block bytes.Buffer
			for name, value := range map[string]string{":method": "GET", ":scheme": "https", ":authority": "refract", ":path": "/playground/main.js"} {
				require.NoError(t, hpack.NewEncoder(&block).WriteField(hpack.HeaderField{Name: name, Value: value, Sensitive: true}))
			}
			require.NoError(t, frames.WriteHeaders(http2.HeadersFrameParam{StreamID: 2*n + 1, BlockFragment: block.Bytes(), EndStream: true, EndHeaders: true}))
		}
		app.Eventually("the server hangs up", func() bool { return frames.WriteWindowUpdate(0, 1) != nil })
	})

	t.Run("an internal error reveals only its trace id", func(t *testing.T) {
		app.Exec(`ALTER TABLE favorite_folders RENAME TO secret_name`)
		reply := app.Caller("ana").Try(`{ me { handle } favoriteFolders { id } }`)
		require.JSONEq(t, fmt.Sprintf(`{"data": {"me": {"handle": "ana"}, "favoriteFolders": null}, "errors": [{
			"message": "internal error", "path": ["favoriteFolders"], "locations": [{"line": 1, "column": 17}],
			"extensions": {"code": "INTERNAL", "retryable": false, "traceId": %s}}]}`, reply.Get("errors.0.extensions.traceId").Raw), reply.Raw)
	})
}
