package apptest

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/reshard"
)

// Mover is what the shards commands run. It reports its stages, so that a test can act between them.
func (a *App) Mover(report progress.Func) reshard.Mover {
	return reshard.Mover{Main: a.direct.Main, Shards: a.direct.Shards, Report: report}
}

// Promote takes the merchant into the first group.
func (m *Merchant) Promote() {
	a := m.Owner.app
	a.T.Helper()
	_, err := a.Mover(progress.Silent).Promote(a.T.Context(), m.Number(), new(0))
	require.NoError(a.T, err)
}

func (a *App) routes() *shard.Routes {
	routes, err := a.direct.Shards.Reload(a.T.Context())
	require.NoError(a.T, err)
	return routes
}

// Shard holds the merchant's bills of a month.
func (m *Merchant) Shard(month time.Month) int {
	return m.Owner.app.routes().Of(m.Number()).OfBill(time.Date(2026, month, 1, 0, 0, 0, 0, time.UTC).UnixMilli())
}

// Database names the database that holds the merchant's bills of a month.
func (m *Merchant) Database(month time.Month) string {
	return m.Owner.app.routes().Placements[m.Shard(month)].Database
}

// Elsewhere is the bill database that does not hold a shard.
func (a *App) Elsewhere(number int) *pg.DB {
	databases := a.direct.Shards.Databases
	if databases[0].Name() == a.routes().Placements[number].Database {
		return databases[1]
	}
	return databases[0]
}

// InBillDatabases runs a statement on each, and adds up the rows that it finds or changes.
func (a *App) InBillDatabases(sql string, args ...any) (rows int) {
	a.T.Helper()
	for _, database := range a.direct.Shards.Databases {
		tag, err := database.Exec(a.T.Context(), sql, args...)
		require.NoError(a.T, err)
		rows += int(tag.RowsAffected())
	}
	return rows
}
