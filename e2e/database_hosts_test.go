package e2e

import (
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"

	product "github.com/refract/refract/app"
	"github.com/refract/refract/devstack/testenv"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/pg"
)

func awaitReadiness(app *apptest.App, server string, status int, body string) {
	app.T.Helper()
	app.Eventually("/readyz says "+body, func() bool {
		gotStatus, gotBody, err := apptest.Download(server + "/readyz")
		require.NoError(app.T, err)
		return gotStatus == status && gotBody == body+"\n"
	})
}

// listen opens a loopback port until the test ends.
func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// silentHost completes connections, and never reads from them.
func silentHost(t *testing.T) string { return listen(t).Addr().String() }

// inFrontOf is a proxy to a server. Each connection passes through greet, which returns what the server gets to read and write.
func inFrontOf(t *testing.T, server string, greet func(client, upstream net.Conn) net.Conn) string {
	listener := listen(t)
	forward := func(client net.Conn) {
		defer client.Close()
		upstream, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		greeted := greet(client, upstream)
		go func() {
			_, _ = io.Copy(upstream, greeted)
			_ = upstream.Close()
		}()
		_, _ = io.Copy(greeted, upstream)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go forward(client)
		}
	}()
	return listener.Addr().String()
}

// hostWith is a proxy to a server, which begins each session with some settings.
func hostWith(t *testing.T, server string, settings map[string]string) string {
	return inFrontOf(t, server, func(client, upstream net.Conn) net.Conn {
		first, _ := pgproto3.NewBackend(client, client).ReceiveStartupMessage()
		if startup, ok := first.(*pgproto3.StartupMessage); ok {
			maps.Copy(startup.Parameters, settings)
			encoded, _ := startup.Encode(nil)
			_, _ = upstream.Write(encoded)
		} else {
			_ = client.Close()
		}
		return client
	})
}

func TestAnUnresponsiveHostIsSkipped(t *testing.T) {
	app := apptest.Provide(t, apptest.Migrated)
	// The proxy and the server behind it act as two hosts.
	main, err := url.Parse(app.Settings.DatabaseURL)
	require.NoError(t, err)
	direct, err := url.Parse(app.Direct()["REFRACT_DATABASE_URL"])
	require.NoError(t, err)
	silent := silentHost(t)
	app.Settings.DatabaseURL = strings.Replace(app.Settings.DatabaseURL, main.Host, silent+","+main.Host+","+direct.Host, 1)
	app.Settings.BillDatabases = strings.ReplaceAll(app.Settings.BillDatabases, "@", "@"+silent+",")

	require.NoError(t, product.Migrate(t.Context(), app.Settings))
	awaitOutages(app, app.Settings, nil)
	app.URL = app.Serve()
	ana := app.SignUp("ana")
	app.Record(ana.OpenShop("UTC").Bill("a"))

	app.Settings.StoreTimeout = 500 * time.Millisecond
	server := app.Serve()
	awaitReadiness(app, server, http.StatusOK, "ok")
	app.Freeze("postgres")
	awaitReadiness(app, server, http.StatusOK, "ok")
	app.Restore("postgres")
}

