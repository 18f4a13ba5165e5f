// Package pg connects to PostgreSQL. Every statement has a time-out, and an
// outage comes back as UNAVAILABLE.
package pg

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/refract/refract/internal/store/guard"
)

// DB is a pool of connections to one database.
type DB struct {
	Conn
	pool   *pgxpool.Pool
	check  atomic.Pointer[func(context.Context, Querier) error]
	config config
	// lastServer is tried first, so that a silent host delays only the first connection.
	lastServer     atomic.Pointer[server]
	succession     *succession
	readOnlyResets rate.Sometimes
	pings          singleflight.Group
}

// Querier is a connection that is about to join the pool.
type Querier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// CheckEachConnection runs check on each new connection. While it fails, the database counts as down.
func (db *DB) CheckEachConnection(check func(context.Context, Querier) error) {
	db.check.Store(&check)
	db.pool.Reset() // pool_min_conns may have opened some already
}

// Open does not connect, so a process can start while the database is down.
// The name is what errors call it.
func Open(name, url string, timeout time.Duration) (*DB, error) {
	config, err := parseConfig(url)
	if err != nil {
		return nil, err
	}
	return open(name, config, timeout)
}

func open(name string, config config, timeout time.Duration) (*DB, error) {
	db := &DB{config: config, readOnlyResets: rate.Sometimes{Interval: betweenResets}}
	db.guard = &guard.Guard{Store: name, Timeout: timeout, IsOutage: isOutage, Diagnose: db.diagnose, Ping: db.pingOutsidePool}
	db.review = db.reviewFailure
	deadlocks.WithLabelValues(name).Add(0)
	// The pool goes on connecting after its caller has given up.
	config.ConnConfig.ConnectTimeout = timeout
	config.BeforeConnect, config.AfterConnect, config.PrepareConn = db.aimAtServer, db.admit, isStillAdmitted
	if len(attemptsByHost(&config.ConnConfig.Config)) > 1 {
		db.succession = newSuccession()
	}
	var err error
	if db.pool, err = pgxpool.NewWithConfig(context.Background(), config.Config); err != nil {
		return nil, fmt.Errorf("open %s: %w", name, err)
	}
	db.on = db.pool
	if db.succession != nil {
		db.watchHosts()
	}
	return db, nil
}

func (db *DB) aimAtServer(ctx context.Context, next *pgx.ConnConfig) error {
	chosen, err := db.chooseForTerm(ctx)
	if err == nil {
		*next = *chosen
	}
	return err
}

func (db *DB) admit(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, db.guard.Timeout)
	defer cancel()
	err := admitForReads(ctx, conn)
	if check := db.check.Load(); err == nil && check != nil {
		err = (*check)(ctx, conn)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errUnfit, err)
	}
	return nil
}

// pingOutsidePool is the breaker's ping, which must not take a busy pool for a dead server.
func (db *DB) pingOutsidePool(ctx context.Context) error {
	chosen, err := db.chooseForTerm(ctx)
	if err != nil {
		return err
	}
	return db.probe(ctx, chosen, nil)
}

// reviewFailure replaces the connections after a failure which says that the database has changed under the pool.
// New ones look for the primary, are checked, and prepare their statements anew.
func (db *DB) reviewFailure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errUnfit):
	case schemaWasReplaced(err) || schemaIsGone(err):
		db.pool.Reset()
	case isReadOnly(err):
		db.readOnlyResets.Do(db.pool.Reset)
	}
	return db.config.explainTLS(explainPooler(err))
}

// Pool is for a library that runs its own statements. They have no time-out, except through Guarded.
func (db *DB) Pool() *pgxpool.Pool { return db.pool }

// Guarded gives a library's call on the Pool the time-out and the breaker of our own statements.
func Guarded[In, Out any](ctx context.Context, db *DB, call func(context.Context, In) (Out, error), in In) (out Out, err error) {
	err = db.guard.Do(ctx, func(ctx context.Context) error {
		out, err = call(ctx, in)
		return db.review(err)
	})
	return out, err
}

func (db *DB) Name() string { return db.guard.Store }

// IsSkipped says that the database is known to be silent, so that a call would fail without being sent.
func (db *DB) IsSkipped(ctx context.Context) bool { return db.guard.Skips(ctx) }

func (db *DB) Close() {
	if db.succession != nil {
		db.succession.stop()
		db.succession.surveying.Wait()
	}
	db.guard.Close()
	db.pool.Close()
}

// Ping fails unless the database takes writes. It does not queue for a full pool, since busy is not down.
func (db *DB) Ping(ctx context.Context) error {
	return db.guard.Check(ctx, func(ctx context.Context) error {
		if pool := db.pool.Stat(); pool.AcquiredConns() < pool.MaxConns() {
			return db.review(requireWritable(ctx, db.pool))
		}
		// Anyone can ask /readyz, so those who ask together share one extra connection.
		shared := db.pings.DoChan("", func() (any, error) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), db.guard.Timeout)
			defer cancel()
			return nil, db.pingOutsidePool(ctx)
		})
		select {
		case outcome := <-shared:
			return db.review(outcome.Err)
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// PoolWaits counts the statements and transactions that found no free connection, and how long they waited in all.
func (db *DB) PoolWaits() (count int64, waited time.Duration) {
	pool := db.pool.Stat()
	return pool.EmptyAcquireCount(), pool.EmptyAcquireWaitTime()
}

// NoRows reports whether a query for one row found none.
func NoRows(err error) bool { return errors.Is(err, pgx.ErrNoRows) }
