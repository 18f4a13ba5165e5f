// Package shard routes bills to logical shards, and those to databases. The
// first step is a fixed hash; the second is stored in the main database, so that
// adding a database strands no rows.
package shard

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"sync/atomic"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/shard/db"
)

// General is the number of shards that merchants are hashed over.
const General = 128

// Of returns a merchant's shard. Stored bills depend on it, so it can never change.
func Of(merchant billing.MerchantID) int {
	digest := sha256.Sum256(binary.BigEndian.AppendUint64(nil, uint64(merchant)))
	return int(binary.BigEndian.Uint64(digest[:]) % General)
}

// Router finds the database of a shard.
type Router struct {
	main      *pg.DB
	databases []*pg.DB
	routes    atomic.Pointer[map[int]*pg.DB]
}

// NewRouter takes the bill databases, whose names are those of the placements.
func NewRouter(main *pg.DB, databases []*pg.DB) *Router {
	return &Router{main: main, databases: databases}
}

// Routes returns the database of each shard that has been placed.
func (r *Router) Routes(ctx context.Context) (map[int]*pg.DB, error) {
	if routes := r.routes.Load(); routes != nil {
		return *routes, nil
	}
	placements, err := db.New(r.main).Placements(ctx)
	if err != nil {
		return nil, err
	}
	byName, routes := each.By(r.databases, (*pg.DB).Name), map[int]*pg.DB{}
	for _, placement := range placements {
		if routes[placement.Shard] = byName[placement.Database]; routes[placement.Shard] == nil {
			return nil, fmt.Errorf("shard %d is on the database %q, which REFRACT_BILL_DATABASES does not name", placement.Shard, placement.Database)
		}
	}
	if len(routes) == General {
		r.routes.Store(&routes)
	}
	return routes, nil
}

// Database returns the database of a shard.
func (r *Router) Database(ctx context.Context, shard int) (*pg.DB, error) {
	routes, err := r.Routes(ctx)
	if err == nil && routes[shard] == nil {
		err = fault.Unavailable("the bill database", fmt.Errorf("shard %d is not placed: run refract migrate", shard))
	}
	return routes[shard], err
}

// Place spreads the shards that have no database yet over all databases. Partitions
// are made before their placements commit, so a route never leads to nothing.
func (r *Router) Place(ctx context.Context) error {
	return r.main.Transact(ctx, func(conn pg.Conn) error {
		queries := db.New(conn)
		if err := queries.LockPlacements(ctx); err != nil {
			return err
		}
		placed, err := r.Routes(ctx)
		if err != nil {
			return err
		}
		for i, database := range r.databases {
			var shards []int
			for shard := i; shard < General; shard += len(r.databases) {
				if placed[shard] == nil {
					shards = append(shards, shard)
				}
			}
			if len(shards) == 0 {
				continue
			}
			if err := db.New(database).CreateShards(ctx, shards); err != nil {
				return err
			}
			if err := queries.Place(ctx, shards, database.Name()); err != nil {
				return err
			}
		}
		return nil
	})
}
