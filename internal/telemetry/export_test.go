package telemetry

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExportSendsHeadersRetriesAndLogsNoKey(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	for name, c := range map[string]struct {
		baseURL, headers, authorization, logged string
		statuses                                []int
	}{
		"standard variables, and a retry": {"", "Authorization=Bearer%20hunter2", "Bearer hunter2", "^$", []int{503, 200}},
		"our URL with standard headers":   {"http://HOST", "Authorization=hunter2", "hunter2", "could not be exported.*401", []int{401}},
		"credentials in our URL":          {"http://u:p%40@HOST", "", "Basic dTpwQA==", "^$", []int{200}},
		"a malformed header":              {"", "Authorization: hunter2", "", "variable is not valid", []int{200}},
	} {
		t.Run(name, func(t *testing.T) {
			var log strings.Builder
			slog.SetDefault(NewLogger(&log, false, slog.LevelInfo))
			requests := make(chan string, len(c.statuses))
			collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				http.Error(w, r.Header.Get("Authorization"), c.statuses[len(requests)])
				requests <- r.URL.Path + " " + r.Header.Get("Authorization")
			}))
			defer collector.Close()
			t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL+"/")
			t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", c.headers)
			if c.baseURL != "" {
				t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL+"/overridden")
			}
			ctx, flush, err := ExportTraces(t.Context(), "test", strings.Replace(c.baseURL, "HOST", collector.Listener.Addr().String(), 1), 1)
			require.NoError(t, err)
			_, span := StartRequest(ctx, "request", "")
			span.End()
			flush()

			require.Len(t, requests, len(c.statuses))
			for range c.statuses {
				require.Equal(t, "/v1/traces "+c.authorization, <-requests)
			}
			require.Regexp(t, c.logged, log.String())
			require.NotContains(t, log.String(), "hunter2")
		})
	}
}
