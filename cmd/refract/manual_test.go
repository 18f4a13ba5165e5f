package main

import (
	"encoding/json"
	"testing"

	"github.com/caarlos0/env/v11"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/each"
)

func TestTheManualListsEverySetting(t *testing.T) {
	fields, err := env.GetFieldParamsWithOptions(&app.Settings{}, env.Options{Prefix: app.Prefix})
	require.NoError(t, err)
	manual := read("../../docs/settings.md")
	var listed []string
	for _, firstCell := range matches(`(?m)^\|(.*?)\|`, manual) {
		listed = append(listed, matches(`(REFRACT_\w+)`, firstCell)...)
	}
	require.ElementsMatch(t, each.To(fields, func(field env.FieldParams) string { return field.Key }), listed)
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
	require.Equal(t, []string{"Write", "Outbox", "Consumer", "Projection", "Cache", "Read", "Stores", "Bills"}, rows)
}
