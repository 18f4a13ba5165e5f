package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/event"
)

func TestStatusAndDeadLetters(t *testing.T) {
	deployment := apptest.Start(t)
	variables, mei := deployment.Environment(), deployment.SignUp("mei")
	early := &apptest.Merchant{ID: "merchant_1", Owner: mei}
	deployment.Send(event.BillIngest, early.Bill("before its merchant"))
	deployment.CatchUp()
	deployment.Publish(apptest.Message{Topic: event.Relations, Key: "\x1b[2J", Value: "\x1b[2J"})
	deployment.CatchUp()
	letters := func(args ...string) string { return succeed(t, variables, append([]string{"deadletters"}, args...)...) }

	require.Regexp(t, `(?s)\n1 .* bill-ingest +"merchant_1" +"merchantId names no merchant"\n2 .* relations +"\\x1b\[2J".*\n2 of 2 dead letters.$`, letters("list"))
	require.Contains(t, letters("show", "1"), `"tradeId":"before its merchant"`)
	require.NotContains(t, letters("show", "2"), "\x1b")
	expectRefusal(t, launch(t, variables, "deadletters", "drop", "1", "9").wait(t), exitFailed, "no dead letter 9")
	expectRefusal(t, launch(t, variables, "deadletters", "drop").wait(t), exitWrongUsage, "either ids or --all")
	shop := mei.OpenShop("UTC")
	require.Equal(t, "Replayed 2 dead letters.", letters("replay", "--all"))
	deployment.CatchUp()
	require.Equal(t, []string{"before its merchant"}, shop.Trades())
	parkedAgain := gjson.Get(letters("list", "--json"), "#.id").Array()
	require.Len(t, parkedAgain, 1)
	require.Contains(t, succeed(t, variables, "status"), "Dead letters: 1")
	require.Equal(t, "Dropped 1 dead letter.", letters("drop", parkedAgain[0].Raw))

	deployment.CloseWindows()
	deployment.CatchUp()
	deployment.StopWorkers()
	require.Equal(t, fmt.Sprintf("Replayed %d events.", len(deployment.History())), succeed(t, variables, "replay", "--since", "1d"))
	require.Equal(t, "Replayed 0 events.", succeed(t, variables, "replay", "--since", "2999-01-01"))
	mei.Post("unsent")
	deployment.Exec(`UPDATE generations SET shape = 0 WHERE projection = 'post_search'`)
	deployment.Freeze("mongo")
	deployment.Stop("bills-2")
	got := launch(t, variables, "status").wait(t)
	expectRefusal(t, got, exitFailed, "down: bills-2, mongo")
	for _, line := range []string{
		`postgres +up +1 pending`, `bills-1 +up +empty`, `bills-2 +DOWN \(unreachable\)`, `mongo +DOWN \(unreachable\)`,
		`user_search +user_search_g1 +active +1 *\n`, `inbox_g1 +active +0 +its store is down`,
		`this release needs: refract rebuild post_search`, `reconcile 1\n`, `Dead letters: 0`,
	} {
		require.Regexp(t, line, got.stdout)
	}
}

func TestStatusOfAFolderThatCannotBeRead(t *testing.T) {
	deployment, folder := apptest.Provide(t, apptest.Migrated), t.TempDir()
	variables := deployment.Environment(apptest.Option{"FILES_URL": folder})
	require.Regexp(t, `files +up`, succeed(t, variables, "status"))
	require.NoError(t, os.WriteFile(filepath.Join(folder, deployment.Settings.Namespace), nil, 0o600)) // where its files would go
	got := launch(t, variables, "status").wait(t)
	expectRefusal(t, got, exitFailed, "down: files")
	require.Regexp(t, `files +DOWN \(failing\).*not a directory`, got.stdout)
}

func TestStatusOfAReadOnlyDatabase(t *testing.T) {
	deployment := apptest.Start(t)
	deployment.StopWorkers()
	deployment.SignUp("mei")
	readOnly := deployment.Environment(apptest.Option{"DATABASE_URL": deployment.Settings.DatabaseURL + "&default_transaction_read_only=on"})
	got := launch(t, readOnly, "status", "--json").wait(t)
	expectRefusal(t, got, exitFailed, "down: postgres")
	require.JSONEq(t, `[false, "read_only", 1]`, gjson.Get(got.stdout, "[stores.0.up,stores.0.outage,outboxes.postgres.pending]").Raw)
}
