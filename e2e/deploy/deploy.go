// Package deploy runs the refract binary on a local stack, for the benchmark and the chaos run.
package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/samber/lo"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/devstack/storetest"
	"github.com/refract/refract/internal/store/storeurl"
)

// Databases names the stack's PostgreSQL servers, the main one first.
var Databases = []string{"postgres", "bills-1", "bills-2"}

// Deployment has databases and a namespace of its own. Its rate limit is counted, but too high to reach.
type Deployment struct {
	Binary, Name string
	// Fresh is false if an earlier run has left its databases.
	Fresh     bool
	Variables map[string]string
	// Stores holds the address of every store.
	Stores map[string]*url.URL
}

// New creates and migrates the databases on the stack that the variables name.
func New(ctx context.Context, binary, name string, variables map[string]string) (d *Deployment, err error) {
	d = &Deployment{Binary: binary, Name: name, Variables: variables, Stores: map[string]*url.URL{"kafka": {Host: variables["REFRACT_KAFKA_BROKERS"]}}}
	for _, store := range append([]string{"mongo", "redis", "search"}, Databases...) {
		u, err := storeurl.Parse(storetest.Address(variables, store)) // net/url refuses a list of hosts
		if err != nil {
			return nil, err
		}
		d.Stores[store] = &url.URL{Scheme: u.Scheme, User: u.User, Host: strings.Join(u.Hosts, ","), Path: u.Path, RawQuery: u.Options.Encode()}
	}
	err = d.SQL(ctx, "postgres", "SELECT count(*) = 0 FROM pg_database WHERE datname = '"+name+"'", &d.Fresh)
	for _, database := range Databases {
		if err == nil && d.Fresh {
			err = d.SQL(ctx, database, "CREATE DATABASE "+name)
		}
		d.Stores[database].Path = "/" + name
	}
	if d.Variables = d.variables(nil); err == nil {
		_, err = d.Run(ctx, "migrate")
	}
	return d, err
}

func (d *Deployment) variables(hosts map[string]string) map[string]string {
	address := func(store string) string {
		target := *d.Stores[store]
		target.Host = cmp.Or(hosts[store], target.Host)
		return target.String()
	}
	return lo.Assign(d.Variables, map[string]string{
		"REFRACT_NAMESPACE": d.Name, "REFRACT_RATE_LIMIT": "1000000000", "REFRACT_KAFKA_BROKERS": cmp.Or(hosts["kafka"], d.Stores["kafka"].Host),
		"REFRACT_DATABASE_URL": address("postgres"), "REFRACT_BILL_DATABASES": "bills-1=" + address("bills-1") + ",bills-2=" + address("bills-2"),
		"REFRACT_MONGO_URL": address("mongo"), "REFRACT_REDIS_URL": address("redis"), "REFRACT_SEARCH_URL": address("search"),
	})
}

// Environment is for a process that reaches some stores at other hosts, such as proxies.
func (d *Deployment) Environment(hosts map[string]string) []string {
	return lo.MapToSlice(d.variables(hosts), func(name, value string) string { return name + "=" + value })
}

// Run returns what a command printed, even if it failed. The command is killed when ctx ends.
func (d *Deployment) Run(ctx context.Context, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, d.Binary, args...)
	command.Env = d.Environment(nil)
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%v: %w: %s", args, err, exit.Stderr[max(0, len(exit.Stderr)-400):])
	}
	return output, err
}

// SQL runs a statement without Refract's time-outs, and scans its row if there are destinations.
func (d *Deployment) SQL(ctx context.Context, database, statement string, into ...any) error {
	return SQL(ctx, d.Stores[database].String()+"&target_session_attrs=primary", statement, into...)
}

// SQL is the method of that name, for any database.
func SQL(ctx context.Context, url, statement string, into ...any) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	if len(into) > 0 {
		err = conn.QueryRow(ctx, statement).Scan(into...)
	} else {
		_, err = conn.Exec(ctx, statement)
	}
	return cmp.Or(err, conn.Close(ctx))
}

// Process is a server or a worker, which keeps its ports when it is restarted.
type Process struct {
	Listen, Admin *devstack.Port
	command       func() *exec.Cmd
	running       *exec.Cmd
}

// Launch starts a program on free ports.
func Launch(environment []string, log io.Writer, program string, args ...string) (p *Process, err error) {
	p = &Process{}
	for _, port := range []**devstack.Port{&p.Listen, &p.Admin} {
		if *port, err = devstack.ReservePort(); err != nil {
			return nil, err
		}
	}
	p.command = func() *exec.Cmd {
		command := exec.Command(program, args...)
		command.Env = append(slices.Clone(environment), "REFRACT_LISTEN="+p.Listen.Addr(), "REFRACT_ADMIN_LISTEN="+p.Admin.Addr())
		command.Stderr = log
		return command
	}
	return p, p.Start()
}

// Start is for a process that was killed.
func (p *Process) Start() error {
	command := p.command()
	err := command.Start()
	if err == nil {
		p.running = command
	}
	return err
}

func (p *Process) PID() int { return p.running.Process.Pid }

func (p *Process) Signal(signal syscall.Signal) error { return p.running.Process.Signal(signal) }

// Kill fails if the process had already exited.
func (p *Process) Kill() error {
	if p.end(syscall.SIGKILL) {
		return errors.New("the process had crashed")
	}
	return nil
}

// Restart stops the process gracefully, and starts it again.
func (p *Process) Restart() error {
	if err := p.Stop(); err != nil {
		return err
	}
	return p.Start()
}

// Stop is graceful.
func (p *Process) Stop() error {
	stopping := p.running
	if p.end(syscall.SIGTERM); !stopping.ProcessState.Success() {
		return fmt.Errorf("the process stopped with %s", stopping.ProcessState)
	}
	return nil
}

// Close stops the process gracefully, and frees its ports.
func (p *Process) Close() {
	p.end(syscall.SIGTERM)
	p.Listen.Release()
	p.Admin.Release()
}

func (p *Process) end(signal syscall.Signal) (exited bool) {
	if p.running == nil {
		return false
	}
	defer func() { p.running = nil }()
	_ = p.Signal(signal)
	_ = p.running.Wait()
	return p.running.ProcessState.Exited()
}
