package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/chaos/history"
	"github.com/refract/refract/internal/loop"
)

// web gives up on a frozen server well after any that is running would have answered.
var web = &http.Client{Timeout: 4 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 32, DisableCompression: true}}

var errRefused = errors.New("refused")

type object = map[string]any

// caller sends each request to either server, but not to one that has just failed to answer.
type caller struct {
	world *world
	token string
	avoid *process
	until time.Time
	// uploadedAt is when its latest upload began.
	uploadedAt time.Duration
}

type answer struct {
	history.Span
	// data is the first field's value.
	data gjson.Result
	err  error
}

// refused says that the request failed, and left everything as it was.
func (a answer) refused() bool { return errors.Is(a.err, errRefused) }

func (c *caller) server() *process {
	servers := c.world.cluster.servers
	n := rand.IntN(len(servers))
	if servers[n] == c.avoid && time.Now().Before(c.until) {
		n = (n + 1) % len(servers)
	}
	return servers[n]
}

func (c *caller) request(ctx context.Context, server *process, query string, variables object) (*http.Request, error) {
	body, err := json.Marshal(object{"query": query, "variables": variables})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+server.Listen.Addr()+"/graphql", bytes.NewReader(body))
	if err == nil {
		request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + c.token}}
	}
	return request, err
}

func (c *caller) ask(ctx context.Context, query string, variables object) (a answer) {
	w, server := c.world, c.server()
	a.Begin = w.now()
	request, err := c.request(ctx, server, query, variables)
	var body []byte
	if err == nil {
		body, err = fetch(request)
	}
	a.End = w.now()
	history.Add(w.history, &w.history.Waits, a.Span)
	if a.err = err; err != nil {
		w.unanswered.Add(1)
		c.avoid, c.until = server, time.Now().Add(2*time.Second)
		return a
	}
	reply := gjson.ParseBytes(body)
	if a.data = reply.Get("data.*"); reply.Get("errors").Exists() || !a.data.Exists() {
		failure := c.failed(a.Span, reply, strings.HasPrefix(query, "mutation"))
		if a.err = errors.New(failure.Message); failure.Refused {
			a.err = fmt.Errorf("%w: %w", errRefused, a.err)
		}
	}
	if a.err == nil || a.refused() {
		w.operations.Add(1)
	}
	return a
}

// failed records an answer that has an error, or no data.
func (c *caller) failed(at history.Span, reply gjson.Result, mutation bool) history.Failure {
	first := reply.Get("errors.0")
	failure := history.Failure{Span: at, Code: first.Get("extensions.code").Str, Message: cmp.Or(first.Raw, reply.Raw), Retryable: first.Get("extensions.retryable").Bool()}
	failure.Refused = mutation && first.Get("path.#").Int() == 1 && slices.Contains([]string{"NOT_FOUND", "FORBIDDEN", "CONFLICT"}, failure.Code)
	if !mutation && failure.Code == "FORBIDDEN" && first.Get("path.1").Str == "posts" {
		failure.Refused = true
	}
	if mutation && failure.Code != "UNAVAILABLE" && strings.Contains(first.Get("message").Str, "upload") {
		failure.Refused, failure.LostUpload, failure.Begin = true, true, c.uploadedAt
	}
	history.Add(c.world.history, &c.world.history.Failures, failure)
	return failure
}

func fetch(request *http.Request) ([]byte, error) {
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	return body, cmp.Or(err, response.Body.Close())
}

// retry repeats a request until it succeeds. The span covers every attempt.
func (c *caller) retry(ctx context.Context, query string, variables object) (a answer) {
	begin := c.world.now()
	a.err = await(ctx, func() error {
		a = c.ask(ctx, query, variables)
		return a.err
	})
	a.Begin = begin
	return a
}

// patience is how long any recovery may take.
const patience = 3 * time.Minute

func await(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(patience); ; {
		if err := try(); err == nil || time.Now().After(deadline) || !loop.Pause(ctx, 200*time.Millisecond) {
			return err
		}
	}
}
