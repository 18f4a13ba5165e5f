package pg

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/refract/refract/internal/fault"
)

// transactionTimeout is new in PostgreSQL 17, and pgerrcode lacks it.
const transactionTimeout = "25P04"

// outageInReply is empty for an error that the statement itself has caused.
func outageInReply(reply *pgconn.PgError) fault.Outage {
	switch code := reply.Code; {
	case code == pgerrcode.ReadOnlySQLTransaction:
		return fault.ReadOnly
	case slices.Contains([]string{pgerrcode.QueryCanceled, pgerrcode.LockNotAvailable, pgerrcode.IdleInTransactionSessionTimeout, transactionTimeout}, code):
		return fault.TimedOut
	case pgerrcode.IsInsufficientResources(code), pgerrcode.IsTransactionRollback(code), poolerIsFull(reply):
		return fault.Overloaded
	case pgerrcode.IsConnectionException(code):
		return fault.Unreachable
	case pgerrcode.IsOperatorIntervention(code), pgerrcode.IsSystemError(code), schemaWasReplaced(reply):
		return fault.Failing
	}
	return ""
}

// poolerIsFull goes by the text, since PgBouncer gives all its errors one code.
func poolerIsFull(reply *pgconn.PgError) bool {
	return reply.Code == pgerrcode.ProtocolViolation &&
		(strings.HasPrefix(reply.Message, "no more connections allowed") || strings.HasPrefix(reply.Message, "query_wait_timeout"))
}

func isReadOnly(err error) bool {
	return codeOf(err) == pgerrcode.ReadOnlySQLTransaction || errors.Is(err, errReadOnly) || errors.Is(err, errStandby) ||
		errors.Is(err, pgconn.ErrReadOnlyConnection) || errors.Is(err, pgconn.ErrStandbyConnection) // by the URL's target_session_attrs
}

func isOutage(err error) bool {
	if errors.As(err, new(*pgconn.ConnectError)) || errors.Is(err, errUnfit) || errors.Is(err, errNoPrimary) || isReadOnly(err) || sessionWasSwapped(err) {
		return true
	}
	if reply, ok := errors.AsType[*pgconn.PgError](err); ok {
		return outageInReply(reply) != ""
	}
	return errors.As(err, new(net.Error)) || errors.Is(err, context.Canceled) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

func (db *DB) diagnose(err error) fault.Outage {
	reply, replied := errors.AsType[*pgconn.PgError](err)
	connecting := errors.As(err, new(*pgconn.ConnectError))
	switch {
	case TurnedAway(err), LacksPrivilege(err):
		return fault.Denied
	case replied:
		return outageInReply(reply)
	case connecting && db.config.verifiesByDefault && offersNoTLS(err):
		return fault.Denied
	case connecting && pgconn.Timeout(err), errors.Is(err, pgconn.ErrConnClosed):
		return fault.Unreachable
	case isReadOnly(err):
		return fault.ReadOnly
	case errors.Is(err, context.DeadlineExceeded) && !pgconn.Timeout(err): // the pool's error, where a statement's is pgconn's
		return db.whyNoConnection()
	}
	return ""
}

// whyNoConnection distinguishes a full pool from a slow connect.
// Some connections are released just at the time-out, so half in use counts as full.
func (db *DB) whyNoConnection() fault.Outage {
	if pool := db.pool.Stat(); pool.AcquiredConns() > pool.MaxConns()/2 {
		return fault.Overloaded
	}
	return fault.Unreachable
}
