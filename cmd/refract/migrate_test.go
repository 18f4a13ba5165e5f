package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/devstack/testenv"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers"
)

func TestNothingRunsUntilMigratedAndTwoNodesMayMigrateAtOnce(t *testing.T) {
	deployment := apptest.Provide(t, testenv.Schema{Fingerprint: "empty"})
	variables := deployment.Environment()
	roles := [][]string{{"serve", anyPort}, {"work"}}
	for _, role := range roles {
		got := launch(t, variables, role...).wait(t)
		require.Equal(t, exitFailed, got.code)
		for _, database := range []string{"postgres", "bills-1", "bills-2"} {
			require.Contains(t, got.stderr, database+" lacks the migration outbox/001_outbox.sql: run refract migrate\n")
		}
	}

	misnamed := deployment.Environment(apptest.Option{"DATABASE_URL": strings.Replace(deployment.Settings.DatabaseURL, "_postgres", "_typo", 1)})
	refused := launch(t, misnamed, "work").wait(t)
	require.Equal(t, exitFailed, refused.code)
	require.Regexp(t, `REFRACT_DATABASE_URL.*_typo" does not exist`, refused.stderr)

	for _, node := range []*process{launch(t, variables, "migrate"), launch(t, variables, "migrate")} {
		expectExit(t, node.wait(t), 0)
	}
	succeed(t, variables, "migrate")
	require.Equal(t, shard.Count, deployment.InBillDatabases(`SELECT FROM shard_fences`))
	deployment.URL = deployment.Serve()
	deployment.Record(deployment.SignUp("mei").OpenShop("UTC").Bill("a"))
	require.Equal(t, 1, deployment.InBillDatabases(`SELECT FROM bills`))

	// A migration of a later release does not matter. One that is missing does, also in a database that was down at the start.
	deployment.Exec(`UPDATE migrations_main SET version_id = 999 WHERE version_id = 9`)
	deployment.Stop("postgres")
	server, worker := launch(t, variables, roles[0]...), launch(t, variables, roles[1]...)
	server.await(t, `(serving)`)
	worker.await(t, `(will keep trying)`)
	deployment.Restore("postgres")
	for _, started := range []*process{server, worker} {
		got := started.wait(t)
		require.Equal(t, exitFailed, got.code)
		require.True(t, strings.HasSuffix(got.stderr, "refract: postgres lacks the migration main/009_merchants.sql: run refract migrate\n"), got.stderr)
	}
}

func TestAProcessStopsWhenTheSchemaIsTooNewForIt(t *testing.T) {
	deployment := apptest.Provide(t, apptest.Migrated)
	variables := deployment.Environment()
	succeed(t, variables, "migrate")
	server, worker := launch(t, variables, "serve", anyPort), launch(t, variables, "work")
	deployment.URL = "http://" + server.await(t, `serving.* address=(\S+)`)
	ana := deployment.SignUp("ana")
	deployment.CatchUp()

	deployment.Exec(`CREATE OR REPLACE FUNCTION oldest_level() RETURNS integer LANGUAGE sql STABLE RETURN 99`)
	_, err := deployment.Stores().Writers().Posts.Create(ana.Context(), writers.NewPost{Content: social.Content{Text: "too late"}}, nil)
	require.ErrorContains(t, err, "too old", "a write is refused even before the process has noticed")
	for _, old := range []*process{server, worker, launch(t, variables, "serve", anyPort)} {
		expectExit(t, old.wait(t), exitFailed, "refract: postgres was migrated by a later release, and needs a process of level 99")
	}
}
