// Package devstack installs and runs Refract's stores as private servers on loopback.
//
// A stack lives in one folder, and everything needed to control it is written there. That lets
// another process run a drill on it, and lets the next start clean up after a crash.
package devstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
)

// Options say where and how to run a stack.
type Options struct {
	// Dir holds the data and the logs. It is created if need be.
	Dir string
	// Progress, if set, receives short lines for a person to read.
	Progress io.Writer
	// Broker is a command that calls RunBroker. It is given "--dir D --port N".
	Broker []string
	// Kafka is the kind of broker. Empty means the one whose data the folder holds, or else Embedded.
	Kafka Kafka
	// Search is the kind of engine, chosen in the same way. The default is OpenSearch.
	Search Search
	// Only names the servers to run. Empty means all but the Clustered ones.
	Only []string
	// Disposable trades durability for speed: nothing is synced, and no data outlives the stack.
	Disposable bool
}

// A Stack is a running set of servers.
type Stack struct {
	folder  folder
	lock    *flock.Flock
	plan    plan
	secrets secrets
	ports   []*Port

	stopOnce sync.Once
	stopErr  error
}

// Start installs the servers if need be, starts them side by side and returns when all answer.
// The context bounds the start only: the servers run until Stop.
func Start(ctx context.Context, opts Options) (*Stack, error) {
	chosen, err := choose(opts.Only)
	if err != nil {
		return nil, err
	}
	dir, err := createFolder(opts.Dir)
	if err != nil {
		return nil, err
	}
	s := &Stack{folder: dir, lock: flock.New(dir.path(stackLock))}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the stack's folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("a local stack is already running in %s: stop it, or choose another folder", dir)
	}
	if err := s.start(ctx, opts, chosen); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// InUse reports whether a stack is starting, running or stopping in dir. It tries the folder's
// lock, so a Start at that very moment may be refused.
func InUse(dir string) bool {
	lock := flock.New(folder(dir).path(stackLock))
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}

func (s *Stack) start(ctx context.Context, opts Options, chosen []server) error {
	say := newProgress(opts.Progress)
	s.plan.Disposable = opts.Disposable
	if slices.ContainsFunc(childNames(), func(name string) bool { return s.folder.child(name).running() }) {
		say("Stopping what an earlier run left behind…")
	}
	if err := s.clear(); err != nil {
		return err
	}
	if err := s.makePlan(ctx, opts, chosen); err != nil {
		return err
	}

	say("Starting %s…", strings.Join(names(chosen), ", "))
	group, ctx := errgroup.WithContext(ctx)
	for _, srv := range chosen {
		group.Go(func() error {
			began := time.Now()
			s.folder.child(srv.name).rotateLog()
			if err := s.plan.resolve(srv).start(ctx, s.instance(srv.name)); err != nil {
				return err
			}
			say("  %s is ready (%.1f s)", srv.name, time.Since(began).Seconds())
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return s.folder.writePlan(s.plan)
}

func (s *Stack) makePlan(ctx context.Context, opts Options, chosen []server) (err error) {
	if s.plan.Prefix, err = Install(ctx, opts.Progress); err != nil {
		return err
	}
	if s.secrets, err = s.folder.secrets(); err != nil {
		return err
	}
	if s.plan.Owner, err = identify(os.Getpid()); err != nil {
		return err
	}
	if s.plan.Broker, err = resolveCommand(opts.Broker); err != nil {
		return err
	}
	if s.plan.Data, err = s.folder.dataFolder(opts.Disposable); err != nil {
		return err
	}
	if s.plan.Kafka, err = chooseKafka(opts.Kafka, s.instance(apacheKafka.name).data()); err != nil {
		return err
	}
	if s.plan.Kafka == Apache {
		if s.plan.KafkaPrefix, err = InstallApacheKafka(ctx, opts.Progress); err != nil {
			return err
		}
	}
	if s.plan.Search, err = chooseSearch(opts.Search, s.instance(search.name).data()); err != nil {
		return err
	}
	if s.plan.Search == Elasticsearch {
		if s.plan.SearchPrefix, err = InstallElasticsearch(ctx, opts.Progress); err != nil {
			return err
		}
	}
	s.plan.Password = s.secrets.Postgres
	return s.reservePorts(chosen)
}

// reservePorts reuses the last run's ports where it can, so that an env file that a shell has loaded stays valid.
func (s *Stack) reservePorts(chosen []server) error {
	var earlier map[string]int
	_ = readJSON(s.folder.path(portsFile), &earlier) // without it, any ports will do
	s.plan.Ports = map[string]int{}
	wanted := names(chosen)
	for _, srv := range chosen {
		if s.plan.resolve(srv).peerPort {
			wanted = append(wanted, peerOf(srv.name))
		}
	}
	for _, name := range wanted {
		port, err := reserveAgain(earlier[name])
		if err != nil {
			return err
		}
		s.ports = append(s.ports, port)
		s.plan.Ports[name] = port.Number
	}
	return writeJSON(s.folder.path(portsFile), s.plan.Ports)
}

func (s *Stack) instance(name string) instance {
	return instance{plan: s.plan, folder: s.folder, name: name}
}

// Stop ends every child, including those that a drill froze or restarted, and waits for them.
// It may be called more than once.
func (s *Stack) Stop() error {
	s.stopOnce.Do(func() {
		s.stopErr = s.clear()
		for _, port := range s.ports {
			port.Release()
		}
		s.stopErr = errors.Join(s.stopErr, s.lock.Unlock())
	})
	return s.stopErr
}

// Thaw resumes every server that a drill froze.
func (s *Stack) Thaw() error {
	return errors.Join(xslices.Map(servers, func(srv server) error { return s.folder.child(srv.name).thaw() })...)
}

// clear leaves the folder with nothing running in it, whoever started it.
func (s *Stack) clear() error {
	// Without this lock, a drill in progress could start a server again.
	unlock, err := lockFile(context.Background(), s.folder.path(drillLock))
	if err != nil {
		return err
	}
	defer unlock()

	errs := []error{removeIfPresent(s.folder.path(envFile)), removeIfPresent(s.folder.path(planFile))}
	// The workers stop first, with every store thawed, so that they can finish their batches.
	errs = append(errs, s.Thaw(), stopWorkers(s.folder))

	var group errgroup.Group
	for _, srv := range servers {
		group.Go(func() error { return srv.stop(s.folder) })
	}
	if err := errors.Join(append(errs, group.Wait())...); err != nil || !s.plan.Disposable {
		return err
	}
	return s.folder.dropData()
}

// newProgress returns a printer of whole lines that goroutines can share.
func newProgress(w io.Writer) func(format string, args ...any) {
	if w == nil {
		w = io.Discard
	}
	var mu sync.Mutex
	return func(format string, args ...any) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = fmt.Fprintf(w, format+"\n", args...)
	}
}
