package devstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/cenkalti/backoff/v5"
	"github.com/samber/lo"
)

// A server says how to run one store. Each kind has its own file.
type server struct {
	name string
	// derived is true of a store that can be rebuilt, and so may be wiped.
	derived bool
	// ownUser is true of a server whose command runs as ourselves even under root.
	ownUser bool
	// peerPort is true of a server that needs a second port, for others of its kind.
	peerPort bool
	// setting, if set, is the variable that tells the product where the server is, and value gives its value.
	setting string
	value   func(instance) string
	// prepare, if set, runs before each start and may fill the empty scratch folder.
	prepare func(instance) error
	// initialize, if set, gives the command that fills a new data folder.
	initialize func(in instance, data string) command
	command    func(instance) command
	// join, if set, makes the running server part of its cluster. It is tried before each ping, so it must be idempotent.
	join func(context.Context, instance) error
	// ping returns nil when the server is ready for work.
	ping func(context.Context, instance) error
	// quit asks for a prompt, clean shutdown.
	quit syscall.Signal
}

// The slowest to start comes first.
var usual = []server{search, mainPostgres(), billPostgres("bills-1"), billPostgres("bills-2"), mongodb, redisServer, embeddedKafka}

// clustered servers run only if Options.Only names them.
var clustered = slices.Concat(shardedMongo, redisCluster, []server{pgbouncer})

var servers = slices.Concat(usual, clustered, replicas)

// Clustered names, for Options.Only, a sharded MongoDB, a Redis Cluster, and a PgBouncer for the main PostgreSQL server.
func Clustered() []string { return names(clustered) }

func names(some []server) []string {
	return xslices.Map(some, func(srv server) string { return srv.name })
}

func childNames() []string { return append(names(servers), workers) }

func lookup(name string) (server, error) {
	i := slices.IndexFunc(servers, func(srv server) bool { return srv.name == name })
	if i < 0 {
		return server{}, fmt.Errorf("there is no server called %q: choose from %s", name, strings.Join(append(names(usual), workers), ", "))
	}
	return servers[i], nil
}

// resolve returns the broker or the search engine of the plan's kind, and any other server as it is.
func (p plan) resolve(srv server) server {
	switch {
	case srv.name == apacheKafka.name && p.Kafka == Apache:
		return apacheKafka
	case strings.HasPrefix(srv.name, search.name) && p.Search == Elasticsearch: // or one of its nodes
		srv.prepare, srv.command = prepareElastic, elasticCommand
	}
	return srv
}

func choose(names []string) ([]server, error) {
	if len(names) == 0 {
		return usual, nil
	}
	return lo.MapErr(names, func(name string, _ int) (server, error) { return lookup(name) })
}

// An instance is a server's ports and folders in one stack.
type instance struct {
	plan
	folder folder
	name   string
}

func (in instance) port() string { return strconv.Itoa(in.Ports[in.name]) }
func (in instance) addr() string { return loopback(in.Ports[in.name]) }
func (in instance) data() string { return filepath.Join(in.Data, in.name) }

func (in instance) freshData() string { return in.data() + ".new" }
func (in instance) peerPort() int     { return in.Ports[peerOf(in.name)] }

func peerOf(name string) string { return name + " peer" }

// other returns the instance of another server in the same stack.
func (in instance) other(name string) instance {
	in.name = name
	return in
}

func (in instance) scratch(elem ...string) string {
	return in.folder.path("scratch", in.name, filepath.Join(elem...))
}

// program returns a command for an installed program. It inherits no environment, where a stray
// PGPORT or JAVA_TOOL_OPTIONS would change the server.
func (in instance) program(name string, args ...string) command {
	bin := filepath.Join(in.Prefix, "bin")
	return command{
		Argv:         append([]string{filepath.Join(bin, name)}, args...),
		Env:          []string{"PATH=" + bin + ":/usr/bin:/bin", "HOME=" + in.scratch(), "TMPDIR=" + in.scratch(), "LC_ALL=C", "TZ=UTC"},
		Dir:          in.scratch(),
		Unprivileged: true,
	}
}

func (in instance) java(args ...string) command {
	cmd := in.program("java", args...)
	// In the C locale, Java cannot open a path that is not ASCII.
	cmd.Env = append(cmd.Env, "LC_ALL=C.UTF-8")
	return cmd
}

// start runs the server, or thaws it if it is running, and returns when it answers.
func (srv server) start(ctx context.Context, in instance) error {
	c := in.folder.child(srv.name)
	if c.running() {
		if err := c.thaw(); err != nil {
			return err
		}
		return srv.awaitReady(ctx, in)
	}
	if err := srv.stop(in.folder); err != nil {
		return err
	}
	if err := srv.layOut(ctx, in); err != nil {
		return fmt.Errorf("set up %s: %w", srv.name, err)
	}
	if _, err := c.spawn(srv.command(in)); err != nil {
		return err
	}
	return srv.awaitReady(ctx, in)
}

func (srv server) stop(f folder) error { return f.child(srv.name).stop(srv.quit) }

func (srv server) layOut(ctx context.Context, in instance) error {
	if err := recreateDir(in.scratch()); err != nil {
		return err
	}
	if srv.prepare != nil {
		if err := srv.prepare(in); err != nil {
			return err
		}
	}
	if err := handOver(in.scratch()); err != nil || exists(in.data()) {
		return err
	}

	// The data folder is renamed into place last, so that a half-initialised one is never used.
	fresh := in.freshData()
	if err := recreateDir(fresh); err != nil {
		return err
	}
	if !srv.ownUser {
		if err := handOver(fresh); err != nil {
			return err
		}
	}
	if srv.initialize != nil {
		if err := in.folder.child(srv.name).run(ctx, srv.initialize(in, fresh)); err != nil {
			return err
		}
	}
	return os.Rename(fresh, in.data())
}

// startLimit is generous because a search server on a busy machine is very slow to start.
const startLimit = 4 * time.Minute

func (srv server) awaitReady(ctx context.Context, in instance) error {
	c := in.folder.child(srv.name)
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		if !c.running() {
			return struct{}{}, backoff.Permanent(errors.New("it exited"))
		}
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		if srv.join != nil {
			if err := srv.join(ctx, in); err != nil {
				return struct{}{}, err
			}
		}
		return struct{}{}, srv.ping(ctx, in)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)), backoff.WithMaxElapsedTime(startLimit))
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%s did not start (%w): see %s", srv.name, err, c.log)
}
