package pg

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

var (
	errReadOnly = errors.New("the server is read-only")
	// errStandby keeps reads away too: a standby may not yet have a block or a deletion that was acknowledged.
	errStandby   = errors.New("the server is a standby")
	errNoPrimary = errors.New("no host takes writes")
)

const (
	// readOnlyLifetime is short because a session that began read-only stays so after the setting is undone.
	readOnlyLifetime = 5 * time.Second
	// betweenResets keeps a stream of refused writes from becoming a stream of new connections.
	betweenResets = time.Second
	expiryKey     = "expiry"
	roleKey       = "role"
)

func requireWritable(ctx context.Context, conn Querier) error {
	var standby, readOnly bool
	// The simple protocol works behind a pooler, whatever the URL says.
	err := conn.QueryRow(ctx, "SELECT pg_is_in_recovery(), current_setting('transaction_read_only')::boolean", pgx.QueryExecModeSimpleProtocol).Scan(&standby, &readOnly)
	switch {
	case standby:
		return errStandby
	case readOnly:
		return errReadOnly
	}
	return err
}

// admitForReads refuses a standby, and lets a read-only connection into the pool for a short while.
func admitForReads(ctx context.Context, conn *pgx.Conn) error {
	// This comes first, so that a change during the check is seen by one of the two.
	conn.PgConn().CustomData()[roleKey] = reportedRole(conn)
	err := requireWritable(ctx, conn)
	if errors.Is(err, errReadOnly) {
		conn.PgConn().CustomData()[expiryKey] = time.Now().Add(readOnlyLifetime)
		return nil
	}
	return err
}

// reportedRole is the role that the server last reported. A change arrives with its next reply.
func reportedRole(conn *pgx.Conn) [2]string {
	return [2]string{conn.PgConn().ParameterStatus("default_transaction_read_only"), conn.PgConn().ParameterStatus("in_hot_standby")}
}

// isStillAdmitted drops a connection to a primary that was fenced, since a process that only reads is refused nothing there.
// It looks for a change and not for "on", which a pooler may go on reporting after it is undone.
func isStillAdmitted(_ context.Context, conn *pgx.Conn) (bool, error) {
	admitted := conn.PgConn().CustomData()
	expiry, expires := admitted[expiryKey].(time.Time)
	return admitted[roleKey] == reportedRole(conn) && (!expires || time.Now().Before(expiry)), nil
}
