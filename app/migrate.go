package app

import (
	"context"
	"fmt"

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
