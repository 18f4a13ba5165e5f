package main

import (
	"cmp"
	"context"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/e2e/chaos/history"
	"github.com/refract/refract/e2e/deploy"
	"github.com/refract/refract/internal/store/storeurl"
)

// pair is a PostgreSQL primary and its standby.
type pair struct {
	stack
	primary, standby string
}

func (on stack) pairOf(database string) *pair {
	return &pair{on, database, database + devstack.Standby}
}

// addStandbys comes before Refract starts, since each standby begins as a server of its own.
func (on stack) addStandbys(ctx context.Context) error {
	return cmp.Or(on.pairOf("postgres").follow(ctx), on.pairOf("bills-1").follow(ctx))
}

func (p *pair) sql(ctx context.Context, server, statement string, into ...any) func() error {
	return func() error {
		u, err := storeurl.Parse(p.settings["REFRACT_DATABASE_URL"])
		u.Hosts = []string{lo.Must(devstack.Address(p.dir, server))}
		return cmp.Or(err, deploy.SQL(ctx, u.String(), statement, into...))
	}
}

func (p *pair) await(ctx context.Context, condition string) func() error {
	return until(ctx, condition, func() (isSo bool) {
		return p.sql(ctx, p.primary, "SELECT EXISTS (SELECT FROM pg_stat_replication WHERE "+condition+")", &isSo)() == nil && isSo
	})
}

func (p *pair) setWaitingFor(ctx context.Context, standbys, state string) func() error {
	return func() error {
		return inOrder(p.sql(ctx, p.primary, "ALTER SYSTEM SET synchronous_standby_names = '"+standbys+"'"), p.sql(ctx, p.primary, "SELECT pg_reload_conf()"),
			p.await(ctx, "sync_state = '"+state+"'"))
	}
}

// follow copies the primary before that is told to wait for a standby, so the standby waits for none once it is promoted.
func (p *pair) follow(ctx context.Context) error {
	return inOrder(func() error { return devstack.Follow(ctx, p.dir, p.standby, p.primary) }, p.setWaitingFor(ctx, "*", "sync"))
}

func (p *pair) promote(ctx context.Context) func() error {
	return func() error {
		p.primary, p.standby = p.standby, p.primary
		return p.sql(ctx, p.primary, "SELECT pg_promote()")()
	}
}

func (s *schedule) failPostgres(ctx context.Context) error {
	on := stack{dir: s.cluster.dir, settings: s.cluster.Variables}
	mainPair := on.pairOf("postgres")
	for _, p := range []*pair{on.pairOf("bills-1"), mainPair} {
		of := "PostgreSQL (" + lo.Ternary(p == mainPair, "main", "bills") + ") "
		for _, action := range []string{"freeze", "kill"} {
			old := p.primary
			comeBack := func() error { return devstack.StartReadOnly(ctx, on.dir, old) }
			if action == "freeze" { // It comes back as a primary that nobody has fenced, and is the first host that a new process tries.
				comeBack = func() error { return inOrder(s.drill(ctx, "start", old), s.cluster.servers[0].Restart) }
			}
			if err := inOrder(func() error {
				return s.failOver(ctx, of+"after a "+action, old, func() error { return inOrder(s.drill(ctx, action, old), pausing(ctx, 2*time.Second), p.promote(ctx)) }, comeBack)
			}, func() error { return p.follow(ctx) }); err != nil {
				return err
			}
		}
	}
	return s.failToLaggingStandby(ctx, mainPair)
}

// failToLaggingStandby loses what was written while the standby was down. To the judge that is a restore.
func (s *schedule) failToLaggingStandby(ctx context.Context, p *pair) error {
	var r history.Restore
	var reached string
	old, next := p.primary, p.standby
	at := s.noting
	return s.failOver(ctx, "PostgreSQL (main) to a standby that is behind", old, func() error {
		err := inOrder(p.setWaitingFor(ctx, "", "async"), at(&r.Copy.Begin), p.sql(ctx, old, "SELECT pg_current_wal_flush_lsn()::text", &reached),
			func() error { return p.await(ctx, "flush_lsn >= '"+reached+"'")() }, s.drill(ctx, "kill", next), at(&r.Copy.End), pausing(ctx, 3*time.Second),
			at(&r.Back.Begin), s.drill(ctx, "kill", old), s.drill(ctx, "start", next), p.promote(ctx), at(&r.Back.End))
		history.Add(s.world.history, &s.world.history.Restores, r)
		return err
	}, func() error { return devstack.StartReadOnly(ctx, p.dir, old) })
}
