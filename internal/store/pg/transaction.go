package pg

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/refract/refract/internal/telemetry"
)

const (
	deadlockAttempts = 5

	beginWrite    = "BEGIN ISOLATION LEVEL READ COMMITTED"
	beginSnapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	// endIfAbandoned has the server end a transaction whose process is frozen or cut off, which would otherwise keep its locks for hours.
	endIfAbandoned = "SET LOCAL idle_in_transaction_session_timeout = '5s'"
)

var deadlocks = telemetry.Counter("deadlocks_total", "Transactions that lost a deadlock. Each is tried up to five times.", "store")

// Transact commits what work does, or nothing. The loser of a deadlock is run
// again, so work must have no effect outside the transaction.
func (db *DB) Transact(ctx context.Context, work func(Conn) error) (err error) {
	for range deadlockAttempts {
		if err = db.transact(ctx, work, beginWrite, endIfAbandoned); !isDeadlock(err) {
			break
		}
		deadlocks.WithLabelValues(db.Name()).Inc()
	}
	return err
}

// Snapshot lets several reads see the same moment.
func (db *DB) Snapshot(ctx context.Context, read func(Conn) error) error {
	return db.transact(ctx, read, beginSnapshot)
}

// SnapshotAtOnce is Snapshot in one round trip, for statements that are all known beforehand.
func (db *DB) SnapshotAtOnce(ctx context.Context, queue func(*pgx.Batch)) error {
	batch := &pgx.Batch{}
	batch.Queue(beginSnapshot)
	queue(batch)
	batch.Queue("COMMIT")
	return db.guard.Do(ctx, func(ctx context.Context) error { return db.review(db.pool.SendBatch(ctx, batch).Close()) })
}

// AllowIdling keeps the server from ending a transaction that waits for work elsewhere.
func AllowIdling(ctx context.Context, tx Conn) error {
	_, err := tx.Exec(ctx, "SET LOCAL idle_in_transaction_session_timeout = 0")
	return err
}

func (db *DB) transact(ctx context.Context, work func(Conn) error, opening ...string) error {
	tx := &transaction{pool: db.pool}
	for _, statement := range opening {
		tx.deferred.Queue(statement)
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), db.guard.Timeout)
		defer cancel()
		tx.release(ctx)
	}()
	conn := Conn{on: tx, guard: db.guard, review: db.review, tx: tx}
	if err := work(conn); err != nil {
		return err
	}
	return db.guard.Do(conn.insisting(ctx), func(ctx context.Context) error { return db.review(tx.commit(ctx)) })
}

// transaction saves round trips: BEGIN, and any statement whose result nobody needs, travels with the next statement or the commit.
type transaction struct {
	pool *pgxpool.Pool
	// conn is nil until the first round trip.
	conn     *pgxpool.Conn
	deferred pgx.Batch
	// failure is that of a deferred statement. It fails all that follow, which might otherwise run without their BEGIN.
	failure error
}

// send returns the results of a statement, after those of the deferred ones have been read. The caller closes them.
func (t *transaction) send(ctx context.Context, sql string, args []any) (pgx.BatchResults, error) {
	if t.conn == nil && t.failure == nil {
		t.conn, t.failure = t.pool.Acquire(ctx)
	}
	if t.failure != nil {
		return nil, t.failure
	}
	batch := t.deferred
	t.deferred = pgx.Batch{}
	batch.Queue(sql, args...)
	results := t.conn.SendBatch(ctx, &batch)
	for range batch.Len() - 1 {
		if _, t.failure = results.Exec(); t.failure != nil {
			_ = results.Close() // it has the same error
			return nil, t.failure
		}
	}
	return results, nil
}

func (t *transaction) execInBatch(ctx context.Context, sql string, args []any) (pgconn.CommandTag, error) {
	results, err := t.send(ctx, sql, args)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	tag, err := results.Exec()
	return tag, cmp.Or(err, results.Close())
}

// flush sends the deferred statements by themselves, for a statement that a batch cannot hold.
func (t *transaction) flush(ctx context.Context) error {
	queued := t.deferred.QueuedQueries
	if len(queued) == 0 {
		return t.failure
	}
	last := queued[len(queued)-1]
	t.deferred.QueuedQueries = queued[:len(queued)-1]
	_, t.failure = t.execInBatch(ctx, last.SQL, last.Arguments)
	return t.failure
}

// joinsBatch is false for a statement with a mode of its own, which pgx does not allow in a batch.
func (t *transaction) joinsBatch(args []any) bool {
	hasMode := false
	if len(args) > 0 {
		_, hasMode = args[0].(pgx.QueryExecMode)
	}
	return t.deferred.Len() > 0 && !hasMode
}

func (t *transaction) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	if t.joinsBatch(args) && len(args) > 0 { // a text without arguments may be several statements
		return t.execInBatch(ctx, sql, args)
	}
	if err := t.flush(ctx); err != nil {
		return pgconn.CommandTag{}, err
	}
	return t.conn.Exec(ctx, sql, args...)
}

func (t *transaction) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	if !t.joinsBatch(args) {
		if err := t.flush(ctx); err != nil {
			return nil, err
		}
		return t.conn.Query(ctx, sql, args...)
	}
	results, err := t.send(ctx, sql, args)
	if err != nil {
		return nil, err
	}
	rows, err := results.Query()
	if err != nil {
		return nil, cmp.Or(err, results.Close())
	}
	return lastRows{rows, results}, nil
}

func (t *transaction) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return scanFunc(func(dest ...any) error {
		rows, err := t.Query(ctx, sql, args...)
		if err == nil {
			_, err = pgx.CollectOneRow(rows, func(row pgx.CollectableRow) (struct{}, error) { return struct{}{}, row.Scan(dest...) })
		}
		return err
	})
}

// lastRows ends its batch with its last row, so that the connection is free again.
type lastRows struct {
	pgx.Rows
	batch pgx.BatchResults
}

func (r lastRows) Next() bool {
	more := r.Rows.Next()
	if !more {
		r.Close()
	}
	return more
}

func (r lastRows) Close() {
	r.Rows.Close()
	_ = r.batch.Close() // either the rows have this error, or the connection is lost and the commit fails
}

func (t *transaction) commit(ctx context.Context) error {
	tag, err := t.execInBatch(ctx, "COMMIT", nil)
	if err == nil && tag.String() == "ROLLBACK" {
		return pgx.ErrTxCommitRollback
	}
	return err
}

// release rolls back what was not committed. If that fails, the pool drops the connection, which rolls back too.
func (t *transaction) release(ctx context.Context) {
	if t.conn == nil {
		return
	}
	if t.conn.Conn().PgConn().TxStatus() != 'I' {
		_, _ = t.conn.Exec(ctx, "ROLLBACK")
	}
	t.conn.Release()
}
