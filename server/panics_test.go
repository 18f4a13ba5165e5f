package server_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/caarlos0/env/v11"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/resolvers"
	"github.com/refract/refract/server"
)

// With no readers wired in, every resolver that calls one panics.
func TestAPanicFailsOneField(t *testing.T) {
	policy, err := env.ParseAsWithOptions[server.Policy](env.Options{Environment: map[string]string{"RATE_LIMIT": "0", "PLAYGROUND": "false"}})
	require.NoError(t, err)
	unused, err := cache.Open("redis://127.0.0.1", "test", time.Second) // which does not connect, and no limit is counted
	require.NoError(t, err)
	defer unused.Close()
	api, _ := server.New(t.Context(), server.Config{
		Policy: policy, Resolvers: resolvers.New(resolvers.Readers{}, resolvers.Writers{}), Cache: unused, Lanes: server.NewLanes(time.Second, 4),
		Scope: func(ctx context.Context) context.Context { return ctx },
	})
	request := httptest.NewRequest(http.MethodPost, "/graphql", strings.NewReader(`{"query": "{ __typename post(id: \"post_1\") { id } nodes(ids: [\"user_1\"]) { id } }"}`))
	request.Header.Set("Content-Type", "application/json")
	recorded := httptest.NewRecorder()
	api.Handler.ServeHTTP(recorded, request)

	reply := gjson.Parse(recorded.Body.String())
	require.JSONEq(t, `{"__typename": "Query", "post": null, "nodes": [null]}`, reply.Get("data").Raw)
	require.JSONEq(t, `["internal error", "internal error"]`, reply.Get("errors.#.message").Raw)
}
