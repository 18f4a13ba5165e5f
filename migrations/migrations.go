// Package migrations holds the SQL schema of the main database and of the bill
// databases. One database may play both roles.
package migrations

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

//go:embed */*.sql
var files embed.FS

// The folders of each role. Each folder has a version table of its own.
var (
	mainFolders = []string{"outbox", "main"}
	billFolders = []string{"outbox", "bills"}
)

func versionTable(folder string) string { return "migrations_" + folder }

// Main brings the main database up to date.
func Main(ctx context.Context, server *pgx.ConnConfig) error { return apply(ctx, server, mainFolders) }

// Bills brings one bill database up to date.
func Bills(ctx context.Context, server *pgx.ConnConfig) error { return apply(ctx, server, billFolders) }

// awaitTurn takes a lock that lives in an idle transaction. goose's own belongs to a session,
// which a pooler would hand to someone else, lock and all.
const awaitTurn = `SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL lock_timeout = '10min';
	SELECT pg_advisory_xact_lock(0, hashtext('migrate'))`

func apply(ctx context.Context, server *pgx.ConnConfig, folders []string) error {
	db := stdlib.OpenDB(*server)
	defer func() { _ = db.Close() }()
	turn, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer func() { _ = turn.Rollback() }()
	if _, err := turn.ExecContext(ctx, awaitTurn); err != nil {
		return fmt.Errorf("wait for another migration: %w", err)
	}
	if slices.Contains(folders, "main") {
		if err := migrateRiver(ctx, server); err != nil {
			return err
		}
	}
	for _, folder := range folders {
		scripts, err := fs.Sub(files, folder)
		if err != nil {
			return err
		}
		provider, err := goose.NewProvider(goose.DialectPostgres, db, scripts, goose.WithTableName(versionTable(folder)))
		if err == nil {
			_, err = provider.Up(ctx)
		}
		if err != nil {
			return fmt.Errorf("apply the %s migrations: %w", folder, err)
		}
	}
	return nil
}

// Fingerprint changes whenever any migration does.
func Fingerprint() string {
	hash := sha256.New()
	names, _ := fs.Glob(files, "*/*.sql")
	for _, name := range names {
		script, _ := files.ReadFile(name)
		hash.Write(script)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
