package apptest

import (
	"bytes"
	"context"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/devstack/storetest"
	"github.com/refract/refract/e2e/deploy"
)

// RunPostgresTool runs one of the programs that came with the test servers, such as pg_dump.
func RunPostgresTool(ctx context.Context, input io.Reader, output io.Writer, name string, args ...string) error {
	servers, err := devstack.Install(ctx, nil)
	if err != nil {
		return err
	}
	tool := exec.CommandContext(ctx, filepath.Join(servers, "bin", name), args...)
	tool.Stdin, tool.Stdout, tool.Stderr = input, output, os.Stderr
	return tool.Run()
}

// DatabaseURLs returns the direct address of each database, by its name.
func (a *App) DatabaseURLs() map[string]string {
	return lo.SliceToMap(deploy.Databases, func(name string) (string, string) { return name, storetest.Address(a.Direct(), name) })
}

// Backup is a dump of one database.
type Backup struct {
	app  *App
	url  string
	dump []byte
}

// BackUp takes a database by its name, as the drills do.
func (a *App) BackUp(database string) Backup {
	a.T.Helper()
	var dump bytes.Buffer
	address := a.DatabaseURLs()[database]
	require.NoError(a.T, RunPostgresTool(a.T.Context(), nil, &dump, "pg_dump", "--format=custom", "--compress=0", address))
	return Backup{a, address, dump.Bytes()}
}

// Contents lists what the dump holds, in the order in which it is loaded.
func (b Backup) Contents() string {
	b.app.T.Helper()
	var list strings.Builder
	require.NoError(b.app.T, RunPostgresTool(b.app.T.Context(), bytes.NewReader(b.dump), &list, "pg_restore", "--list"))
	return list.String()
}

// Replace drops the database, makes it anew and loads the dump bit by bit, while every process goes on trying to use it.
func (b Backup) Replace() {
	t := b.app.T
	t.Helper()
	server, err := url.Parse(b.url)
	require.NoError(t, err)
	name := strings.TrimPrefix(server.Path, "/")
	server.Path = "/postgres"
	require.NoError(t, deploy.SQL(t.Context(), server.String(), "DROP DATABASE "+name+" WITH (FORCE)"))
	require.NoError(t, deploy.SQL(t.Context(), server.String(), "CREATE DATABASE "+name))
	b.load()
}

// LoadInPlace replaces the tables under the open connections. The workers must be stopped, or it could lose a deadlock to them.
func (b Backup) LoadInPlace() {
	b.app.T.Helper()
	b.load("--clean", "--single-transaction")
}

// LoadInPlaceAndDisconnect also ends the old connections. A pool replaces them when one of their
// prepared statements fails, and which request that hits depends on which connection it gets.
func (b Backup) LoadInPlaceAndDisconnect() {
	t := b.app.T
	t.Helper()
	b.LoadInPlace()
	require.NoError(t, deploy.SQL(t.Context(), b.url, `SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
		WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`))
	b.app.awaitDatabases()
}

func (b Backup) load(options ...string) {
	a := b.app
	a.T.Helper()
	require.NoError(a.T, RunPostgresTool(a.T.Context(), bytes.NewReader(b.dump), io.Discard, "pg_restore", append(options, "--exit-on-error", "--dbname", b.url)...))
	a.awaitDatabases()
}

func (a *App) awaitDatabases() {
	a.T.Helper()
	for _, database := range a.direct.Databases {
		a.Eventually(database.Name()+" answers", func() bool { return database.Ping(a.T.Context()) == nil })
	}
}

// AwaitAnswer sends a query until no store is unavailable to it.
func (c *Client) AwaitAnswer(query string, variables ...V) (answer Reply) {
	c.t.Helper()
	c.app.Eventually("the stores answer", func() bool {
		answer = c.Try(query, variables...)
		return answer.Code() != Unavailable
	})
	require.Empty(c.t, answer.Code(), answer.Raw)
	return answer
}
