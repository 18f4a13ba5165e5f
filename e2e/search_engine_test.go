package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/docstore"
)

// engineFault replaces the replies whose path has a suffix.
type engineFault struct {
	suffix string
	status int
	body   string
}

// withIndexRights refuses the requests that an API key for only one namespace's indexes may not make.
func withIndexRights(t *testing.T, engine, namespace string, trouble *atomic.Pointer[engineFault]) string {
	target, err := url.Parse(engine)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch f := trouble.Load(); {
		case !strings.HasPrefix(r.URL.Path, "/"+namespace+"-") && !strings.HasPrefix(r.URL.Path, "/_search/scroll"):
			http.Error(w, `{"error": {"type": "security_exception"}}`, http.StatusForbidden)
		case f != nil && strings.HasSuffix(r.URL.Path, f.suffix):
			http.Error(w, f.body, f.status)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func TestTheSearchEnginesReplies(t *testing.T) {
	app := apptest.Provide(t, apptest.Migrated)
	ctx := t.Context()
	var trouble atomic.Pointer[engineFault]
	app.Settings.SearchURL = withIndexRights(t, app.Settings.SearchURL, app.Settings.Namespace, &trouble)
	awaitOutages(app, app.Settings, nil)

	engine, err := docstore.OpenElastic(app.Settings.SearchURL, "", app.Settings.Namespace, 2, time.Minute, &docstore.Pointers{})
	require.NoError(t, err)
	defer engine.Close()
	index := engine.Index(docstore.Layout{Name: "things"}, V{"mappings": V{"properties": V{}}})
	put := func() error {
		_, err := index.Put(ctx, []docstore.Doc{{ID: "a", Version: 1}, {ID: "b", Version: 1}, {ID: "c", Version: 1}})
		return err
	}
	walked := 0
	walk := func() error {
		return index.Walk(ctx, time.Time{}, 2, func(refs []docstore.Ref) error { walked += len(refs); return nil })
	}
	search := func() error { _, err := docstore.Search[struct{}](ctx, index, V{}); return err }
	count := func() error { _, err := index.Count(ctx); return err }
	for _, step := range []func() error{func() error { return index.Create(ctx) }, put, func() error { return index.MarkReady(ctx) }, walk, search, count} {
		require.NoError(t, step())
	}
	require.Equal(t, 3, walked)

	const failedShard = `{"_shards": {"total": 2, "successful": 1, "failed": 1}, "hits": {"hits": []}}`
	for body, want := range map[string]fault.Outage{
		failedShard: fault.Failing,
		`{"_shards": {"total": 2, "successful": 1, "failed": 0}, "hits": {"hits": []}}`:       fault.Failing,
		`{"timed_out": true, "_shards": {"total": 2, "successful": 2}, "hits": {"hits": []}}`: fault.TimedOut,
	} {
		for suffix, calls := range map[string][]func() error{"/_search": {search, count, walk}, "/scroll": {walk}} {
			trouble.Store(&engineFault{suffix, http.StatusOK, body})
			for _, call := range calls {
				assert.Equal(t, want, fault.OutageIn(call()), "%s: %s", suffix, body)
			}
		}
	}
	trouble.Store(&engineFault{"/_refresh", http.StatusOK, failedShard})
	assert.Equal(t, fault.Failing, fault.OutageIn(count()))

	for _, refusal := range []struct {
		status int
		kind   string
		want   fault.Outage
	}{
		{429, "es_rejected_execution_exception", fault.Overloaded},
		{429, "circuit_breaking_exception", fault.Overloaded},
		{429, "cluster_block_exception", fault.ReadOnly},
		{503, "cluster_block_exception", fault.Failing},
		{503, "unavailable_shards_exception", fault.Failing},
		{403, "security_exception", fault.Denied},
	} {
		body := fmt.Sprintf(`{"status": %d, "error": {"type": %q}}`, refusal.status, refusal.kind)
		for _, reply := range []*engineFault{{"/_bulk", refusal.status, body}, {"/_bulk", http.StatusOK, `{"items": [{"index": ` + body + `}]}`}} {
			trouble.Store(reply)
			assert.Equal(t, refusal.want, fault.OutageIn(put()), reply.body)
		}
	}

	trouble.Store(nil)
	app.Search("PUT", "things_g1/_settings", `{"index.blocks.write": true}`)
	assert.Equal(t, []fault.Outage{fault.ReadOnly, fault.ReadOnly}, []fault.Outage{fault.OutageIn(put()), fault.OutageIn(engine.Ping(ctx))})
	app.Search("PUT", "things_g1/_settings", `{"index.blocks.write": false}`)
	require.NoError(t, engine.Ping(ctx))
}
