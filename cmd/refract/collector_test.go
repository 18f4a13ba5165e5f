package main

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// A collector takes spans over OTLP/HTTP.
type collector struct {
	url   string
	mu    sync.Mutex
	raw   []byte
	spans []*otlp.Span
}

func startCollector(t *testing.T) *collector {
	c := &collector{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "POST /v1/traces application/x-protobuf", r.Method+" "+r.URL.Path+" "+r.Header.Get("Content-Type"))
		body, _ := io.ReadAll(r.Body)
		var request otlp.TracesData
		assert.NoError(t, proto.Unmarshal(body, &request))
		c.mu.Lock()
		defer c.mu.Unlock()
		c.raw = append(c.raw, body...)
		for _, resource := range request.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				c.spans = append(c.spans, scope.Spans...)
			}
		}
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// received is every request's body, and the ids of the traces in them.
func (c *collector) received() (raw string, traceIDs []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, span := range c.spans {
		traceIDs = append(traceIDs, hex.EncodeToString(span.TraceId))
	}
	slices.Sort(traceIDs)
	return string(c.raw), slices.Compact(traceIDs)
}

// trace returns a trace's spans by their paths, such as "/graphql > mutation createPost".
func (c *collector) trace(id string) map[string]*otlp.Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	byID, byPath := map[string]*otlp.Span{}, map[string]*otlp.Span{}
	for _, span := range c.spans {
		if hex.EncodeToString(span.TraceId) == id {
			byID[string(span.SpanId)] = span
		}
	}
	for _, span := range byID {
		path := span.Name
		for parent := byID[string(span.ParentSpanId)]; parent != nil; parent = byID[string(parent.ParentSpanId)] {
			path = parent.Name + " > " + path
		}
		byPath[path] = span
	}
	return byPath
}
