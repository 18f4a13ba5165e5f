package main

import (
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/devstack/storetest"
	"github.com/refract/refract/devstack/testenv"
	"github.com/refract/refract/internal/auth"
)

const (
	anyPort    = "--listen=127.0.0.1:0"
	someSecret = "a secret of thirty-two characters"
)

func TestHelp(t *testing.T) {
	for args, want := range map[string]string{
		"":                "migrate",
		"help":            "migrate",
		"help token":      "--ttl",
		"shards move -h":  "Examples:\n  refract shards move 50 bills-2",
		"--version":       ", commit ",
		"dev --help":      "--no-demo",
		"dev wipe --help": "One of mongo, redis, kafka, search.",
	} {
		help := succeed(t, nil, strings.Fields(args)...)
		require.Contains(t, help, want, args)
		require.NotContains(t, help, "broker", args)
	}
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	require.NoError(t, kong.Visit(newParser(t.Context()).Model.Node, func(part kong.Visitable, next kong.Next) error {
		if command, ok := part.(*kong.Node); ok && command.Type == kong.CommandNode && !command.Hidden {
			require.NotEmpty(t, examplesOf(command), command.FullPath())
		}
		return next(nil)
	}))
	for _, example := range examples {
		_, err := newParser(t.Context()).Parse(strings.Fields(example)[1:])
		require.NoError(t, err, example)
	}
}

func TestWrongUsage(t *testing.T) {
	for want, args := range map[string][]string{
		"launch (see refract --help)":   {"launch"},
		"(see refract dev stop --help)": {"dev", "stop"},
		`"workers" but got "oracle"`:    {"dev", "freeze", "oracle"},
		`"search" but got "postgres"`:   {"dev", "wipe", "postgres"},
		"such as 127.0.0.1:8080":        {"dev", "--listen", "8080"},
		`"apache" but got "pulsar"`:     {"dev", "--kafka", "pulsar"},
		"not a host and a port":         {"serve", "--listen", "127.0.0.1:99999"},
		`expected "<subject>"`:          {"token"},
		"must not be empty":             {"token", ""},
		"--scope must be one of":        {"token", "ana", "--scope", "root"},
		"--ttl must be positive":        {"token", "ana", "--ttl", "0s"},
	} {
		expectRefusal(t, launch(t, nil, args...).wait(t), exitWrongUsage, want)
	}
}

func TestTokenFromTheSecret(t *testing.T) {
	token := succeed(t, []string{"REFRACT_TOKEN_SECRET=" + someSecret}, "token", "ana", "--scope", "admin", "--scope", "bills:write", "--ttl", "5h")
	caller, err := auth.NewTokens(someSecret).Check(t.Context(), "Bearer "+token)
	require.NoError(t, err)
	require.Equal(t, "ana", caller.Subject)
	require.Equal(t, []auth.Scope{"admin", "bills:write"}, caller.Scopes)
	require.WithinDuration(t, time.Now().Add(5*time.Hour), caller.ExpiresAt, patience)

	expectRefusal(t, launch(t, []string{"REFRACT_TOKEN_SECRET=short"}, "token", "ana").wait(t), exitFailed, "at least 32")
}

func TestNoStackIsRunning(t *testing.T) {
	dir := storetest.Dir(t)
	for _, args := range [][]string{{"token", "ana"}, {"migrate"}, {"dev", "stop", "redis"}} {
		expectRefusal(t, launch(t, nil, append(args, "--dir", dir)...).wait(t), exitFailed, "no local stack is running", dir)
	}
}

func TestMissingSettingIsNamed(t *testing.T) {
	closed := testenv.FreePort(t).Addr()
	all := map[string]string{
		"REFRACT_DATABASE_URL": "postgres://" + closed, "REFRACT_MONGO_URL": "mongodb://" + closed, "REFRACT_REDIS_URL": "redis://" + closed,
		"REFRACT_SEARCH_URL": "http://" + closed, "REFRACT_KAFKA_BROKERS": closed, "REFRACT_TOKEN_SECRET": someSecret, "REFRACT_SEAL_SECRET": someSecret,
	}
	stores := []string{"REFRACT_DATABASE_URL", "REFRACT_MONGO_URL", "REFRACT_REDIS_URL", "REFRACT_SEARCH_URL"}
	for role, needs := range map[string][]string{
		"serve " + anyPort: slices.Concat(stores, []string{"REFRACT_TOKEN_SECRET", "REFRACT_SEAL_SECRET"}),
		"work":             slices.Concat(stores, []string{"REFRACT_KAFKA_BROKERS"}),
		"migrate":          {"REFRACT_DATABASE_URL"},
	} {
		for _, missing := range needs {
			variables := environment(lo.OmitByKeys(all, []string{missing}))
			expectRefusal(t, launch(t, variables, strings.Fields(role)...).wait(t), exitFailed, missing)
		}
	}
}

func TestTakenPort(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	got := launch(t, nil, "dev", "--dir", storetest.Dir(t), "--listen", taken.Addr().String()).wait(t)
	expectRefusal(t, got, exitFailed, taken.Addr().String(), "already in use", "--listen")
	require.Empty(t, got.stdout, "nothing should have been started")
}

func TestMissingCondaTool(t *testing.T) {
	bare := []string{"REFRACT_CACHE_DIR=" + storetest.Dir(t), "PATH=", "MAMBA_EXE=", "CONDA_EXE="}
	expectRefusal(t, launch(t, bare, "dev", "--dir", storetest.Dir(t), anyPort).wait(t), exitFailed, "install micromamba, mamba or conda")
}

func TestPlaygroundAddress(t *testing.T) {
	require.Equal(t, "localhost:8080", browsable("[::]:8080"))
	require.Equal(t, "127.0.0.1:8080", browsable("127.0.0.1:8080"))
}
