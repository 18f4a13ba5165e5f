// Package sweeps finishes a change that affects any number of rows, so that the change itself commits in bounded time.
// A trigger or a writer adds a row to the table sweeps, which queues a job. The row holds the job's position.
package sweeps

import (
	"context"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/sweeps/db"
)

// Sweep is a row of the table sweeps. Its target is what it updates, and its scope says what its subject is.
type Sweep db.BeginRow

func (s Sweep) after() page.Position { return page.Position{Key: s.AfterKey, ID: s.AfterID} }

// Batch does one batch of a sweep, and returns where the next begins, or nil if there is none.
type Batch func(context.Context, Sweep) (next *page.Position, err error)

// Step returns the job that takes a sweep one batch further.
func Step(main *pg.DB, batch Batch) func(ctx context.Context, id int64) (more bool, err error) {
	queries := db.New(main)
	return func(ctx context.Context, id int64) (bool, error) {
		row, err := queries.Begin(ctx, id)
		var next *page.Position
		if err == nil && !row.Superseded {
			next, err = batch(ctx, Sweep(row))
		} else if pg.NoRows(err) {
			return false, nil
		}
		switch {
		case err != nil:
			return false, err
		case next == nil:
			return false, queries.End(ctx, id)
		default:
			return true, queries.Advance(ctx, next.Key, next.ID, id)
		}
	}
}

// Backlog is the unfinished sweeps of one target.
type Backlog struct {
	Queued        int     `json:"queued"`
	OldestSeconds float64 `json:"oldestSeconds"`
}

func Backlogs(ctx context.Context, main *pg.DB) (map[string]Backlog, error) {
	rows, err := db.New(main).Backlogs(ctx)
	backlogs := map[string]Backlog{"SEARCH": {}, "INBOXES": {}}
	for _, row := range rows {
		backlogs[row.Target] = Backlog{row.Queued, row.OldestSeconds}
	}
	return backlogs, err
}
