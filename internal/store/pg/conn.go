package pg

import (
	"context"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/refract/refract/internal/store/guard"
)

// Conn runs statements, on the pool or in a transaction. It is what sqlc's queries take.
type Conn struct {
	on interface {
		Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
		Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
		QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	}
	guard  *guard.Guard
	review func(error) error
	// tx is nil on the pool.
	tx     *transaction
	defers bool
	// options go before each query's arguments.
	options []any
}

// Replanned has each query planned for its own arguments. A cached generic plan would suit only the smallest merchants.
func (c Conn) Replanned() Conn {
	c.options = []any{pgx.QueryExecModeCacheDescribe}
	return c
}

// Deferred is for a transaction's statements whose results nobody needs. Exec returns at once, and its statement
// is sent with the next other one or with the commit, which then reports any error.
func (c Conn) Deferred() Conn {
	c.defers = true
	return c
}

// insisting lets a transaction that has begun finish, whatever the breaker says.
func (c Conn) insisting(ctx context.Context) context.Context {
	if c.tx != nil && c.tx.conn != nil {
		return guard.BypassBreaker(ctx)
	}
	return ctx
}

func (c Conn) Exec(ctx context.Context, sql string, args ...any) (tag pgconn.CommandTag, err error) {
	if c.defers {
		c.tx.deferred.Queue(sql, args...)
		return tag, nil
	}
	err = c.guard.Do(c.insisting(ctx), func(ctx context.Context) error {
		tag, err = c.on.Exec(ctx, sql, args...)
		return c.review(err)
	})
	return tag, err
}

func (c Conn) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	ctx, cancel, err := c.guard.Begin(c.insisting(ctx))
	if err != nil {
		return nil, err
	}
	rows, err := c.on.Query(ctx, sql, slices.Concat(c.options, args)...)
	if err != nil {
		defer cancel()
		return nil, c.guard.End(ctx, c.review(err))
	}
	return guardedRows{rows, sync.OnceValue(func() error { return c.guard.End(ctx, c.review(rows.Err())) }), cancel}, nil
}

func (c Conn) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return scanFunc(func(dest ...any) error {
		return c.guard.Do(c.insisting(ctx), func(ctx context.Context) error {
			return c.review(c.on.QueryRow(ctx, sql, slices.Concat(c.options, args)...).Scan(dest...))
		})
	})
}

type scanFunc func(dest ...any) error

func (f scanFunc) Scan(dest ...any) error { return f(dest...) }

// guardedRows keeps the time-out running until the last row is read. Err ends the call.
type guardedRows struct {
	pgx.Rows
	end    func() error
	cancel context.CancelFunc
}

func (r guardedRows) Err() error { return r.end() }

func (r guardedRows) Close() {
	r.Rows.Close()
	r.cancel()
}
