package e2e

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/samber/lo/parallel"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/server/shed"
	"github.com/refract/refract/writers"
)

const postWithKey = `mutation($text: String!, $key: String) { createPost(input: {text: $text}, idempotencyKey: $key) { post { id text author { handle } } } }`

// slowCommits gives posts the time to queue behind each other.
func slowCommits(app *apptest.App) {
	app.Exec(`CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.1); RETURN NULL; END';
		CREATE TRIGGER dawdle AFTER INSERT ON outbox EXECUTE FUNCTION dawdle()`)
}

func TestPostsThatArriveTogetherShareACommit(t *testing.T) {
	app := apptest.Start(t)
	fans := signUpMany(app, 24)
	app.CatchUp()
	slowCommits(app)
	for n, reply := range parallel.Map(fans, func(fan *apptest.Person, _ int) apptest.Reply {
		return fan.Try(postWithKey, V{"text": "by " + fan.Handle, "key": "same"})
	}) {
		require.JSONEq(t, fmt.Sprintf(`["by %[1]s", %[1]q]`, fans[n].Handle), reply.Get("data.createPost.post.[text,author.handle]").Raw, reply.Raw)
	}
	require.Less(t, app.Number(`SELECT count(DISTINCT xmin::text) FROM posts`), len(fans))
	require.Equal(t, len(fans), app.Number(`SELECT count(DISTINCT envelope ->> 'traceId') FROM outbox WHERE topic = 'posts'`), "each event has its own request's trace")
}

func TestAWriteThatFailsTakesNoOtherWithIt(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	fans, stranger := signUpMany(app, 12), app.Caller("no profile")
	app.Admin().Suspend(ben, true)
	slowCommits(app)
	var senders []*apptest.Client
	for _, fan := range fans {
		senders = append(senders, fan.Client, ana.Client, ben.Client, stranger)
	}
	replies := parallel.Map(senders, func(sender *apptest.Client, _ int) apptest.Reply {
		return sender.Try(postWithKey, V{"text": "post", "key": "same"})
	})
	for _, four := range lo.Chunk(replies, 4) {
		require.Equal(t, []string{"", "", "FORBIDDEN", "PROFILE_REQUIRED"}, lo.Map(four, func(reply apptest.Reply, _ int) string { return reply.Code() }))
		require.Equal(t, replies[1].Get("data").Raw, four[1].Get("data").Raw, "a repeated key gives the same post")
	}
	require.Equal(t, len(fans)+1, app.Number(`SELECT count(*) FROM posts`))
	require.Equal(t, len(fans)+1, app.Number(`SELECT count(*) FROM outbox WHERE topic = 'posts'`))
}

func TestAPostThatWaitsForALockHoldsUpNoOther(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	waited := make(chan apptest.Reply)
	app.Holding(fmt.Sprintf(`SELECT FROM users WHERE id = %d FOR UPDATE`, ana.Number()), func() {
		go func() { waited <- ana.Try(postWithKey, V{"text": "late"}) }()
		awaitLockWaiters(app, 1)
		ben.Post("prompt")
	})
	require.Equal(t, "late", (<-waited).Get("data.createPost.post.text").Str)
}

func TestPostsThatAreDoneAgainDoNotTakeThePool(t *testing.T) {
	deployment := apptest.Start(t, apptest.Option{"REQUEST_TIMEOUT": "40s", "STORE_TIMEOUT": "20s"})
	ana, ben := deployment.SignUp("ana"), deployment.SignUp("ben")
	var posts sync.WaitGroup
	deployment.Holding(fmt.Sprintf(`SELECT FROM users WHERE id = %d FOR UPDATE`, ana.Number()), func() {
		for n := range 16 {
			posts.Go(func() { ana.Try(postWithKey, V{"text": fmt.Sprint("late ", n)}) })
		}
		awaitLane(deployment, "posts", "that all of them run", func(lane shed.Load) bool { return lane.Running == 16 })
		ben.Post("prompt")
		require.Equal(t, 1, lockWaiters(deployment))
	})
	posts.Wait()
	require.Equal(t, 17, deployment.Number(`SELECT count(*) FROM posts`))
}

func TestARequestPastItsDeadlineFailsNoOtherPost(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	slowCommits(app)
	posts := app.Stores().Writers().Posts
	// Each lasts until about when its shared transaction begins, where its mention then needs a round trip.
	failures := parallel.Times(40, func(n int) error {
		if n%2 == 0 {
			ctx, cancel := context.WithTimeout(ben.Context(), time.Duration(n)*time.Millisecond)
			defer cancel()
			_, _ = posts.Create(ctx, writers.NewPost{Content: social.Content{Text: "@ana"}}, nil)
			return nil
		}
		_, err := posts.Create(ana.Context(), writers.NewPost{Content: social.Content{Text: "patient"}}, nil)
		return err
	})
	require.NoError(t, errors.Join(failures...))
	require.Equal(t, 20, app.Number(`SELECT count(*) FROM posts WHERE text = 'patient'`))
}
