package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/devstack/storetest"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/e2e/deploy"
)

// operator runs the blocks of docs/backups.md in a folder of their own, with refract and PostgreSQL's tools on the PATH.
type operator struct {
	t         *testing.T
	dir       string
	variables []string
}

func newOperator(t *testing.T, variables ...string) operator {
	servers, err := devstack.Install(t.Context(), nil)
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.Symlink(self, filepath.Join(dir, "refract")))
	return operator{t, dir, append(variables, asRefract+"=1", "PATH="+dir+":"+filepath.Join(servers, "bin")+":"+os.Getenv("PATH"))}
}

// try runs the one block that holds some words.
func (o operator) try(words string) (string, error) {
	blocks := slices.DeleteFunc(matches("(?s)```sh\n(.*?)```", read("../../docs/backups.md")), func(block string) bool { return !strings.Contains(block, words) })
	require.Len(o.t, blocks, 1)
	shell := exec.CommandContext(o.t.Context(), "bash", "-c", blocks[0])
	shell.Dir, shell.Env = o.dir, o.variables
	output, err := shell.CombinedOutput()
	return string(output), err
}

func (o operator) run(words string) {
	o.t.Helper()
	output, err := o.try(words)
	require.NoError(o.t, err, output)
}

func TestTheManualsBackupIsRestored(t *testing.T) {
	deployment := apptest.Start(t)
	files := strings.TrimPrefix(deployment.Settings.FilesURL, "file://")
	admin := newOperator(t, append(deployment.Environment(), "BACKUP=monday", "FILES="+files)...)
	urls := deployment.DatabaseURLs()
	listed := fmt.Sprintf("main %s\nbills-1 %s\nbills-2 %s", urls["postgres"], urls["bills-1"], urls["bills-2"]) // as an editor may save it, without a last newline
	require.NoError(t, os.WriteFile(filepath.Join(admin.dir, "databases"), []byte(listed), 0o600))
	ana := deployment.SignUp("ana")
	kept, shop := ana.Post("a durian that is kept"), ana.OpenShop("UTC")
	deployment.Record(shop.Bill("kept"))
	ana.Upload("kept.csv", "a file that is kept")
	stored := func() []string {
		return matches(`(.+)`, string(lo.Must(exec.Command("find", files, "-type", "f").Output())))
	}
	before := stored()
	require.NotEmpty(t, before)
	admin.run("pg_dump")
	_, err := admin.try("pg_dump")
	require.Error(t, err, "an earlier backup is never overwritten")

	lost := ana.Post("a durian that is lost")
	deployment.Record(shop.Bill("lost"))
	deployment.CatchUp()
	deployment.StopWorkers()
	require.NoError(t, os.Remove(before[0]))

	dump := filepath.Join(admin.dir, "monday", "bills-2.dump")
	whole := read(dump)
	require.NoError(t, os.WriteFile(dump, []byte(whole[:len(whole)-100]), 0o600))
	output, err := admin.try("pg_restore")
	require.Error(t, err, output)
	require.Equal(t, []string{lost, kept}, ana.Feed(), "a dump that is cut short changes nothing")

	require.NoError(t, os.WriteFile(dump, []byte(whole), 0o600))
	admin.run("pg_restore")
	for _, url := range urls { // which request would meet an old prepared statement is chance
		require.NoError(t, deploy.SQL(t.Context(), url, `SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
			WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`))
	}
	deployment.StartWorkers()
	admin.run("refract audit")
	deployment.CatchUp()
	require.Equal(t, []string{kept}, ana.Feed())
	require.Equal(t, []string{kept}, ana.Find("durian"))
	require.Equal(t, []string{"kept"}, shop.Trades())
	require.ElementsMatch(t, before, stored())
}

func TestTheManualsFailoverLosesNoWrite(t *testing.T) {
	const standby = "postgres" + devstack.Standby
	ctx, dir := t.Context(), storetest.Dir(t)
	pair, err := devstack.Start(ctx, devstack.Options{Dir: dir, Only: []string{"postgres", standby}})
	require.NoError(t, err)
	defer func() { require.NoError(t, pair.Stop()) }()
	require.NoError(t, pair.Publish(pair.Settings()))
	require.NoError(t, devstack.Follow(ctx, dir, standby, "postgres"))
	both, first, second := pair.Settings()["REFRACT_DATABASE_URL"], lo.Must(devstack.Address(dir, "postgres")), lo.Must(devstack.Address(dir, standby))
	urlOf := func(host string) string { return strings.Replace(both, first+","+second, host, 1) }

	others := apptest.Start(t)
	others.StopWorkers()
	variables := append(others.Environment(), "REFRACT_DATABASE_URL="+both, "REFRACT_BILL_DATABASES=")
	admin := newOperator(t, append(slices.Clone(variables), "PRIMARY="+urlOf(first), "STANDBY="+urlOf(second))...)
	admin.run("SET synchronous_standby_names = ")
	others.Eventually("the standby is synchronous", func() (isSo bool) {
		return deploy.SQL(ctx, urlOf(first), "SELECT sync_state = 'sync' FROM pg_stat_replication", &isSo) == nil && isSo
	})
	require.Zero(t, launch(t, variables, "migrate").wait(t).code)
	require.NoError(t, devstack.Drill(ctx, dir, "kill", "postgres"))
	admin.run("pg_promote")
	var placed int
	require.NoError(t, deploy.SQL(ctx, urlOf(second), "SELECT count(*) FROM shard_placements", &placed))
	require.Positive(t, placed, "which was the migration's last write")
}
