// Package restore detects that a PostgreSQL database may have lost commits, and since when.
// That is possible whenever it begins a new era: after a restart, a failover or a restore. See the SQL function current_era.
package restore

import (
	"context"
	"time"

	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/store/restore/db"
)

const (
	// LookEvery is how often a worker looks for a new era.
	LookEvery = 2 * time.Second
	// margin allows for the workers' clocks to differ, and for a transaction to commit late.
	margin = time.Minute
)

// Watch tracks whether some derived data, such as an index, still agrees with its database.
type Watch struct {
	DB   *pg.DB
	Name string
}

// Record is what the database has stored about the derived data.
type Record db.RecordRow

// Exists is false until the first Start or check.
func (r Record) Exists() bool { return r.Through.Unix() != 0 }

// Trusted says that no new era has begun since the last check.
func (r Record) Trusted() bool { return r.Era == r.CurrentEra }

// InDoubtSince is the time after which the derived data may include lost commits. It is zero if unknown.
func (r Record) InDoubtSince() time.Time {
	if !r.Exists() {
		return time.Time{}
	}
	return r.Through.Add(-margin)
}

func (w Watch) Read(ctx context.Context) (Record, error) {
	row, err := db.New(w.DB).Record(ctx, w.Name)
	return Record(row), err
}

// Start marks derived data that is still empty as trusted. It leaves an existing record alone.
func (w Watch) Start(ctx context.Context) error { return db.New(w.DB).Start(ctx, w.Name, time.Now()) }

// Doubt begins a check. Readers do not trust the derived data until Confirm.
func (w Watch) Doubt(ctx context.Context) error { return db.New(w.DB).Doubt(ctx, w.Name, time.Now()) }

// Confirm ends a check, which has shown that the derived data agrees with an era up to a time.
func (w Watch) Confirm(ctx context.Context, era string, through time.Time) error {
	return db.New(w.DB).Confirm(ctx, era, through, w.Name)
}

// Advance records that no new era began before a time, which shortens the next check.
func (w Watch) Advance(ctx context.Context, through time.Time) error {
	return db.New(w.DB).Advance(ctx, through, w.Name)
}
