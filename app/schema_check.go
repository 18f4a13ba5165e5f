package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo/parallel"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/migrations"
)

// requireSchemas fails if a database's schema does not fit this release, or the database refuses the login. A database that is down does not
// keep a process from starting: watch checks it once it is back. Watch also fails when a later release's migration locks this one out. Each
// new connection is checked too, since a restore can put any schema in place; a misfit then counts as an outage.
func (s *Stores) requireSchemas(ctx context.Context) (watch func(context.Context) error, err error) {
	for _, database := range s.Databases {
		database.CheckEachConnection(func(ctx context.Context, conn pg.Querier) error { return s.checkSchema(ctx, database, conn) })
	}
	unseen, err := s.checkDatabases(ctx, s.Databases)
	return func(ctx context.Context) (err error) {
		for err == nil && loop.Pause(ctx, time.Second) {
			unseen, err = s.checkDatabases(ctx, unseen)
		}
		return err
	}, err
}

// checkDatabases returns those of the unseen databases that are still down.
func (s *Stores) checkDatabases(ctx context.Context, unseen []*pg.DB) (down []*pg.DB, err error) {
	ctx, cancel := context.WithTimeout(ctx, pingFor)
	defer cancel()
	found := parallel.Map(s.Databases, func(database *pg.DB, _ int) error { return migrations.CheckLevel(ctx, database) })
	for i, database := range s.Databases {
		isNew := slices.Contains(unseen, database)
		switch mismatch, isMismatch := errors.AsType[*migrations.Mismatch](found[i]); {
		case isMismatch && (isNew || mismatch.TooOld):
			err = errors.Join(err, fmt.Errorf("%s %w", database.Name(), mismatch))
		case !isNew || found[i] == nil:
		case pg.TurnedAway(found[i]):
			err = errors.Join(err, fmt.Errorf("check the URL of %s in %sDATABASE_URL or BILL_DATABASES: %w", database.Name(), Prefix, found[i]))
		case fault.Is(found[i], fault.CodeUnavailable) && !pg.Refused(found[i]):
			down = append(down, database)
		default:
			err = errors.Join(err, fmt.Errorf("read the migrations of %s: %w", database.Name(), found[i]))
		}
	}
	return down, err
}

func (s *Stores) checkSchema(ctx context.Context, database *pg.DB, conn migrations.Database) (err error) {
	var missing string
	if database == s.Main {
		missing, err = migrations.MissingFromMain(ctx, conn)
	}
	if err == nil && missing == "" && slices.Contains(s.Shards.Databases, database) {
		missing, err = migrations.MissingFromBills(ctx, conn)
	}
	switch {
	case err != nil:
		return err
	case missing != "":
		return &migrations.Mismatch{Problem: fmt.Sprintf("lacks the migration %s: run refract migrate", missing)}
	}
	if err := migrations.CheckLoaded(ctx, conn); err != nil {
		return err
	}
	return migrations.CheckLevel(ctx, conn)
}
