package main

import (
	"syscall"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func (o observed) beginStopping(t *testing.T) {
	t.Helper()
	require.NoError(t, o.cmd.Process.Signal(syscall.SIGTERM))
	o.await(t, `"(stopping)"`)
}

func TestSIGTERMFinishesTheWorkInHand(t *testing.T) {
	deployment := apptest.Start(t)
	mei := deployment.SignUp("mei")
	shop := mei.OpenShop("UTC")
	deployment.CatchUp()
	deployment.StopWorkers()
	spans := startCollector(t)
	serve := observe(t, deployment, "serve", apptest.Option{"REQUEST_TIMEOUT": "8s", "OTLP_URL": spans.url, "TRACE_RATIO": "1"})
	mei = mei.At(serve.api(t))
	link := mei.Do(apptest.CreateExport, V{"id": shop.ID}).Get("url").Str
	socket := mei.Subscribe(nil)
	socket.Next()
	require.Equal(t, "1", serve.value(t, `sockets_open{transport="websocket"}`))

	var writing *apptest.Stream
	written, downloaded := make(chan string, 1), make(chan error, 1)
	deployment.Holding("LOCK TABLE merchants", func() {
		deployment.Holding("LOCK TABLE posts", func() {
			go func() {
				_, _, err := apptest.Download(link)
				downloaded <- err
			}()
			go func() {
				defer close(written)
				written <- mei.Try(`mutation { createPost(input: {text: "last words"}) { post { text } } }`).Get("data.createPost.post.text").Str
			}()
			deployment.Eventually("both requests are held up", func() bool {
				return deployment.Number(`SELECT count(DISTINCT relation) FROM pg_locks JOIN pg_database d ON d.oid = database
					WHERE NOT granted AND datname = current_database()`) == 2
			})
			writing = mei.SubscribeTo(`mutation { createPost(input: {text: "on a socket", quotedPostId: "post_1"}) { __typename } }`, nil)
			deployment.Eventually("so is the socket's", func() bool {
				return deployment.Number(`SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'posts'::regclass AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`) == 2
			})
			serve.beginStopping(t)
			require.Equal(t, int(websocket.StatusServiceRestart), socket.AwaitEnd())
		})
		require.Equal(t, "last words", <-written)
		require.Equal(t, "NOT_FOUND", writing.Reply().Code(), "it ran to its end")
		require.Equal(t, int(websocket.StatusServiceRestart), writing.AwaitEnd())
		require.Zero(t, serve.wait(t).code, serve.output())
		require.Error(t, <-downloaded)
	})
	traceID := deployment.Texts(`SELECT envelope->>'traceId' FROM outbox WHERE topic = 'posts'`)[0]
	require.Contains(t, spans.trace(traceID), "/graphql > mutation createPost")

	redis, prefix := deployment.Redis()
	locks := func(table string) []string { return redis.Keys(t.Context(), prefix+"lock:"+table+"*").Val() }
	var work observed
	deployment.Holding("LOCK TABLE posts", func() {
		work = observe(t, deployment, "work", nil)
		deployment.Eventually("the consumer has the batch in hand", func() bool { return len(locks("post_cards_g1")) == 1 })
		work.beginStopping(t)
	})
	require.Zero(t, work.wait(t).code, work.output())
	require.Empty(t, locks(""))
	require.Zero(t, deployment.Number(`SELECT count(leased_until) FROM outbox`))
	deployment.Settle("post_cards_g1") // no worker is left, so this one must have committed its offsets
}
