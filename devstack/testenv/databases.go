package testenv

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

// A Schema says how to migrate the databases. Each function runs once per fingerprint, on a
// template that the tests' databases are then copied from. A nil function leaves them empty.
type Schema struct {
	// Fingerprint must change whenever the result of Main or Bills does.
	Fingerprint string
	Main, Bills func(ctx context.Context, url string) error
	// Prepare optionally does more to the template of the nth bill database, counted from 0.
	Prepare func(ctx context.Context, url string, n int) error
}

// bills names the nth bill database's template, and says how to build it.
func (s Schema) bills(n int) (role string, build func(context.Context, string) error) {
	if s.Prepare == nil {
		return "bills", s.Bills
	}
	return fmt.Sprint("bills_", n), func(ctx context.Context, url string) error {
		if err := s.Bills(ctx, url); err != nil {
			return err
		}
		return s.Prepare(ctx, url, n)
	}
}

var databaseNames = []string{"postgres", "bills-1", "bills-2"}

func (e *Env) database(name string) string {
	return e.namespace + "_" + strings.ReplaceAll(name, "-", "_")
}

func (e *Env) createDatabases(ctx context.Context, schema Schema) error {
	digest := sha256.Sum256([]byte(schema.Fingerprint))
	return e.eachDatabase(ctx, func(admin *pgx.Conn, name string) error {
		role, migrate := "main", schema.Main
		if n := slices.Index(databaseNames[1:], name); n >= 0 {
			role, migrate = schema.bills(n)
		}
		template := fmt.Sprintf("template_%s_%x", role, digest[:12])
		if err := e.shared.ensureTemplate(ctx, admin, template, migrate); err != nil {
			return fmt.Errorf("build the %s template: %w", role, err)
		}
		_, err := admin.Exec(ctx, fmt.Sprintf("CREATE DATABASE %s TEMPLATE %s STRATEGY FILE_COPY", e.database(name), template))
		return err
	})
}

func (e *Env) dropDatabases(ctx context.Context) error {
	return e.eachDatabase(ctx, func(admin *pgx.Conn, name string) error {
		_, err := admin.Exec(ctx, fmt.Sprintf("DROP DATABASE IF EXISTS %s WITH (FORCE)", e.database(name)))
		return err
	})
}

func (e *Env) eachDatabase(ctx context.Context, do func(admin *pgx.Conn, name string) error) error {
	var group errgroup.Group
	for _, name := range databaseNames {
		group.Go(func() error {
			admin, err := pgx.Connect(ctx, e.shared.postgres.String())
			if err != nil {
				return err
			}
			defer admin.Close(ctx)
			return do(admin, name)
		})
	}
	return group.Wait()
}

// ensureTemplate builds a template unless it exists. On an error, closing admin frees the lock.
func (s *shared) ensureTemplate(ctx context.Context, admin *pgx.Conn, name string, migrate func(context.Context, string) error) error {
	if _, err := admin.Exec(ctx, "SELECT pg_advisory_lock(hashtext($1))", name); err != nil {
		return err
	}
	// Connections are turned off last, so a template that still takes them was left half-built.
	var built bool
	err := admin.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1 AND NOT datallowconn)", name).Scan(&built)
	if err == nil && !built {
		err = s.buildTemplate(ctx, admin, name, migrate)
	}
	if err != nil {
		return err
	}
	_, err = admin.Exec(ctx, "SELECT pg_advisory_unlock(hashtext($1))", name)
	return err
}

func (s *shared) buildTemplate(ctx context.Context, admin *pgx.Conn, name string, migrate func(context.Context, string) error) error {
	for _, statement := range []string{"DROP DATABASE IF EXISTS %s WITH (FORCE)", "CREATE DATABASE %s"} {
		if _, err := admin.Exec(ctx, fmt.Sprintf(statement, name)); err != nil {
			return err
		}
	}
	if migrate != nil {
		if err := migrate(ctx, databaseAt(s.postgres, name).String()); err != nil {
			return err
		}
	}
	if _, err := admin.Exec(ctx, fmt.Sprintf("ALTER DATABASE %s ALLOW_CONNECTIONS false", name)); err != nil {
		return err
	}
	// A connection that the migration left open would block every copy.
	_, err := admin.Exec(ctx, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1", name)
	return err
}
