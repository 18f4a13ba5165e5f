package main

import (
	"context"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/app"
	"github.com/refract/refract/devstack"
	"github.com/refract/refract/devstack/storetest"
	"github.com/refract/refract/devstack/testenv"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/e2e/deploy"
)

const sourceEnv = `set -a; . "$0"`

// This is one long test, because every start of the search server takes seconds.
func TestDev(t *testing.T) {
	dir := storetest.Dir(t)
	t.Cleanup(func() { stopLeftovers(t, dir) })
	first := startDev(t, dir)
	require.Contains(t, first.output(), "Loading the demo data")
	for _, step := range []struct {
		name string
		run  func(*testing.T, runningStack)
	}{
		{"the printed address and tokens work", testWelcome},
		{"other commands find the stack", testCommandsFindTheStack},
		{"serve and work run from the env file", testRolesFromTheEnvFile},
		{"one database plays both roles", testSingleDatabase},
		{"freeze and thaw", testFreeze},
		{"stop and start", testStop},
		{"wipe", testWipe},
		{"a crash is reported", testCrashIsReported},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(t, first) }) {
			return
		}
	}

	loaded, leftovers, word := first.loadEnv(t, sourceEnv), first.pids(t, "*"), first.post(t)
	first.end(t, syscall.SIGKILL)
	// People often restart from a shell that has loaded the env file.
	second := startDev(t, dir, loaded...)

	t.Run("the start after kill -9 has the data", func(t *testing.T) {
		expectGone(t, leftovers)
		require.NotContains(t, second.output(), "Loading the demo data")
		require.NotContains(t, second.output(), "from the environment")
		visitor{second.url, first.person, first.owner}.awaitPost(t, word)
		storetest.Expect(t, second.settings, "postgres", true)
	})
	t.Run("Ctrl-C leaves nothing", func(t *testing.T) {
		second.drill(t, "freeze", "postgres", "mongo", "workers")
		running := second.pids(t, "*")
		got := second.end(t, syscall.SIGINT)
		require.Zero(t, got.code, got.stderr)
		expectGone(t, running)
		require.NoFileExists(t, filepath.Join(dir, "env"))
	})
	for _, output := range []string{first.output(), read(filepath.Join(dir, "logs", "workers.log.previous")), read(filepath.Join(dir, "logs", "workers.log"))} {
		require.NotContains(t, output, "DATA RACE")
	}
}

func testWelcome(t *testing.T, s runningStack) {
	status, _, err := apptest.Download(s.url)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, status)
	// The stores have their real time-outs here, which a busy machine can miss.
	eventually(t, "the demo data show", func(t *assert.CollectT) { s.expectDemo(t) })
}

func testCommandsFindTheStack(t *testing.T, s runningStack) {
	token := succeed(t, nil, "token", "ben", "--dir", s.dir)
	eventually(t, "the token is accepted", func(t *assert.CollectT) {
		require.Equal(t, "ben", s.ask(t, token, `{ me { handle } }`).Get("me.handle").Str)
	})
	require.Contains(t, succeed(t, nil, "migrate", "--dir", s.dir), "up to date")
	expectRefusal(t, launch(t, nil, "dev", "--dir", s.dir, anyPort).wait(t), exitFailed, "already running")
}

func testRolesFromTheEnvFile(t *testing.T, s runningStack) {
	variables := s.loadEnv(t, sourceEnv)
	require.ElementsMatch(t, environment(s.settings), variables)
	require.ElementsMatch(t, variables, s.loadEnv(t, `export $(cat "$0")`))

	s.drill(t, "stop", "workers")
	defer s.drill(t, "start", "workers")
	serve, work := launch(t, variables, "serve", anyPort), launch(t, variables, "work")
	v := s.visitor
	v.url = servedAt(t, serve)
	v.awaitPost(t, v.post(t))
	for _, role := range []*process{serve, work} {
		expectExit(t, role.end(t, syscall.SIGTERM), 0)
	}
}

