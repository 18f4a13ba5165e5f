package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/jackc/pgx/v5"

	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/store/restore"
	"github.com/refract/refract/migrations"
	billwriter "github.com/refract/refract/writers/bills"
)

// Migrate brings every PostgreSQL database up to date, and places the bill shards.
// The other stores need nothing: workers make and fill whatever they find missing.
func Migrate(ctx context.Context, s Settings) error {
	stores, err := openDatabases(s, s.forBackground().postgres)
	if err != nil {
		return err
	}
	defer stores.Close()
	if err := migrate(ctx, stores.Main, migrations.Main); err != nil {
		return err
	}
	for _, database := range stores.Shards.Databases {
		if err := migrate(ctx, database, migrations.Bills); err != nil {
			return err
		}
	}
	// A backup that is older than these records would not show what its restore has lost.
	watches := []restore.Watch{{DB: stores.Main, Name: stores.Notifier().Name}}
	for _, database := range stores.Shards.Databases {
		watches = append(watches, restore.Watch{DB: database, Name: stores.Reconciler().Name})
	}
	for _, watch := range watches {
		if err := watch.Start(ctx); err != nil {
			return err
		}
	}
	if err := cmp.Or(stores.Shards.Place(ctx), stores.Webhooks().Introduce(ctx, time.Now())); err != nil {
		return err
	}
	return billwriter.Bills{Main: stores.Main, Shards: stores.Shards}.FillRollups(ctx)
}

func migrate(ctx context.Context, database *pg.DB, apply func(context.Context, *pgx.ConnConfig) error) error {
	primary, err := database.Primary(ctx)
	if err == nil {
		err = apply(ctx, primary)
	}
	if err != nil {
		return fmt.Errorf("migrate %s: %w", database.Name(), err)
	}
	return nil
}

// Destination returns a bill database by its name, ready to take a shard: one that is newly configured is migrated first.
func (s *Stores) Destination(ctx context.Context, name string) (*pg.DB, error) {
	names := xslices.Map(s.Shards.Databases, (*pg.DB).Name)
	i := slices.Index(names, name)
	if i < 0 {
		return nil, fmt.Errorf("%sBILL_DATABASES names no database %q, only %s", Prefix, name, strings.Join(names, ", "))
	}
	return s.Shards.Databases[i], migrate(ctx, s.Shards.Databases[i], migrations.Bills)
}
