package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/migrations"
)

// requireMigrations fails if a database lacks one, or refuses to let the process in. A database that is down
// does not keep a process from starting: later waits for it, until its context ends, and fails likewise.
func (s *Stores) requireMigrations(ctx context.Context) (later func(context.Context) error, err error) {
	down, err := s.checkMigrations(ctx, s.Databases)
	return func(ctx context.Context) (err error) {
		for err == nil && len(down) > 0 && loop.Pause(ctx, time.Second) {
			down, err = s.checkMigrations(ctx, down)
		}
		return err
	}, err
}

func (s *Stores) checkMigrations(ctx context.Context, databases []*pg.DB) (down []*pg.DB, err error) {
	ctx, cancel := context.WithTimeout(ctx, pingFor)
	defer cancel()
	found := make([]error, len(databases))
	var checks sync.WaitGroup
	for i, database := range databases {
		checks.Go(func() { found[i] = s.checkMigrationsOf(ctx, database) })
	}
	checks.Wait()
	for i, failure := range found {
		if fault.Is(failure, fault.CodeUnavailable) && !pg.TurnedAway(failure) {
			down = append(down, databases[i])
		} else {
			err = errors.Join(err, failure)
		}
	}
	return down, err
}

func (s *Stores) checkMigrationsOf(ctx context.Context, database *pg.DB) (err error) {
	var missing string
	if database == s.Main {
		missing, err = migrations.MissingFromMain(ctx, database)
	}
	if err == nil && missing == "" && slices.Contains(s.Shards.Databases, database) {
		missing, err = migrations.MissingFromBills(ctx, database)
	}
	switch {
	case pg.TurnedAway(err):
		return fmt.Errorf("check the URL of %s in %sDATABASE_URL or BILL_DATABASES: %w", database.Name(), Prefix, err)
	case err != nil:
		return fmt.Errorf("read the migrations of %s: %w", database.Name(), err)
	case missing != "":
		return fmt.Errorf("%s lacks the migration %s: run refract migrate", database.Name(), missing)
	}
	return nil
}