func testSingleDatabase(t *testing.T, s runningStack) {
	require.NoError(t, deploy.SQL(t.Context(), s.settings["REFRACT_DATABASE_URL"], "CREATE DATABASE single"))
	given := maps.Clone(s.settings)
	delete(given, "REFRACT_BILL_DATABASES")
	given["REFRACT_DATABASE_URL"] = strings.Replace(given["REFRACT_DATABASE_URL"], "/postgres?", "/single?", 1)
	given["REFRACT_NAMESPACE"] = "single"
	variables := environment(given)
	for range 2 {
		succeed(t, variables, "migrate")
	}

	// Calling this step of `dev` saves a third start of the whole stack.
	settings, err := app.ReadSettings(given)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "data"), 0o700))
	require.NoError(t, upCommand{NoDemo: true}.prepare(t.Context(), settings, dir))
	v := s.visitor
	v.url = servedAt(t, launch(t, variables, "serve", anyPort))
	eventually(t, "the server answers", func(t *assert.CollectT) {
		require.Equal(t, "null", v.ask(t, v.person, `{ me { handle } }`).Get("me").Raw)
	})

	// Twice, as after a load that was cut short.
	for range 2 {
		require.NoError(t, upCommand{}.prepare(t.Context(), settings, dir))
		require.NoError(t, os.Remove(filepath.Join(dir, "data", "demo-loaded")))
	}
	launch(t, variables, "work")
	eventually(t, "the demo data show", func(t *assert.CollectT) { v.expectDemo(t) })
}

func testFreeze(t *testing.T, s runningStack) {
	for _, name := range storetest.Names {
		storetest.Mark(t, s.settings, name)
		s.drill(t, "freeze", name)
		storetest.ExpectSilence(t, s.settings, name)
		s.drill(t, "start", name)
		storetest.Expect(t, s.settings, name, true)
	}
	s.awaitPost(t, s.post(t))
}

// testStop leaves out the search server, whose slow restart comes in the wipe and in the second start.
func testStop(t *testing.T, s runningStack) {
	names := slices.DeleteFunc(slices.Clone(storetest.Names), func(name string) bool { return name == "search" || name == "postgres" })
	for _, name := range names {
		running := s.pids(t, name)
		s.drill(t, "stop", name)
		expectGone(t, running)
	}
	word := s.post(t)
	s.drill(t, "stop", "postgres")
	for _, name := range append(names, "postgres") {
		s.drill(t, "start", name)
		storetest.Expect(t, s.settings, name, true)
	}
	s.awaitPost(t, word)
}

func testWipe(t *testing.T, s runningStack) {
	for _, name := range storetest.Derived {
		s.drill(t, "wipe", name)
		storetest.Expect(t, s.settings, name, false)
	}
	s.awaitPost(t, s.post(t))
}

func testCrashIsReported(t *testing.T, s runningStack) {
	require.NotContains(t, s.output(), "has exited", "a drill is not reported as a crash")
	require.NoError(t, syscall.Kill(int(s.pids(t, "redis")[0]), syscall.SIGKILL))
	require.Contains(t, s.await(t, `(the redis process has exited.*)\n`), "dev start redis --dir")
	s.drill(t, "start", "redis")
}

func TestWaitEndsWhenTheWorkersDie(t *testing.T) {
	t.Setenv(asRefract, "1")
	stack, err := devstack.Start(t.Context(), devstack.Options{Dir: storetest.Dir(t), Only: []string{"redis"}})
	require.NoError(t, err)
	defer func() { require.NoError(t, stack.Stop()) }()
	require.NoError(t, stack.StartWorkers(t.Context(), []string{os.Args[0], "work"}, []string{"REFRACT_KAFKA_BROKERS="}))

	closed := testenv.FreePort(t).Addr()
	settings, err := app.ReadSettings(map[string]string{
		"REFRACT_DATABASE_URL": "postgres://" + closed, "REFRACT_MONGO_URL": "mongodb://" + closed,
		"REFRACT_REDIS_URL": "redis://" + closed, "REFRACT_SEARCH_URL": "http://" + closed,
	})
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	log := stack.Log("workers")
	require.EqualError(t, awaitReadModels(ctx, settings, stack.Watch(ctx), log), "the workers process has exited: see "+log)
	require.Contains(t, read(log), "REFRACT_KAFKA_BROKERS is not set")
}

func servedAt(t *testing.T, serve *process) string {
	t.Helper()
	return "http://" + serve.await(t, `serving address=(\S+)\n`) + "/"
}
