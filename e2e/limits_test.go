package e2e

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/coder/websocket"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func requirePast(t *testing.T, limit string, reply apptest.Reply) {
	t.Helper()
	require.Equal(t, "LIMIT_EXCEEDED", reply.Code(), reply.Raw)
	require.Contains(t, reply.Message(), limit)
	require.Len(t, reply.Get("errors.0.extensions.traceId").Str, 32)
}

func TestLimits(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)

	t.Run("each refusal names its limit", func(t *testing.T) {
		for _, excess := range apptest.Excesses() {
			reply := ana.Try(excess.Query, excess.Variables)
			assert.Equal(t, "LIMIT_EXCEEDED", reply.Code(), excess.Name)
			assert.Contains(t, reply.Message(), excess.Limit, excess.Name)
			assert.False(t, reply.Get("data").Exists(), excess.Name)
		}
	})

	t.Run("introspection and rich screens pass", func(*testing.T) {
		const card = `fragment Person on User { __typename id handle displayName avatarUrl viewerFollowState }
			fragment Body on Post { __typename id text hashtags publishedAt editedAt likeCount replyCount repostCount viewerHasLiked viewerHasFavorited
				author { ...Person } media { __typename kind url altText width height } mentions { range { start end } user { ...Person } } }
			fragment Card on Post { ...Body quoted { ...Body ... on UnavailablePost { id reason } } }`
		ana.Do(introspection.Query)
		ana.Do(`{ feed(first: 100) { edges { cursor reason repostedBy { ...Person } node { ...Card } } } }` + card)
		ana.Do(`{ post(id: 1) { ...Card ancestors { ...Card } replies { edges { node { ...Card ... on Post { replies(first: 3) { edges { node { ...Card } } } } } } } } }` + card)
	})

	t.Run("a body of unknown length is cut off", func(t *testing.T) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, app.Serve(apptest.Option{"MAX_BODY": "100"})+"/graphql",
			io.MultiReader(strings.NewReader(`{"query": "{ __typename }"}`), strings.NewReader(strings.Repeat(" ", 100))))
		require.NoError(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)
	})

	t.Run("cost follows the variables of a query that is already known", func(t *testing.T) {
		const query = `query($n: Int) { me { followers(first: $n) { edges { node { posts(first: $n) { edges { node { media { url kind altText } } } } } } } } }`
		ana.Do(query, V{"n": 20})
		ana.Do(query, V{"n": nil})
		requirePast(t, "cost limit", ana.Try(query, V{"n": 100}))
		requirePast(t, "cost limit", ana.SubscribeTo(query, V{"n": 100}).Reply())
		// 200 for me, 100 for followers, 1 for edges, and 2 for each of three edges.
		require.EqualValues(t, 307, app.Caller("ana", "diagnostics").Try(`{ me { followers(first: 3) { edges { node { id } } } } }`).Get("extensions.cost").Int())
	})

	t.Run("a refusal is short whatever it refuses", func(t *testing.T) {
		unknown := strings.Join(lo.Times(3000, func(n int) string { return fmt.Sprint("field", n) }), " ")
		require.Len(t, ana.Try(`{ `+unknown+` }`).Get("errors").Array(), 20)
		require.Less(t, len(ana.Try(`{ me { ... on `+strings.Repeat("A", 1<<20)+` { id } } }`).Raw), 2000)
	})

	t.Run("an answer cannot repeat a long text without end", func(t *testing.T) {
		post := ben.Post(strings.Repeat("👨‍👩‍👧‍👦", 5000))
		const query = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on Post { text again: text } } }`
		requirePast(t, "size limit of 16777216 bytes", ana.Try(query, V{"ids": slices.Repeat([]string{post}, 100)}))
	})

	t.Run("sockets, their operations and their messages", func(t *testing.T) {
		server := app.Serve(apptest.Option{"MAX_SOCKETS": "2", "MAX_OPERATIONS": "2", "MAX_MESSAGE": "2000"})
		socket, events := ana.At(server).Subscribe(nil), ana.At(server).SubscribeBySSE(nil)
		socket.Next()
		events.Next()
		const subscribe = `subscription { inboxChanged { kind } }`
		refused := ana.At(server).With("Accept", "text/event-stream").Try(subscribe)
		requirePast(t, "limit of 2 sockets", refused)
		require.Equal(t, http.StatusTooManyRequests, refused.Status)
		third := ana.At(server).Subscribe(nil)
		third.AwaitEnd()
		require.Equal(t, websocket.CloseError{Code: 1013, Reason: "LIMIT_EXCEEDED: this client is at the limit of 2 sockets"}, third.Ending)
		ben.At(server).Subscribe(nil).Next()
		events.Close()
		app.Eventually("another socket is accepted", func() bool {
			first, err := bufio.NewReader(ana.At(server).OpenEvents(t.Context(), subscribe, nil)).ReadString('\n')
			return err == nil && first == ":\n"
		})

		subscription := V{"query": subscribe}
		socket.Send("subscribe", "2", subscription)
		socket.Next()
		socket.Send("subscribe", "3", subscription)
		requirePast(t, "limit of 2 operations", socket.Reply())
		socket.Send("complete", "2", nil)
		socket.Send("subscribe", "4", subscription)
		socket.Next()

		socket.Send("ping", "", V{"padding": strings.Repeat("x", 2000)})
		socket.AwaitEnd()
		require.Equal(t, websocket.CloseError{Code: 1009, Reason: "LIMIT_EXCEEDED: the message is past the size limit of 2000 bytes"}, socket.Ending)
	})

	t.Run("sockets that never sign in", func(t *testing.T) {
		server := app.Serve(apptest.Option{"MAX_SOCKETS": "1"})
		for range 25 {
			conn, _, err := websocket.Dial(t.Context(), server+"/graphql", nil) //nolint:bodyclose // the library closes it
			require.NoError(t, err)
			t.Cleanup(func() { _ = conn.CloseNow() })
		}
		requirePast(t, "limit of 25 sockets", app.Anonymous().At(server).With("Upgrade", "websocket").Raw(http.MethodGet, "/graphql", ""))
	})

	t.Run("slow clients are dropped, and quiet subscribers are not", func(t *testing.T) {
		server := app.Serve(apptest.Option{"CLIENT_TIMEOUT": "1s", "REQUEST_TIMEOUT": "1ms"})
		quiet := []*apptest.Stream{ana.At(server).Subscribe(nil), ana.At(server).SubscribeBySSE(nil)}
		const head = "POST /graphql HTTP/1.1\r\nHost: refract\r\n"
		// Together these outlast the time that an answer has.
		for unfinished, answer := range map[string]string{
			head: "",
			head + "Content-Type: application/json\r\nContent-Length: 100\r\n\r\n{": "did not arrive within the limit of 1s",
			"GET /graphql HTTP/1.1\r\nHost: refract\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n" +
				"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n": "\x11\x38connection initialisation timeout",
		} {
			conn, err := net.Dial("tcp", strings.TrimPrefix(server, "http://"))
			require.NoError(t, err)
			require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
			_, err = io.WriteString(conn, unfinished)
			require.NoError(t, err)
			all, err := io.ReadAll(conn)
			require.NoError(t, cmp.Or(err, conn.Close()))
			require.Contains(t, string(all), answer)
		}
		ben.Follow(ana)
		for _, stream := range quiet {
			require.Equal(t, []string{"SYNC", "UPSERTED"}, []string{stream.Next().Get("kind").Str, stream.Next().Get("kind").Str})
		}
	})

	t.Run("time", func(t *testing.T) {
		hasty := ana.At(app.Serve(apptest.Option{"REQUEST_TIMEOUT": "200ms"}))
		app.Freeze("search")
		defer app.Restore("search")
		requirePast(t, "time limit of 200ms", hasty.Try(apptest.SearchQuery, V{"query": "a"}))
	})
}
