// Package processes lists the servers and workers that are running, by the rows that they keep renewing in the main database.
package processes

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/processes/db"
	"github.com/refract/refract/internal/store/pg"
)

const (
	renewEvery, retryAfter = 5 * time.Second, time.Second
	// GoneAfter is how long a process that was killed is still listed.
	GoneAfter = 3 * renewEvery
	// leaveWithin keeps a silent database from delaying a shutdown.
	leaveWithin = 500 * time.Millisecond
)

// Process is a server or a worker. Its load is any JSON that it has reported.
type Process = db.RunningRow

// Announce lists this process until ctx ends. A failure is no news: whatever else uses the database reports it.
func Announce[L any](ctx context.Context, role string, main *pg.DB, databases []*pg.DB, load func() L) {
	host, _ := os.Hostname()
	row := db.RenewParams{ID: rand.Text(), Name: fmt.Sprintf("%s %s:%d", role, host, os.Getpid()), Databases: xslices.Map(databases, (*pg.DB).Name)}
	// A renewal that is under way may finish, or it could commit after the row was removed.
	lingering, done := loop.Linger(ctx, leaveWithin)
	defer done()
	for pause := time.Duration(0); loop.Pause(ctx, pause); {
		row.Load, pause = lo.Must(json.Marshal(load())), renewEvery
		if err := db.New(main).Renew(lingering, row); err != nil {
			pause = retryAfter
			slog.DebugContext(ctx, "this process is not listed as running", "error", err)
		}
	}
	_ = db.New(main).Leave(lingering, row.ID) // or the row grows old
}

func Running(ctx context.Context, main *pg.DB) ([]Process, error) {
	return db.New(main).Running(ctx, GoneAfter.Seconds())
}
