package e2e

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/app/demo"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/server/playground"
)

// An example may name its caller in a first comment, and may be followed by its answer.
var example = regexp.MustCompile("(?s)```graphql\n((?:# as (\\w+))?.*?)```(?:\n\n```json\n(.*?)```)?")

// A tab of the playground may name its caller too, and its operation starts a line.
var tab = regexp.MustCompile(`(?sm)\A(?:# Run as (\w+))?.*?^(query|mutation|subscription) `)

// manual returns each page's text, the README's first.
func manual(t *testing.T) (pages []string) {
	paths, err := filepath.Glob("../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range append([]string{"../README.md"}, paths...) {
		page, err := os.ReadFile(path)
		require.NoError(t, err)
		pages = append(pages, string(page))
	}
	return pages
}

// An excerpt of the source names its file in a first comment.
var excerpt = regexp.MustCompile("(?s)```(?:go|sql)\n(?://|--) (\\S+)\n(.*?)```")

func TestTheManualQuotesTheSourceAsItIs(t *testing.T) {
	excerpts := excerpt.FindAllStringSubmatch(strings.Join(manual(t), ""), -1)
	require.NotEmpty(t, excerpts)
	for _, parts := range excerpts {
		source, err := os.ReadFile("../" + parts[1])
		require.NoError(t, err)
		require.Contains(t, strings.Join(strings.Fields(string(source)), " "), strings.Join(strings.Fields(parts[2]), " "), parts[1])
	}
}

func TestTheManualsExamplesRunOnTheDemoData(t *testing.T) {
	app := apptest.Start(t)
	require.NoError(t, demo.Load(t.Context(), app.Stores().Writers()))
	app.CatchUp()
	for _, page := range manual(t) {
		examples := example.FindAllStringSubmatch(page, -1)
		require.Len(t, examples, strings.Count(page, "```graphql"))
		for _, parts := range examples {
			operation, caller, answer := parts[1], app.Caller(cmp.Or(parts[2], demo.Person)), parts[3]
			if strings.HasPrefix(operation, "subscription") {
				caller.SubscribeTo(operation, nil).Next()
				continue
			}
			reply := caller.Try(operation)
			require.Empty(t, reply.Get("errors").Raw, operation)
			for _, field := range reply.Get("data.@values").Array() {
				require.NotEqual(t, "null", field.Raw, operation)
			}
			if answer != "" {
				require.JSONEq(t, answer, reply.Raw)
			}
		}
	}
	checkThePlayground(t, app)
}

func checkThePlayground(t *testing.T, app *apptest.App) {
	require.NotEmpty(t, playground.Examples())
	for _, operation := range playground.Examples() {
		parts := tab.FindStringSubmatch(operation)
		caller := app.Caller(cmp.Or(parts[1], demo.Person))
		if parts[2] == "subscription" {
			caller.SubscribeTo(operation, nil).Next()
			continue
		}
		answer := caller.Do(operation).Raw
		require.NotContains(t, []string{"null", `{"edges":[]}`}, answer, operation)
	}
	require.Equal(t, http.StatusNotFound, app.Get("/playground/sign-in/"+demo.Person), "under dev, a GET would be told to POST")
}
