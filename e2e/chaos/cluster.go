package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/samber/lo"

	"github.com/refract/refract/devstack/testenv"
	"github.com/refract/refract/e2e/deploy"
)

// stack is what all seeds share: the program, and the local stack's servers.
type stack struct {
	binary, dir string
	settings    map[string]string
	// isOnRelease says that the program is the last release's.
	isOnRelease bool
}

var linked = append([]string{"kafka", "mongo", "redis", "search"}, deploy.Databases...)

// cluster is a deployment with two servers and two workers.
type cluster struct {
	*deploy.Deployment
	dir              string
	isOnRelease      bool
	servers, workers []*process
}

// process is a server or a worker, with a link of its own to each store.
type process struct {
	*deploy.Process
	role, name string
	log        *os.File
	links      map[string]*testenv.Proxy
}

// startCluster returns a cluster that must be closed, even with an error.
func startCluster(ctx context.Context, on stack, name string, options map[string]string) (c *cluster, err error) {
	c = &cluster{dir: on.dir, isOnRelease: on.isOnRelease}
	if c.Deployment, err = deploy.New(ctx, on.binary, name, lo.Assign(on.settings, options, map[string]string{"REFRACT_KAFKA_PARTITIONS": "2"})); err != nil {
		return c, err
	}
	return c, errors.Join(c.add(&c.servers, "serve"), c.add(&c.servers, "serve"), c.add(&c.workers, "work"), c.add(&c.workers, "work"))
}

func (c *cluster) add(to *[]*process, role string) (err error) {
	p, hosts := &process{role: role, name: fmt.Sprint(role, "-", len(*to)+1), links: map[string]*testenv.Proxy{}}, map[string]string{}
	for _, store := range linked {
		if strings.Contains(c.Stores[store].Host, ",") { // replicas are reached directly
			continue
		}
		if p.links[store], err = testenv.NewProxy(store, c.Stores[store].Host); err != nil {
			return err
		}
		if store == "kafka" {
			p.links[store].PoseAsBroker()
		}
		hosts[store] = p.links[store].Addr()
	}
	if p.log, err = os.Create(c.logPath(p.name + ".log")); err != nil {
		return err
	}
	if p.Process, err = deploy.Launch(c.Environment(hosts), p.log, c.Binary, role); err == nil {
		*to = append(*to, p)
	}
	return err
}

func (c *cluster) processes() []*process { return slices.Concat(c.servers, c.workers) }

// close drops the indexes, which the next start of the search engine would otherwise have to open.
func (c *cluster) close() {
	for _, p := range c.processes() {
		_ = p.Kill()
		p.Close()
		_ = p.log.Close()
		for _, link := range p.links {
			link.Close()
		}
	}
	if c.Deployment != nil {
		_ = c.dropIndexes(context.Background())
	}
}

func (c *cluster) logPath(name string) string { return filepath.Join(c.dir, "logs", c.Name+"-"+name) }

func (c *cluster) dropIndexes(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return testenv.DropIndexes(ctx, c.Stores["search"], c.Name)
}

func (p *process) freeze() error { return p.Signal(syscall.SIGSTOP) }
func (p *process) thaw() error   { return p.Signal(syscall.SIGCONT) }
