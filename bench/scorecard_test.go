// Package bench measures Refract through its API. docs/performance.md holds the figures and the methods.
package bench

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

//go:embed site.sql
var siteSQL string

// site is a deployment with the seeded data set.
type site struct {
	*deployment
	scale  float64
	people int
	// written counts the posts, and newest is a ring buffer of the last thousand ids.
	written atomic.Int64
	newest  [1000]atomic.Int64
}

func (s *stack) site(name string, scale float64) *site {
	w := &site{deployment: s.deploy(name), scale: scale, people: max(int(20_000*scale), 400)}
	if w.Fresh {
		w.exec("postgres", fmt.Sprintf("SET bench.people = %d; SET bench.posts = %d;", w.people, 25*w.people)+siteSQL, "TRUNCATE fact_changes", "VACUUM ANALYZE", "CHECKPOINT")
	}
	w.loadNewest()
	return w
}

func subject(person int) string { return fmt.Sprint("person", person) }

// Below smallScale, times mean little.
const smallScale = 0.1

// span shortens a measurement at a small scale.
func (w *site) span(full time.Duration) time.Duration {
	return time.Duration(float64(full) * min(1, max(0.1, w.scale/smallScale)))
}

// scaled does the same for a count.
func (w *site) scaled(full int) int { return max(20, int(w.span(time.Duration(full)))) }

// awaitSearch warms the search engine, whose very first queries can outlast the time-out while Java loads its code.
func (w *site) awaitSearch() {
	const searches = `{ searchPosts(query: "word1") { __typename } newest: searchPosts(query: "word1", orderBy: NEWEST) { __typename } searchUsers(query: "person") { __typename } }`
	require.Eventually(w.b, func() bool { return w.as(subject(1)).try(searches, nil) == nil }, time.Minute, 100*time.Millisecond, "searches fail")
}

// scorecard is one run of `make bench`.
type scorecard struct {
	*site
	tenth  *site
	ratios map[string]float64
	rows   [][]any
}

var targets = map[string]string{
	"feed_cpu": "at least 3", "feed_postgres_cpu": "at least 6", "feed_cpu_worst": "at least 1.2", "feed_p99": "at least 2", "feed_growth": "at most 1.2",
	"bills_p99": "at least 5", "bill_ingest": "at least 0.5", "bill_cpu": "at least 0.7", "post_write": "at least 0.25", "overload_goodput": "at least 0.8",
}

// BenchmarkScorecard compares Refract with live joins and plain inserts. ONLY chooses some parts: ONLY=feed,lag
func BenchmarkScorecard(b *testing.B) {
	scale, err := strconv.ParseFloat(setting("SCALE", "1"), 64)
	require.True(b, err == nil && scale > 0, "SCALE must be a number above 0, such as 0.1")
	require.NoError(b, os.MkdirAll("out", 0o755))
	began, stack := time.Now(), startStack(b)
	if scale < smallScale {
		// Such a run only shows that the benchmark works, so a slow moment of the machine must not fail it.
		stack.variables["REFRACT_STORE_TIMEOUT"], stack.variables["REFRACT_REQUEST_TIMEOUT"] = "5s", "1m"
	}
	step := func(name string) { say("\n## %s (at %v)\n", name, time.Since(began).Round(time.Second)) }
	step("loading")
	c := &scorecard{site: stack.site("whole", scale), tenth: stack.site("tenth", scale/10), ratios: map[string]float64{}}
	step("backfilling the projections")
	c.tenth.start()
	c.start()
	c.awaitSearch()
	serveMemory, workMemory := watchMemory(c.serve.pid), watchMemory(c.work.pid)
	for _, part := range []struct {
		name    string
		measure func()
	}{{"feed", c.feed}, {"lists", c.lists}, {"lag", c.lag}, {"posts", c.postWrites}, {"bursts", c.bursts}, {"overload", c.overload}, {"bills", c.bills}} {
		if slices.Contains(strings.Split(setting("ONLY", part.name), ","), part.name) {
			step(part.name)
			part.measure()
		}
	}
	step("ratios")
	table([]any{"Key", "Median (range)", "Target"}, c.rows...)
	say("Peak memory: serve %.0f MB, work %.0f MB", serveMemory(), workMemory())
	results, err := json.MarshalIndent(c.ratios, "", "  ")
	require.NoError(b, err)
	c.save("results.json", results)
}

func (c *scorecard) score(key string, rounds samples) {
	c.ratios[key] = math.Round(rounds.median()*1000) / 1000
	say("%s: %v\n", key, rounds)
	c.rows = append(c.rows, []any{"`" + key + "`", rounds, targets[key]})
}

func (c *scorecard) save(name string, content []byte) {
	require.NoError(c.b, os.WriteFile(filepath.Join("out", name), content, 0o644))
}

// profile saves where a process spends its CPU during some seconds of a load.
func (c *scorecard) profile(name string, of *child, load func(time.Duration)) {
	span, result := c.span(3*time.Second).Truncate(time.Second)+time.Second, make(chan []byte, 1)
	go func() {
		profile, _ := fetch(fmt.Sprintf("%s/debug/pprof/profile?seconds=%.0f", of.admin, span.Seconds()))
		result <- profile
	}()
	load(span)
	profile := <-result
	require.NotEmpty(c.b, profile)
	c.save(name+".pprof", profile)
}

// table prints Markdown.
func table(header []any, rows ...[]any) {
	for _, row := range slices.Concat([][]any{header, slices.Repeat([]any{"---"}, len(header))}, rows) {
		for _, cell := range row {
			if number, ok := cell.(float64); ok {
				cell = rounded(number)
			}
			fmt.Printf("| %v ", cell)
		}
		say("|")
	}
	say("")
}
