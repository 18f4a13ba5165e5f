package migrations

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/pressly/goose/v3"
)

// Database is queried directly, since goose's own check would create its table and needs a connection of its own.
type Database interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// MissingFromMain names the first migration that the main database lacks, if any. Those of a later release do not matter.
func MissingFromMain(ctx context.Context, db Database) (string, error) {
	return missing(ctx, db, mainFolders)
}

// MissingFromBills is the same for a bill database. The refolding and adding up of its bills count as missing until they have finished.
func MissingFromBills(ctx context.Context, db Database) (string, error) {
	script, err := missing(ctx, db, billFolders)
	if script == "" && err == nil {
		err = db.QueryRow(ctx, "SELECT coalesce(min(migration), '') FROM (SELECT migration FROM bills_to_refold UNION ALL TABLE rollups_to_fill) work").Scan(&script)
	}
	return script, err
}

func missing(ctx context.Context, db Database, folders []string) (string, error) {
	for _, folder := range folders {
		var applied []int64
		err := db.QueryRow(ctx, "SELECT array_agg(version_id) FROM "+versionTable(folder)).Scan(&applied)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); err != nil && (!ok || refusal.Code != pgerrcode.UndefinedTable) {
			return "", err
		}
		scripts, _ := fs.Glob(files, folder+"/*.sql") // only a malformed pattern fails
		for _, script := range scripts {
			if version, err := goose.NumericComponent(script); err != nil || !slices.Contains(applied, version) {
				return script, err
			}
		}
	}
	return "", nil
}