func TestAReadOnlyDatabase(t *testing.T) {
	app := apptest.Start(t)
	app.StopWorkers()
	ana := app.SignUp("ana")
	shop, post := ana.OpenShop("UTC"), ana.Post("before")
	require.Equal(t, "bills-1", shop.Database(time.May))
	setReadOnly := func(database, value string) {
		staysWritable := app.Stores().Databases[2]
		_, err := staysWritable.Exec(t.Context(), "ALTER DATABASE "+app.Settings.Namespace+"_"+database+" SET default_transaction_read_only = "+value)
		require.NoError(t, err)
	}
	like := func(server string) string {
		return ana.At(server).Try(`mutation($id: ID!) { setLiked(postId: $id, liked: true) { __typename } }`, V{"id": post}).Code()
	}
	record := func(server string) string {
		return app.Caller("trades", auth.BillsWrite).At(server).Do(apptest.RecordBills, V{"bills": shop.Bill("a")}).Get("results.0.outcome").Str
	}

	setReadOnly("bills_1", "on")
	server := app.Serve()
	require.Equal(t, apptest.Unavailable, record(server))
	awaitReadiness(app, server, http.StatusOK, "bills-1 is unavailable (read_only)")
	awaitOutages(app, app.Settings, map[string]fault.Outage{"bills-1": fault.ReadOnly})
	setReadOnly("bills_1", "off")
	app.Eventually("bills are written again", func() bool { return record(server) != apptest.Unavailable })

	setReadOnly("postgres", "on")
	server = app.Serve()
	require.Equal(t, apptest.Unavailable, like(server))
	require.True(t, ana.At(server).Sees(post), "reads go on")
	awaitReadiness(app, server, http.StatusServiceUnavailable, "postgres is unavailable (read_only)")
	awaitOutages(app, app.Settings, map[string]fault.Outage{"postgres": fault.ReadOnly})
	require.ErrorContains(t, product.Migrate(t.Context(), app.Settings), "read-only")
	onlyRead, err := pg.Open("postgres", app.Settings.DatabaseURL, time.Minute)
	require.NoError(t, err)
	defer onlyRead.Close()
	sessionIsReadOnly := func() (is bool) {
		require.NoError(t, onlyRead.QueryRow(t.Context(), `SELECT current_setting('transaction_read_only')::boolean`).Scan(&is))
		return is
	}
	require.True(t, sessionIsReadOnly())
	setReadOnly("postgres", "off")
	app.Eventually("writes work again", func() bool { return like(server) == "" })
	awaitReadiness(app, server, http.StatusOK, "ok")
	app.Eventually("a connection on which no write failed is dropped too", func() bool { return !sessionIsReadOnly() })
}

func TestWhichHostIsChosen(t *testing.T) {
	app := apptest.Provide(t, apptest.Migrated)
	main, err := url.Parse(app.Settings.DatabaseURL)
	require.NoError(t, err)
	app.Exec(`CREATE SCHEMA standby; CREATE FUNCTION standby.pg_is_in_recovery() RETURNS boolean RETURN true`)
	hosts := strings.NewReplacer(
		"primary", hostWith(t, main.Host, map[string]string{"application_name": "primary"}),
		"read-only", hostWith(t, main.Host, map[string]string{"application_name": "read-only", "default_transaction_read_only": "on"}),
		"standby", hostWith(t, main.Host, map[string]string{"search_path": "standby,pg_catalog", "default_transaction_read_only": "on"}),
		"down", testenv.FreePort(t).Addr())
	open := func(list string) *pg.DB {
		database, err := pg.Open("postgres", strings.Replace(app.Settings.DatabaseURL, main.Host, hosts.Replace(list), 1), time.Minute)
		require.NoError(t, err)
		t.Cleanup(database.Close)
		return database
	}
	for list, want := range map[string]string{
		"standby,read-only,down,primary": "primary",
		"standby,read-only":              "read-only",
		"standby":                        "",
		"standby,down":                   "",
		"read-only,down":                 "", // which may have taken over
	} {
		var readFrom string
		err := open(list).QueryRow(t.Context(), `SHOW application_name`).Scan(&readFrom)
		require.Equal(t, want, readFrom, "%s: %v", list, err)
		require.Equal(t, want == "", fault.OutageIn(err) == fault.ReadOnly, "%s: %v", list, err)
	}

	// A primary that is demoted turns read-only under its open sessions.
	demoted := open("primary")
	session := func() (pid int) {
		require.NoError(t, demoted.QueryRow(t.Context(), `SELECT pg_backend_pid()`).Scan(&pid))
		return pid
	}
	first := session()
	require.Equal(t, first, session())
	_, err = demoted.Exec(t.Context(), `SET default_transaction_read_only = on`)
	require.NoError(t, err)
	second := session()
	require.NotEqual(t, first, second, "a process that only reads looks for the primary again")

	// A pooler may not pass the change on, and then only a refused write reveals it.
	_, err = demoted.Exec(t.Context(), `SET transaction_read_only = on; DELETE FROM users`)
	require.Equal(t, fault.ReadOnly, fault.OutageIn(err))
	require.False(t, pg.Refused(err))
	require.NotEqual(t, second, session())
	_, err = demoted.Exec(t.Context(), `DELETE FROM users`)
	require.NoError(t, err)
}
