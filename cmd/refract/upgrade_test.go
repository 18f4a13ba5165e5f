package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/devstack"
	"github.com/refract/refract/internal/testenv"
)

var newRelease = flag.String("record", "", "record this release under a name in testdata/releases")

// A recording is what a release left beside its dumps: the messages that its broker still held, and its answers once it had handled them.
type recording struct {
	Messages []apptest.Message
	Answers  []recordedAnswer
}

type recordedAnswer struct {
	Caller, Query string
	Answer        json.RawMessage
}

// Clients store cursors too, so every release seals them with one secret.
var sameSeal = apptest.Option{"SEAL_SECRET": someSecret}

func TestWhatEachReleaseStoredStillOpens(t *testing.T) {
	if *newRelease != "" {
		recordRelease(t, filepath.Join("testdata", "releases", *newRelease))
		return
	}
	t.Parallel()
	releases, err := filepath.Glob("testdata/releases/*")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, folder := range releases {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			var recorded recording
			require.NoError(t, json.Unmarshal([]byte(read(filepath.Join(folder, "recording.json"))), &recorded))
			require.NotEmpty(t, recorded.Answers)
			deployment := apptest.Provide(t, restored(folder), sameSeal)
			variables := deployment.Environment()

			succeed(t, variables, "migrate")
			deployment.StartWorkers()
			deployment.Publish(recorded.Messages...)
			succeed(t, variables, "rebuild", "all")
			deployment.CloseWindows()
			deployment.CatchUp()

			deployment.URL = deployment.Serve()
			for _, want := range recorded.Answers {
				assert.JSONEq(t, string(want.Answer), deployment.Caller(want.Caller).Try(want.Query).Raw, want.Query)
			}
			require.Zero(t, deployment.Number(`SELECT count(*) FROM dead_letters`))
		})
	}
}

func dumpOf(folder, database string) string { return filepath.Join(folder, database+".sql.gz") }

func restored(folder string) testenv.Schema {
	restore := func(ctx context.Context, database, url string) error {
		dump, err := gzip.NewReader(bytes.NewReader([]byte(read(dumpOf(folder, database)))))
		if err != nil {
			return err
		}
		return runPostgresTool(ctx, dump, io.Discard, "psql", "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file=-", url)
	}
	return testenv.Schema{
		Fingerprint: fmt.Sprintf("%x", sha256.Sum256([]byte(read(dumpOf(folder, "postgres"))))),
		Main:        func(ctx context.Context, url string) error { return restore(ctx, "postgres", url) },
		Bills:       func(context.Context, string) error { return nil },
		Prepare: func(ctx context.Context, url string, n int) error {
			return restore(ctx, fmt.Sprint("bills-", n+1), url)
		},
	}
}

func runPostgresTool(ctx context.Context, input io.Reader, output io.Writer, name string, args ...string) error {
	servers, err := devstack.Install(ctx, nil)
	if err != nil {
		return err
	}
	tool := exec.CommandContext(ctx, filepath.Join(servers, "bin", name), args...)
	tool.Stdin, tool.Stdout, tool.Stderr = input, output, os.Stderr
	return tool.Run()
}
