package migrations

import (
	"context"
	"fmt"
)

// Level rises with each release whose migrations make earlier releases unsafe to run. See the SQL function oldest_level.
const Level = 2

// Mismatch says that this release cannot use a database as it is.
type Mismatch struct {
	Problem string
	// TooOld is set if the database will never fit again.
	TooOld bool
}

func (m *Mismatch) Error() string { return m.Problem }

// CheckLevel returns a Mismatch if a later release has locked this one out.
func CheckLevel(ctx context.Context, db Database) error {
	var oldest int
	if err := db.QueryRow(ctx, "SELECT oldest_level()").Scan(&oldest); err != nil || oldest <= Level {
		return err
	}
	return &Mismatch{fmt.Sprintf("was migrated by a later release, and needs a process of level %d, where this one is of level %d: upgrade it", oldest, Level), true}
}

// CheckLoaded returns a Mismatch while a dump is being loaded. Until then a post could be read without
// the blocks that hide it, and a write could take a handle twice or escape a trigger.
func CheckLoaded(ctx context.Context, db Database) error {
	const query = "SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = to_regclass('restore_checks') AND conname = 'dump_is_loaded')"
	var loaded bool
	if err := db.QueryRow(ctx, query).Scan(&loaded); err != nil || loaded {
		return err
	}
	return &Mismatch{Problem: "lacks its constraints: wait until it has been restored in full"}
}
