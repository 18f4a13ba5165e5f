package pg

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/refract/refract/internal/loop"
)

// The server frees the lock of a process that is frozen or cut off, once it has missed five heartbeats.
const (
	freeIfAbandoned = "SET LOCAL idle_in_transaction_session_timeout = '15s'"
	heartbeat       = 3 * time.Second
)

// Exclusively runs work unless some process is already running work of that name on this database. The lock lives
// in an idle transaction, so it ends with the process, and also holds behind a pooler. Work goes on if the lock is lost.
func (db *DB) Exclusively(ctx context.Context, name string, work func() error) (ran bool, err error) {
	var failure error
	err = db.transact(ctx, func(conn Conn) error {
		// The simple protocol leaves no portal open, whose snapshot would hold vacuum back.
		err := conn.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock(0, hashtext($1))", pgx.QueryExecModeSimpleProtocol, name).Scan(&ran)
		if err != nil || !ran {
			return err
		}
		ctx, stop := context.WithCancel(ctx)
		// A heartbeat that is under way may finish. Canceling it would drop the connection, and the lock would linger.
		lingering, done := loop.Linger(ctx, heartbeat)
		defer done()
		var beating sync.WaitGroup
		defer beating.Wait()
		defer stop()
		beating.Go(func() {
			for loop.Pause(ctx, heartbeat) {
				_, _ = conn.on.Exec(lingering, "SELECT") // without the guard, whose time-out would drop the connection
			}
		})
		failure = work()
		// A rollback outlives ctx. A canceled commit would drop the connection, and the lock would linger until the server noticed.
		return ctx.Err()
	}, beginWrite, freeIfAbandoned)
	if ran {
		return true, failure // the lock is gone, however its transaction ended
	}
	return false, err
}
