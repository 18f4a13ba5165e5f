package pg

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

// Violates reports whether err is a breach of the named constraint.
func Violates(err error, constraint string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.ConstraintName == constraint
}

// GaveUpOnLock reports whether a statement met its lock_timeout.
func GaveUpOnLock(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == pgerrcode.LockNotAvailable
}

func isDeadlock(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == pgerrcode.DeadlockDetected
}

func isOutage(err error) bool {
	if errors.As(err, new(*pgconn.ConnectError)) {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgerrcode.IsConnectionException(refusal.Code) ||
			pgerrcode.IsInsufficientResources(refusal.Code) ||
			pgerrcode.IsOperatorIntervention(refusal.Code) ||
			refusal.Code == pgerrcode.IdleInTransactionSessionTimeout ||
			refusal.Code == pgerrcode.ReadOnlySQLTransaction // a failover left us on a standby
	}
	return errors.As(err, new(net.Error)) || errors.Is(err, context.Canceled) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}
