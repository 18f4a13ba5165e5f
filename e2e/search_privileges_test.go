//go:build elasticsearch

package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

// So every test that passes on Elasticsearch needs no cluster privilege, no script and no analysis module.
func TestElasticsearchGivesTheTestsOnlyItsCoreAndItsIndexes(t *testing.T) {
	app := apptest.Provide(t, apptest.Migrated)
	require.Equal(t, http.StatusForbidden, app.Status(app.Direct()["REFRACT_SEARCH_URL"]+"/_cluster/health"))
	for settings, refusal := range map[string]string{
		`{"analysis": {"filter": {"starts": {"type": "edge_ngram"}}}}`:                 "Unknown filter type",
		`{"similarity": {"default": {"type": "scripted", "script": {"source": "1"}}}}`: "painless",
	} {
		require.Contains(t, app.Search(http.MethodPut, "other", `{"settings": `+settings+`}`).Raw, refusal)
	}
}
