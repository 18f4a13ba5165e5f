package e2e

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

// expensive costs 1,407 points, so an allowance of 3,000 takes two, and most of half a minute to allow a third.
const expensive = `{ a: me { id } b: me { id } c: me { id } d: me { id } e: me { id } f: me { id } g: me { id } }`

func served(clients ...*apptest.Client) []bool {
	return xslices.Map(clients, func(client *apptest.Client) bool { return client.Try(expensive).Code() != "RATE_LIMITED" })
}

func TestASmallClientCostsNoRoundTripToRedis(t *testing.T) {
	app := apptest.Start(t, apptest.Option{"RATE_LIMIT": "100000"})
	ana := app.Caller("ana")
	redis, prefix := app.Redis()
	ana.Do(`{ me { id } }`)
	require.Zero(t, redis.Exists(t.Context(), prefix+"rate:subject:ana").Val())
	// Its key lasts until the points have refilled, which takes under a second.
	app.Eventually("more than the server's own share is counted in Redis", func() bool {
		ana.Do(expensive)
		return redis.Exists(t.Context(), prefix+"rate:subject:ana").Val() == 1
	})
}

func TestRateLimits(t *testing.T) {
	app := apptest.Start(t, apptest.Option{"RATE_LIMIT": "3000"})
	other, twoOfThree := app.Serve(), []bool{true, true, false}

	t.Run("a viewer's allowance is spent by cost, and shared among servers and transports", func(t *testing.T) {
		// Each server charges for parsing a query that is new to it, and twice that would leave Ana 4 points short.
		served(app.Caller("first"), app.Caller("second").At(other))
		ana := app.Caller("ana")
		require.Equal(t, twoOfThree, served(ana, ana.At(other), ana))
		refused := ana.At(other).Try(expensive)
		wait := refused.Get("errors.0.extensions.retryAfterMs").Int()
		require.Equal(t, []any{http.StatusTooManyRequests, true}, []any{refused.Status, refused.Get("errors.0.extensions.retryable").Bool()})
		require.True(t, wait > 0 && wait < 28_200, wait)
		require.Equal(t, strconv.FormatInt((wait+999)/1000, 10), refused.Header.Get("Retry-After"))
		require.Positive(t, ana.SubscribeTo(expensive, nil).Reply().Get("errors.0.extensions.retryAfterMs").Int())
		require.Equal(t, http.StatusTooManyRequests, ana.With("Accept", "text/event-stream").Try(expensive).Status)
		require.Equal(t, []bool{true}, served(app.Caller("ben")))

		redis, prefix := app.Redis()
		require.EqualValues(t, 1, redis.Exists(t.Context(), prefix+"rate:subject:ana").Val())
	})

	t.Run("waiting as told is enough", func(t *testing.T) {
		cai := app.Caller("cai")
		require.Equal(t, twoOfThree, served(cai, cai, cai))
		reply := cai.Try(`{ me { id } }`)
		for reply.Code() != "RATE_LIMITED" {
			reply = cai.Try(`{ me { id } }`)
		}
		time.Sleep(time.Duration(reply.Get("errors.0.extensions.retryAfterMs").Int()) * time.Millisecond)
		cai.Do(`{ me { id } }`)
	})

	t.Run("a subscription's events wait for their points", func(t *testing.T) {
		gus, hal := app.SignUp("gus"), app.SignUp("hal")
		// Its 1,106 points are a little over half of this server's allowance, so a second event comes some seconds late.
		began, paced := time.Now(), app.Serve(apptest.Option{"RATE_LIMIT": "2100"})
		redis, prefix := app.Redis()
		require.NoError(t, redis.Del(t.Context(), prefix+"rate:subject:gus").Err())
		stream := gus.At(paced).SubscribeTo(`subscription { inboxChanged { kind notification { actors { posts(first: 100) { edges { node { id } } } } } } }`, nil)
		stream.Next()
		hal.At(app.Serve(apptest.Option{"RATE_LIMIT": "0"})).Follow(gus)
		require.Equal(t, "UPSERTED", stream.Next().Get("kind").Str)
		require.Greater(t, time.Since(began), 3*time.Second)
	})

	t.Run("what never runs is paid for too", func(t *testing.T) {
		invalid, padded := app.Caller("dov"), app.Caller("eli")
		require.Equal(t, "GRAPHQL_PARSE_FAILED", invalid.Try("{"+strings.Repeat(" ", 2900)).Code())
		require.Equal(t, http.StatusBadRequest, padded.Raw(http.MethodPost, "/graphql", strings.Repeat("x", 290_000)).Status)
		require.Equal(t, []bool{false, false}, served(invalid, padded))
	})

	t.Run("forwarded addresses count only from a trusted proxy", func(t *testing.T) {
		from := func(server, chain string) *apptest.Client {
			return app.Anonymous().At(server).With("X-Forwarded-For", chain)
		}
		require.Equal(t, twoOfThree, served(from(other, "192.0.2.1"), from(other, "192.0.2.2"), from(other, "192.0.2.3")))
		require.Equal(t, http.StatusTooManyRequests, app.Get("/exports/any"))

		behind := app.Serve(apptest.Option{"TRUSTED_PROXIES": "127.0.0.1, 198.51.100.0/24"})
		require.Equal(t, twoOfThree, served(from(behind, "192.0.2.1"), from(behind, "192.0.2.1:4711, 198.51.100.7"), from(behind, "192.0.2.9, 192.0.2.1")))
		require.Equal(t, twoOfThree, served(from(behind, "2001:db8::1"), from(behind, "2001:db8::2"), from(behind, "[2001:db8::3]:80")))
		require.Equal(t, []bool{true, true}, served(from(behind, "192.0.2.2"), from(behind, "2001:db8:1::1")))
	})

	t.Run("without Redis each server keeps its own count", func(t *testing.T) {
		app.Stop("redis")
		fay := app.Caller("fay")
		require.Equal(t, []bool{true, true, false, true}, served(fay, fay, fay, fay.At(other)))
		require.Positive(t, fay.Try(expensive).Get("errors.0.extensions.retryAfterMs").Int())
	})
}
