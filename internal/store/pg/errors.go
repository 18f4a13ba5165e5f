package pg

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

// codeOf returns the SQLSTATE of the server's reply, or "" for any other error.
func codeOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

// Violates reports whether err is a violation of the named constraint.
func Violates(err error, constraint string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.ConstraintName == constraint
}

// TurnedAway reports whether the server knows no such user, password or database.
func TurnedAway(err error) bool {
	return pgerrcode.IsInvalidAuthorizationSpecification(codeOf(err)) || codeOf(err) == pgerrcode.InvalidCatalogName
}

// errUnfit marks a new connection that failed its check.
var errUnfit = errors.New("the database cannot be used")

// Refused reports whether the server rejected a statement for a reason other than an outage, such as a missing privilege.
func Refused(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && outageInReply(refusal) == "" && !errors.As(err, new(*pgconn.ConnectError))
}

// schemaWasReplaced reports whether a prepared statement refers to types that a restore has since recreated.
func schemaWasReplaced(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (refusal.Code == pgerrcode.FeatureNotSupported && refusal.Routine == "RevalidateCachedQuery" ||
		refusal.Code == pgerrcode.InternalError && strings.HasPrefix(refusal.Message, "cache lookup failed") ||
		refusal.Code == pgerrcode.UndefinedObject)
}

// schemaIsGone reports whether a statement missed a table or a function, as when a restore has dropped them and has yet to load them.
func schemaIsGone(err error) bool {
	return codeOf(err) == pgerrcode.UndefinedTable || codeOf(err) == pgerrcode.UndefinedFunction
}

// GaveUpOnLock reports whether a statement met its lock_timeout.
func GaveUpOnLock(err error) bool { return codeOf(err) == pgerrcode.LockNotAvailable }

// sessionWasSwapped reports whether a connection seems to have changed under its prepared statements.
func sessionWasSwapped(err error) bool {
	return codeOf(err) == pgerrcode.InvalidSQLStatementName || codeOf(err) == pgerrcode.DuplicatePreparedStatement
}

func explainPooler(err error) error {
	if sessionWasSwapped(err) {
		return fmt.Errorf("%w: behind a pooler, add default_query_exec_mode=cache_describe to the database's URL", err)
	}
	return err
}

func isDeadlock(err error) bool { return codeOf(err) == pgerrcode.DeadlockDetected }

// LacksPrivilege reports whether the database role may not run a statement, whatever its arguments.
func LacksPrivilege(err error) bool { return codeOf(err) == pgerrcode.InsufficientPrivilege }
