package relay

import (
	"context"
	"time"

	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/relay/db"
)

const (
	// A failure is a stall once it has lasted this long, and is reported as often.
	stallAfter = 2 * time.Second
	// stallExpiry is longer than one try that times out. After it, a dead worker's report is ignored.
	stallExpiry = time.Minute
)

// stall reports a lasting failure to the main database, where other processes can see it. A report that fails is not tried again until the next is due.
type stall struct {
	name    string
	main    *db.Queries
	nextAt  time.Time
	isNoted bool
}

func newStall(name string, main *pg.DB) *stall { return &stall{name: name, main: db.New(main)} }

// note does nothing for a nil error.
func (s *stall) note(ctx context.Context, err error) {
	if err == nil || ctx.Err() != nil || time.Now().Before(s.nextAt) {
		return
	}
	if !s.nextAt.IsZero() {
		s.isNoted, _ = true, s.main.NoteStall(ctx, s.name, causeOf(err))
	}
	s.nextAt = time.Now().Add(stallAfter)
}

func (s *stall) end(ctx context.Context) {
	if s.nextAt = (time.Time{}); s.isNoted {
		s.isNoted = s.main.EndStall(ctx, s.name) != nil
	}
}

// RelayOf is the name under which a database's relay reports.
func RelayOf(database string) string { return "the relay of " + database }

// Stalls returns the causes that workers have lately reported, by consumer or relay.
func Stalls(ctx context.Context, main *pg.DB) (map[string]string, error) {
	rows, err := db.New(main).Stalls(ctx, stallExpiry.Seconds())
	causes := map[string]string{}
	for _, row := range rows {
		causes[row.Name] = row.Cause
	}
	return causes, err
}
