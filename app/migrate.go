package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/migrations"
)

// Migrate brings every PostgreSQL database up to date, and places the bill shards.
// The other stores need nothing: workers make and fill whatever they find missing.
func Migrate(ctx context.Context, s Settings) error {
	stores, err := openDatabases(s, s.forBackground().postgres)
	if err != nil {
		return err
	}
	defer stores.Close()
	if err := migrations.Main(ctx, s.DatabaseURL); err != nil {
		return fmt.Errorf("migrate %s: %w", mainDatabase, err)
	}
	databases, err := s.billDatabases()
	if err != nil {
		return err
	}
	for _, database := range databases {
		if err := migrations.Bills(ctx, database.url); err != nil {
			return fmt.Errorf("migrate %s: %w", database.name, err)
		}
	}
	return stores.Shards.Place(ctx)
}

// Destination returns a bill database by its name, ready to take a shard: one that is newly configured is migrated first.
func (s *Stores) Destination(ctx context.Context, name string) (*pg.DB, error) {
	databases, err := s.settings.billDatabases()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(databases, func(database namedDatabase) bool { return database.name == name })
	if i < 0 {
		names := each.To(databases, func(database namedDatabase) string { return database.name })
		return nil, fmt.Errorf("%sBILL_DATABASES names no database %q, only %s", Prefix, name, strings.Join(names, ", "))
	}
	if err := migrations.Bills(ctx, databases[i].url); err != nil {
		return nil, fmt.Errorf("migrate %s: %w", name, err)
	}
	return s.Shards.Named(name)
}
