package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/store/pg"
)

func TestNothingCommitsAfterAFailureThatTheWorkIgnored(t *testing.T) {
	app := apptest.Start(t)
	app.Exec(`CREATE TABLE numbers (n integer PRIMARY KEY)`)
	const insert = `INSERT INTO numbers VALUES ($1)`
	for name, fail := range map[string]func(pg.Conn){
		"before BEGIN was sent": func(tx pg.Conn) { _, _ = tx.Exec(t.Context(), `INSERT INTO nowhere VALUES ($1)`, 1) },
		"in a statement":        func(tx pg.Conn) { _, _ = tx.Exec(t.Context(), `SELECT 1 / $1::integer`, 0) },
		"in a deferred one":     func(tx pg.Conn) { _, _ = tx.Deferred().Exec(t.Context(), insert, 2) },
	} {
		require.Error(t, app.Stores().Main.Transact(t.Context(), func(tx pg.Conn) error {
			fail(tx)
			_, _ = tx.Exec(t.Context(), insert, 1)
			_, _ = tx.Deferred().Exec(t.Context(), insert, 2)
			return nil
		}), name)
		require.Zero(t, app.Number(`SELECT count(*) FROM numbers`), name)
	}
}
