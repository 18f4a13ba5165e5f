package main

import (
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

// An observed process logs JSON, and has an admin address.
type observed struct {
	*process
	admin string
}

func observe(t *testing.T, deployment *apptest.App, role string, settings apptest.Option) observed {
	t.Helper()
	p := launch(t, deployment.Environment(apptest.Option{"LISTEN": "127.0.0.1:0", "ADMIN_LISTEN": "127.0.0.1:0", "LOG_FORMAT": "json"}, settings), role)
	return observed{p, p.await(t, `"serving metrics","address":"(.*?)"`)}
}

func (o observed) api(t *testing.T) string {
	t.Helper()
	return "http://" + o.await(t, `"serving","address":"(.*?)"`)
}

func (o observed) metrics(t *testing.T) string {
	t.Helper()
	_, page, err := apptest.Download("http://" + o.admin + "/metrics")
	require.NoError(t, err)
	return page
}

// value is empty for a series that is absent.
func (o observed) value(t *testing.T, series string) string {
	t.Helper()
	_, rest, _ := strings.Cut(o.metrics(t), "\nrefract_"+series+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func (o observed) lines(key, value string) (found []gjson.Result) {
	for line := range strings.Lines(o.output()) {
		if parsed := gjson.Parse(line); parsed.Get(key).Str == value {
			found = append(found, parsed)
		}
	}
	return found
}

func TestTracesLogsAndMetricsFollowAWrite(t *testing.T) {
	deployment := apptest.Start(t)
	mei, omar := deployment.SignUp("mei"), deployment.SignUp("omar")
	deployment.CatchUp()
	deployment.StopWorkers()
	deployment.Wipe("search")
	spans := startCollector(t)
	settings := apptest.Option{"OTLP_URL": spans.url, "TRACE_RATIO": "0", "LOG_LEVEL": "debug"}
	serve := observe(t, deployment, "serve", settings)
	mei = mei.At(serve.api(t))

	// Three events of one post wait for the worker, and so reach each consumer in one batch.
	const private = "zanzibar"
	created, edited, refused := strings.Repeat("1", 32), strings.Repeat("2", 32), strings.Repeat("3", 32)
	sampled := func(traceID, query string) gjson.Result {
		return mei.With("Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01").Try(query).Result
	}
	id := sampled(created, `mutation zanzibar { zanzibar: createPost(input: {text: "to zanzibar"}) { post { id } } }`).Get("data.*.post.id").Str
	mei.Edit(id, V{"text": "not sampled"})
	sampled(edited, `mutation { updatePost(input: {id: "`+id+`", text: "in zanzibar"}) { post { id } } }`)
	conflict := sampled(refused, `mutation { updatePost(input: {id: "`+id+`", text: "zanzibar", expectedVersion: 1}) { post { id } } }`)
	require.Equal(t, `["CONFLICT","`+refused+`"]`, conflict.Get("errors.0.extensions.[code,traceId]").Raw)

	// While the test holds the lock for filling it, the index stays missing, as at a first start.
	var work observed
	_, err := deployment.Stores().Main.Exclusively(t.Context(), "backfill post_search_g1", func() error {
		work = observe(t, deployment, "work", settings)
		deployment.Eventually("the consumer misses its index", func() bool {
			return !slices.Contains([]string{"", "0"}, work.value(t, `consumer_failures_total{class="not_ready",consumer="post_search_g1"}`))
		})
		return nil
	})
	require.NoError(t, err)
	deployment.CatchUp()
	assert.Empty(t, work.lines("level", "WARN"))

	t.Run("each link logs the event", func(t *testing.T) {
		event := deployment.Texts(`SELECT envelope->>'eventId' FROM outbox WHERE envelope->>'traceId' = $1`, edited)
		require.Len(t, event, 1)
		lines := xslices.Map(work.lines("traceId", edited), func(line gjson.Result) string {
			return line.Get("[msg,consumer,eventId,aggregateId,aggregateVersion]").Raw
		})
		require.Contains(t, lines, `["published an event","`+event[0]+`","`+id+`",3]`)
		require.Contains(t, lines, `["handled an event","post_cards_g1","`+event[0]+`","`+id+`",3]`)
	})

	require.Equal(t, []string{id}, mei.Find(private))
	omar.Block(mei)
	require.Empty(t, apptest.IDs(omar.At(mei.URL).Do(`{ user(handle: "mei") { posts { edges { node { id } } } } }`).Get("posts")))
	t.Run("metrics count what happened, from zero", func(t *testing.T) {
		for series, want := range map[string]string{
			`writes_total{code="OK",field="updatePost"}`: "2", `writes_total{code="CONFLICT",field="updatePost"}`: "1",
			`writes_total{code="CONFLICT",field="createPost"}`: "0", `request_seconds_count{operation="mutation"}`: "4",
			`candidates_scanned_total`: "2", `candidates_filtered_total{reason="BLOCKED"}`: "1", `pages_total{outcome="complete"}`: "2",
		} {
			assert.Equal(t, want, serve.value(t, series), series)
		}
		assert.Equal(t, "1", work.value(t, `projection_writes_total{outcome="APPLIED",projection="post_cards"}`))
		assert.Equal(t, "0", work.value(t, `consumer_parked_total{consumer="post_cards_g1"}`))
	})

	t.Run("the manual, the dashboard and the alerts name what is exposed", func(t *testing.T) {
		exposed := matches(`# TYPE (refract_\w+)`, serve.metrics(t)+work.metrics(t))
		assert.Equal(t, matches("(?m)^\\| `(refract_\\w+)`", read("../../docs/metrics.md")), exposed)
		named := matches(`(refract_\w+?)(?:_bucket|_count)?\b`, read("../../deploy/dashboard.json")+read("../../deploy/alerts.yml"))
		assert.Subset(t, exposed, named)
	})

	deployment.Stop("search")
	began := time.Now()
	for range 40 {
		require.Equal(t, "UNAVAILABLE", mei.Try(`{ zanzibar: searchPosts(query: "zanzibar") { edges { cursor } } }`).Code())
	}
	t.Run("an outage does not flood the log", func(t *testing.T) {
		warnings := serve.lines("level", "WARN")
		require.GreaterOrEqual(t, len(warnings), 5)
		require.LessOrEqual(t, len(warnings), 5+int(time.Since(began)/(10*time.Second)))
		require.Equal(t, "Query.searchPosts", warnings[0].Get("field").Str)
		require.Len(t, warnings[0].Get("traceId").Str, 32)
	})

	// A refusal by PostgreSQL that quotes the value.
	deployment.Exec(`ALTER TABLE posts ADD CHECK (text::int > 0) NOT VALID`)
	require.Equal(t, "INTERNAL", mei.Try(`mutation { createPost(input: {text: "zanzibar"}) { post { id } } }`).Code())
	require.Zero(t, serve.end(t, syscall.SIGTERM).code)
	require.Zero(t, work.end(t, syscall.SIGTERM).code)
	exported, traceIDs := spans.received()

	t.Run("each sampled trace runs to the projection write", func(t *testing.T) {
		require.Equal(t, []string{created, edited, refused}, traceIDs)
		for traceID, field := range map[string]string{created: "createPost", edited: "updatePost"} {
			trace, mutation := spans.trace(traceID), "/graphql > mutation "+field
			require.Contains(t, trace, mutation+" > publish from postgres")
			require.Contains(t, trace, mutation+" > consume for post_cards_g1 > write post_cards_g1")
			require.Contains(t, trace, mutation+" > consume for post_search_g1 > write post_search_g1")
		}
		require.Equal(t, "CONFLICT", spans.trace(refused)["/graphql > mutation updatePost"].GetStatus().GetMessage())
	})

	t.Run("nothing holds a token or users' text", func(t *testing.T) {
		require.Contains(t, serve.output(), "invalid input syntax for type integer: […]")
		for _, secret := range []string{private, mei.Token, deployment.Settings.TokenSecret} {
			require.NotContains(t, serve.output()+work.output()+exported, secret)
		}
	})
}

// matches returns each different first group of a pattern, in order.
func matches(pattern, text string) []string {
	found := xslices.Map(regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1), func(match []string) string { return match[1] })
	slices.Sort(found)
	return slices.Compact(found)
}
