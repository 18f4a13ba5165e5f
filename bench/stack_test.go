package bench

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/app"
	"github.com/refract/refract/devstack"
	"github.com/refract/refract/devstack/storetest"
	"github.com/refract/refract/e2e/deploy"
)

// stack is the local stack's stores, with commits that reach the disk.
type stack struct {
	b           *testing.B
	binary, dir string
	variables   map[string]string
}

func build(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "refract")
	output, err := exec.Command("go", "build", "-o", binary, "../cmd/refract").CombinedOutput()
	require.NoError(b, err, "%s", output)
	return binary
}

// startStack keeps its data if DIR names a folder for them.
func startStack(b *testing.B) *stack {
	s := &stack{b: b, binary: build(b), dir: os.Getenv("DIR")}
	if s.dir == "" {
		var err error
		s.dir, err = os.MkdirTemp("/tmp", "refract-bench-") // under root, the servers could not enter b.TempDir
		require.NoError(b, err)
		b.Cleanup(func() { require.NoError(b, os.RemoveAll(s.dir)) })
	}
	servers, err := devstack.Start(b.Context(), devstack.Options{Dir: s.dir, Broker: []string{s.binary, "broker"}})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, servers.Stop()) })
	s.variables = servers.Settings()
	for _, name := range deploy.Databases {
		// PostgreSQL's defaults suit a far smaller data set.
		for _, setting := range []string{"shared_buffers = '1GB'", "max_wal_size = '8GB'", "work_mem = '16MB'"} {
			require.NoError(b, deploy.SQL(b.Context(), storetest.Address(s.variables, name), "ALTER SYSTEM SET "+setting))
		}
		s.drill("stop", name)
		s.drill("start", name)
	}
	return s
}

func (s *stack) drill(action, name string) {
	require.NoError(s.b, devstack.Drill(s.b.Context(), s.dir, action, name))
}

type deployment struct {
	*stack
	*deploy.Deployment
	settings    app.Settings
	stores      *app.Stores
	serve, work *child
	tokens      sync.Map
	// via is nil for the usual client.
	via *lean
}

func (s *stack) deploy(name string) *deployment {
	deployed, err := deploy.New(s.b.Context(), s.binary, name, s.variables)
	require.NoError(s.b, err)
	d := &deployment{stack: s, Deployment: deployed}
	d.settings, err = app.ReadSettings(d.Variables)
	require.NoError(s.b, err)
	d.stores, err = app.Open(d.settings)
	require.NoError(s.b, err)
	s.b.Cleanup(d.stores.Close)
	return d
}

func (d *deployment) exec(database string, scripts ...string) {
	for _, script := range scripts {
		require.NoError(d.b, d.SQL(d.b.Context(), database, script))
	}
}

// start returns when the workers have filled every read model.
func (d *deployment) start() *deployment {
	d.work = launch(d.b, d.Environment(nil), d.binary, "work")
	require.NoError(d.b, app.AwaitProjections(d.b.Context(), d.settings))
	d.serve = launch(d.b, d.Environment(nil), d.binary, "serve").await("/readyz")
	return d
}

// roles names the two processes, which otherwise have the same program name as the broker.
func (d *deployment) roles() map[int]string {
	return map[int]string{d.serve.pid: "serve", d.work.pid: "work"}
}

func (d *deployment) awaitWorkers() {
	copies, err := d.stores.Engine().Copies(d.b.Context())
	require.NoError(d.b, err)
	for range 2 { // the second time, for the events that the first ones caused
		require.NoError(d.b, d.stores.Kafka.Await(d.b.Context(), time.Hour, d.stores.Databases, d.stores.Consumers(copies)...))
	}
}

func (d *deployment) number(query string) (number int) {
	require.NoError(d.b, d.stores.Main.QueryRow(d.b.Context(), query).Scan(&number))
	return number
}

// run returns what a command printed, how long it took, and the most memory that it held, in MB.
func (d *deployment) run(args ...string) (output string, took time.Duration, megabytes float64) {
	command, start := exec.Command(d.binary, args...), time.Now()
	var stdout, stderr bytes.Buffer
	command.Env, command.Stdout, command.Stderr = d.Environment(nil), &stdout, &stderr
	require.NoError(d.b, command.Start())
	peak := watchMemory(command.Process.Pid)
	require.NoError(d.b, command.Wait(), "%v: %s", args, &stderr)
	return stdout.String(), time.Since(start), peak()
}

// startSmall deploys on a new stack, with one person: the owner of every merchant.
func startSmall(b *testing.B) *deployment {
	d := startStack(b).deploy("bench").start()
	d.as(merchantOwner).do(`mutation { createProfile(input: {handle: "owner", displayName: "Owner"}) { __typename } }`, nil)
	return d
}

func setting(name, otherwise string) string { return cmp.Or(os.Getenv(name), otherwise) }
