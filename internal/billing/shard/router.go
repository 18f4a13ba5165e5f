package shard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard/db"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/pg"
)

const (
	attempts = 4
	// doubtAfter is the age at which an outage has routes read again: the shard may have left a database that is now gone.
	doubtAfter = time.Second
)

// Placement is where a shard is.
type Placement struct {
	Database string
	Epoch    int
}

// Routes is where everything was at one moment.
type Routes struct {
	Placements map[int]Placement
	groups     map[billing.MerchantID]int
	router     *Router
	readAt     time.Time
}

func (r *Routes) Of(merchant billing.MerchantID) Layout {
	if group, big := r.groups[merchant]; big {
		return InGroup(group)
	}
	return Layout{Home(merchant), 1}
}

// Database returns the database of a shard.
func (r *Routes) Database(shard int) (*pg.DB, error) {
	placement, placed := r.Placements[shard]
	if !placed {
		return nil, fault.Unavailable("the bill database", fmt.Errorf("shard %d is not placed: run refract migrate", shard))
	}
	return r.router.Named(placement.Database)
}

// Router caches the routes, and reloads them when a fence shows that they are outdated.
type Router struct {
	main *pg.DB
	// Databases are the bill databases, whose names are those of the placements.
	Databases []*pg.DB
	routes    atomic.Pointer[Routes]
}

func NewRouter(main *pg.DB, databases []*pg.DB) *Router {
	return &Router{main: main, Databases: databases}
}

func (r *Router) Named(name string) (*pg.DB, error) {
	for _, database := range r.Databases {
		if database.Name() == name {
			return database, nil
		}
	}
	return nil, fault.Unavailable(name, errors.New("REFRACT_BILL_DATABASES does not name it"))
}

// Routes returns the routes last read, which may be outdated.
func (r *Router) Routes(ctx context.Context) (*Routes, error) {
	if routes := r.routes.Load(); routes != nil {
		return routes, nil
	}
	return r.Reload(ctx)
}

// Reload reads the routes.
func (r *Router) Reload(ctx context.Context) (*Routes, error) {
	rows, err := db.New(r.main).Routes(ctx)
	if err != nil {
		return nil, err
	}
	routes := &Routes{map[int]Placement{}, map[billing.MerchantID]int{}, r, time.Now()}
	for _, row := range rows {
		if row.MerchantID != 0 {
			routes.groups[row.MerchantID] = row.Number
		} else {
			routes.Placements[row.Number] = Placement{row.Database, row.Epoch}
		}
	}
	r.routes.Store(routes)
	return routes, nil
}

// Follow runs work with the routes, and again with newer ones for as long as those prove outdated.
func (r *Router) Follow(ctx context.Context, work func(*Routes) error) error {
	routes, err := r.Routes(ctx)
	for attempt := 0; err == nil; attempt++ {
		failure, used := work(routes), routes
		if fenced, ok := errors.AsType[*fencedError](failure); ok {
			if attempt == attempts {
				return fault.Unavailable(fenced.Database, errors.New(fenced.Error()))
			}
			routes, err = r.Switch(ctx, fenced.shard, fenced.Placement)
			continue
		}
		if !fault.Is(failure, fault.CodeUnavailable) || time.Since(used.readAt) < doubtAfter {
			return failure
		}
		if routes, err = r.Reload(ctx); err != nil || maps.Equal(routes.Placements, used.Placements) {
			return failure
		}
	}
	return err
}

// Switch updates the routes to match a raised fence.
// Raising the fence commits a move, so any process may record the rest, and a mover that dies at that point blocks nobody.
func (r *Router) Switch(ctx context.Context, shard int, fence Placement) (*Routes, error) {
	if err := db.New(r.main).CompleteSwitch(ctx, shard, fence.Database, fence.Epoch); err != nil {
		return nil, err
	}
	return r.Reload(ctx)
}

// Place makes the shards ready for use after a migration. It refolds the bills that the migration
// asks for, and spreads the shards that have no database yet over all databases.
func (r *Router) Place(ctx context.Context) error {
	for _, database := range r.Databases {
		if err := refold(ctx, database); err != nil {
			return fmt.Errorf("refold the bills of %s: %w", database.Name(), err)
		}
	}
	// Partitions are made before their placements commit, so a route never leads to nothing.
	return r.main.Transact(ctx, func(conn pg.Conn) error {
		queries := db.New(conn)
		if err := cmp.Or(pg.AllowIdling(ctx, conn), queries.LockPlacements(ctx)); err != nil {
			return err
		}
		unplaced, err := queries.Unplaced(ctx, Count)
		if err != nil {
			return err
		}
		for database, shards := range lo.GroupBy(unplaced, func(shard int) *pg.DB { return r.Databases[shard%len(r.Databases)] }) {
			if err := Open(ctx, database.Conn, shards, 1); err != nil {
				return err
			}
			if err := queries.Place(ctx, shards, database.Name()); err != nil {
				return err
			}
		}
		return nil
	})
}

// Open makes a database ready to hold some shards.
func Open(ctx context.Context, conn pg.Conn, shards []int, epoch int) error {
	return db.New(conn).OpenShards(ctx, shards, epoch)
}
