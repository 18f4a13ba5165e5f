package shard

import (
	"context"
	"slices"
	"sync"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/pg"
)

// Part is the items that lie in one database, with the shard of each.
type Part[T any] struct {
	Database *pg.DB
	Things   []T
	Shards   []int
	routes   *Routes
}

// Scatter runs work on each database's part, side by side: one call at a time for each database.
// If the only failures are outages, it returns one of them, and the shards that are down.
func Scatter[T any](routes *Routes, things []T, shardOf func(T) int, work func(Part[T]) error) (down []int, err error) {
	parts := map[string]Part[T]{}
	for _, thing := range things {
		shard := shardOf(thing)
		name := routes.Placements[shard].Database
		parts[name] = Part[T]{Things: append(parts[name].Things, thing), Shards: append(parts[name].Shards, shard), routes: routes}
	}
	var (
		running         sync.WaitGroup
		mu              sync.Mutex
		outage, failure error
	)
	for _, part := range parts {
		running.Go(func() {
			var err error
			if part.Database, err = routes.Database(part.Shards[0]); err == nil {
				err = fault.Catch(func() error { return work(part) })
			}
			mu.Lock()
			defer mu.Unlock()
			if fault.Is(err, fault.CodeUnavailable) {
				outage, down = err, append(down, slices.Compact(slices.Sorted(slices.Values(part.Shards)))...)
			} else if err != nil {
				failure = err
			}
		})
	}
	if running.Wait(); failure != nil {
		return nil, failure
	}
	return down, outage
}

// Answer is what a read found. If a shard was down it comes with UNAVAILABLE, which a caller that accepts a partial answer can ignore.
type Answer[R any] struct {
	Rows []R
	// Reached says that some shard answered.
	Reached bool
	down    []int
	routes  *Routes
}

// Partial says that a shard was down, and that nothing else went wrong.
func (a Answer[R]) Partial() bool { return len(a.down) > 0 }

// Lacks reports whether a bill's shard was down.
func (a Answer[R]) Lacks(bill billing.Bill) bool {
	return a.Partial() && slices.Contains(a.down, a.routes.Of(bill.MerchantID).OfBill(bill.TradeMillis))
}

// Gather reads from the shards that hold some things.
func Gather[T, R any](
	ctx context.Context, r *Router, things []T, shardOf func(*Routes, T) int, read func(pg.Conn, Part[T]) ([]R, error),
) (Answer[R], error) {
	return follow(ctx, r, func(routes *Routes) (Answer[R], error) {
		return gather(ctx, routes, things, func(thing T) int { return shardOf(routes, thing) }, read)
	})
}

// Across reads from some shards, with one call for all those that share a database.
func Across[R any](ctx context.Context, r *Router, shards func(*Routes) []int, read func(pg.Conn, []int) ([]R, error)) (Answer[R], error) {
	return follow(ctx, r, func(routes *Routes) (Answer[R], error) {
		return gather(ctx, routes, shards(routes), func(shard int) int { return shard }, func(conn pg.Conn, part Part[int]) ([]R, error) {
			return read(conn.Replanned(), part.Shards) // one merchant has ten bills, and the next ten million
		})
	})
}

// From reads from one shard.
func From[R any](ctx context.Context, r *Router, shard int, read func(pg.Conn) ([]R, error)) ([]R, error) {
	answer, err := Across(ctx, r, func(*Routes) []int { return []int{shard} }, func(conn pg.Conn, _ []int) ([]R, error) { return read(conn) })
	return answer.Rows, err
}

func follow[R any](ctx context.Context, r *Router, read func(*Routes) (Answer[R], error)) (answer Answer[R], err error) {
	err = r.Follow(ctx, func(routes *Routes) (err error) {
		answer, err = read(routes)
		return err
	})
	if err != nil && !answer.Partial() {
		return Answer[R]{}, err
	}
	return answer, err
}

func gather[T, R any](
	ctx context.Context, routes *Routes, things []T, shardOf func(T) int, read func(pg.Conn, Part[T]) ([]R, error),
) (Answer[R], error) {
	var mu sync.Mutex
	answer := Answer[R]{routes: routes}
	down, err := Scatter(routes, things, shardOf, func(part Part[T]) error {
		rows, err := read(part.Database.Conn, part)
		if err == nil {
			err = part.check(ctx, part.Database.Conn)
		}
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			answer.Rows, answer.Reached = append(answer.Rows, rows...), true
		}
		return err
	})
	answer.down = down
	return answer, err
}

// Columns lays keys out as the arrays that a query takes.
func Columns[T interface{ Identity() billing.Key }](things []T) (merchants []int64, trades []string) {
	merchants, trades = make([]int64, 0, len(things)), make([]string, 0, len(things))
	for _, thing := range things {
		key := thing.Identity()
		merchants, trades = append(merchants, key.MerchantID), append(trades, key.TradeID)
	}
	return merchants, trades
}
