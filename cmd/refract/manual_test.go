package main

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/caarlos0/env/v11"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/app"
)

func TestTheManualListsEverySetting(t *testing.T) {
	fields, err := env.GetFieldParamsWithOptions(&app.Settings{}, env.Options{Prefix: app.Prefix})
	require.NoError(t, err)
	manual := read("../../docs/settings.md")
	var listed []string
	for _, firstCell := range matches(`(?m)^\|(.*?)\|`, manual) {
		listed = append(listed, matches(`(REFRACT_\w+)`, firstCell)...)
	}
	require.ElementsMatch(t, xslices.Map(fields, func(field env.FieldParams) string { return field.Key }), listed)
	for _, field := range fields {
		if field.HasDefaultValue {
			require.Contains(t, manual, "`"+field.Key+"` | `"+field.DefaultValue+"` |")
		}
	}
}

func TestEveryAlertHasItsRunbookEntryAndItsTest(t *testing.T) {
	alerts := matches(`- alert: (\w+)`, read("../../deploy/alerts.yml"))
	require.NotEmpty(t, alerts)
	require.Equal(t, alerts, matches(`### (\w+)\n\n- \*\*Symptom:.+\n- \*\*Command:.+\n- \*\*Remedy:.+`, read("../../docs/operations.md")))
	require.Equal(t, alerts, matches(`- alertname: (\w+)`, read("../../deploy/alerts_test.yml")))
}

func TestTheDashboardFollowsTheChain(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Type, Title string }
	}
	require.NoError(t, json.Unmarshal([]byte(read("../../deploy/dashboard.json")), &dashboard))
	var rows []string
	for _, panel := range dashboard.Panels {
		if panel.Type == "row" {
			rows = append(rows, panel.Title)
		}
	}
	require.Equal(t, []string{"Write", "Outbox", "Consumer", "Projection", "Cache", "Read", "Stores", "Bills", "Load"}, rows)
}

func TestImportsFollowTheDocumentedLayers(t *testing.T) {
	_, layout, _ := strings.Cut(read("../../docs/architecture.md"), "## Layout")
	var layers []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)").FindAllStringSubmatch(layout, -1) {
		layers = append(layers, row[1])
	}
	const module = "github.com/refract/refract/"
	folderOf := func(path string) string { return strings.Split(strings.TrimPrefix(path, module), "/")[0] }
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(packages)) {
		paths := lo.Filter(strings.Fields(line), func(path string, _ int) bool { return strings.HasPrefix(path, module) })
		if from := folderOf(paths[0]); from != "e2e" && from != "bench" {
			require.Contains(t, layers, from)
			for _, imported := range paths[1:] {
				assert.GreaterOrEqual(t, slices.Index(layers, folderOf(imported)), slices.Index(layers, from), "%s imports %s", paths[0], imported)
			}
		}
	}
}
