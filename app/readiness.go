package app

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/samber/lo/parallel"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/pg"
)

// billPingFor keeps a silent bill database from making the answer late: a probe often waits only a second.
const billPingFor = 500 * time.Millisecond

// readiness has a line for each database that is down or read-only. Only the main one makes a server unready.
// All servers share the bill databases, so failing for one of those would take every server out of service.
func (s *Stores) readiness(ctx context.Context) (ready bool, troubles string) {
	briefly, cancel := context.WithTimeout(ctx, billPingFor)
	defer cancel()
	failures := parallel.Map(s.Databases, func(database *pg.DB, _ int) error { return database.Ping(lo.Ternary(database == s.Main, ctx, briefly)) })
	ready = true
	var lines strings.Builder
	for i, database := range s.Databases {
		if failures[i] != nil {
			ready = ready && database != s.Main
			fmt.Fprintf(&lines, "%s is unavailable (%s)\n", database.Name(), fault.OutageIn(failures[i]))
		}
	}
	return ready, lines.String()
}
