package app

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo/parallel"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/sweeps"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/relay"
)

// pingFor is how long a store has to show that it is up.
const pingFor = 2 * time.Second

// Health is the state of the whole pipeline at one moment. It leaves out what an outage keeps from being read.
type Health struct {
	Stores    []StoreHealth            `json:"stores"`
	Processes []Load                   `json:"processes"`
	Outboxes  map[string]relay.Backlog `json:"outboxes"`
	Lags      map[string]int64         `json:"consumerLags"`
	// Stalls says why a consumer or a relay makes no progress.
	Stalls map[string]string `json:"stalls"`
	Held   []relay.Holding   `json:"held"`
	// WindowsOverdueSeconds is how long the reconciliation window that has waited longest has been due.
	WindowsOverdueSeconds *float64                  `json:"windowsOverdueSeconds"`
	DeadLetters           *int                      `json:"deadLetters"`
	Sweeps                map[string]sweeps.Backlog `json:"sweeps"`
	Generations           []GenerationHealth        `json:"generations"`
	// Unknown says what else could not be read, and why.
	Unknown []string `json:"unknown"`
}

type StoreHealth struct {
	Name   string       `json:"name"`
	Up     bool         `json:"up"`
	Outage fault.Outage `json:"outage,omitempty"`
	Error  string       `json:"error,omitempty"`
}

type GenerationHealth struct {
	Projection string            `json:"projection"`
	Table      string            `json:"table"`
	State      projections.State `json:"state"`
	// Ready is nil while its store is down, and for a table that this release does not use.
	Ready *bool `json:"ready"`
	// InDoubt says that a database may have lost commits since the table was checked against it.
	InDoubt  bool  `json:"inDoubt"`
	Outdated bool  `json:"outdated"`
	Filled   int64 `json:"filled"`
	Repairs  int   `json:"repairsQueued"`
}

// Health takes a few seconds at most, whatever is down.
func (s *Stores) Health(ctx context.Context) Health {
	h := Health{Stores: s.pingAll(ctx), Outboxes: map[string]relay.Backlog{}, Unknown: []string{}}
	up := map[string]bool{}
	for _, store := range h.Stores {
		up[store.Name] = store.Up || store.Outage == fault.ReadOnly // which can still be read
	}
	known := func(what string, err error) bool {
		if err != nil {
			h.Unknown = append(h.Unknown, fmt.Sprintf("%s: %v", what, err))
		}
		return err == nil
	}
	for _, database := range s.Databases {
		if up[database.Name()] {
			if backlog, err := relay.BacklogOf(ctx, database); known("the outbox of "+database.Name(), err) {
				h.Outboxes[database.Name()] = backlog
			}
		}
	}
	if !up[mainDatabase] {
		return h
	}
	if loads, err := s.loads(ctx); known("the processes", err) {
		h.Processes = loads
	}
	if count, err := s.DeadLetters().Count(ctx); known("the dead letters", err) {
		h.DeadLetters = &count
	}
	if backlogs, err := sweeps.Backlogs(ctx, s.Main); known("the sweeps", err) {
		h.Sweeps = backlogs
	}
	if holdings, err := s.held().Holdings(ctx); known("the held messages", err) {
		h.Held = holdings
	}
	if overdue, err := s.overdueWindows(ctx); known("the windows that are due", err) {
		h.WindowsOverdueSeconds = new(overdue.Seconds())
	}
	copies, err := s.Engine().Copies(ctx)
	if !known("the generations", err) {
		return h
	}
	h.Generations, err = s.generations(ctx, copies, up)
	known("the generations", err)
	if up["kafka"] {
		h.Lags, h.Stalls, err = s.Kafka.Lags(ctx, s.Consumers(copies))
		known("the consumers' lag", err)
	}
	reported, err := relay.Stalls(ctx, s.Main)
	known("the workers' failures", err)
	h.addStalls(reported)
	return h
}

// addStalls adds the causes that workers have reported for whatever is still behind, unless the broker has shown a cause.
func (h *Health) addStalls(reported map[string]string) {
	behind := map[string]bool{}
	for consumer, lag := range h.Lags {
		behind[consumer] = lag > 0
	}
	for database, backlog := range h.Outboxes {
		behind[relay.RelayOf(database)] = backlog.Pending > 0
	}
	maps.DeleteFunc(reported, func(name, _ string) bool { return !behind[name] })
	maps.Copy(reported, h.Stalls)
	h.Stalls = reported
}

func (s *Stores) overdueWindows(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, pingFor) // since it also asks the databases that are down
	defer cancel()
	return s.Writers().Reconciler.Overdue(ctx)
}

func (s *Stores) pingAll(ctx context.Context) []StoreHealth {
	ctx, cancel := context.WithTimeout(ctx, pingFor)
	defer cancel()
	type store struct {
		name string
		ping func(context.Context) error
	}
	stores := append(xslices.Map(s.Databases, func(database *pg.DB) store { return store{database.Name(), database.Ping} }),
		store{"mongo", s.Mongo.Ping}, store{"search", s.Elastic.Ping}, store{"redis", s.Cache.Ping}, store{"kafka", s.Kafka.Ping})
	if s.Files != nil {
		stores = append(stores, store{"files", s.Files.Ping})
	}
	return parallel.Map(stores, func(store store, _ int) StoreHealth {
		if err := store.ping(ctx); err != nil {
			return StoreHealth{Name: store.name, Outage: fault.OutageIn(err), Error: err.Error()}
		}
		return StoreHealth{Name: store.name, Up: true}
	})
}

func (s *Stores) generations(ctx context.Context, copies []projections.Copy, up map[string]bool) ([]GenerationHealth, error) {
	repairs, err := s.Engine().Unrepaired(ctx)
	return xslices.Map(copies, func(c projections.Copy) GenerationHealth {
		g := GenerationHealth{Projection: c.Layout.Name, Table: c.Name(), State: c.State, Outdated: c.Outdated(), Filled: c.Filled, Repairs: repairs[c.Name()]}
		if up[c.Store()] && c.Kept() {
			if ready, err := c.Ready(ctx); err == nil {
				g.Ready = &ready
			}
			if !slices.ContainsFunc(s.Databases, func(database *pg.DB) bool { return !up[database.Name()] }) {
				checked, err := c.Checked(ctx)
				g.InDoubt = err == nil && !checked
			}
		}
		return g
	}), err
}
