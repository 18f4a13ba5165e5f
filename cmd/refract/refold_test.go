package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func TestMigratingRefoldsStoredBillsAndResumesAfterAFailure(t *testing.T) {
	deployment := apptest.Start(t)
	deployment.StopWorkers()
	variables, shop := deployment.Environment(), deployment.SignUp("mei").OpenShop("UTC")
	for _, prefix := range []string{"a", "b", "c"} {
		deployment.Record(shop.Bulk(prefix, 700, func(int) apptest.V { return apptest.V{"counterpartyName": "Müller", "description": "Crème"} })...)
	}
	const unfolded = `SELECT FROM bills WHERE counterparty_folded = 'müller'`
	deployment.InBillDatabases(`UPDATE bills SET counterparty_folded = 'müller', description_folded = 'crème';
		INSERT INTO bills_to_refold (shard, migration) SELECT DISTINCT shard, 'bills/004_refold.sql' FROM bills`)

	deployment.InBillDatabases(`ALTER TABLE bills ADD CONSTRAINT stumble CHECK (trade_id <> 'b00600' OR counterparty_folded <> 'muller')`)
	require.Equal(t, exitFailed, launch(t, variables, "migrate").wait(t).code)
	require.Equal(t, 1100, deployment.InBillDatabases(unfolded), "the first batch is kept")
	require.Equal(t, 1, deployment.InBillDatabases(`SELECT FROM bills_to_refold WHERE trade_id = 'b00299'`))
	expectExit(t, launch(t, variables, "work").wait(t), exitFailed, "lacks the migration bills/004_refold.sql: run refract migrate")

	deployment.InBillDatabases(`ALTER TABLE bills DROP CONSTRAINT stumble`)
	for _, node := range []*process{launch(t, variables, "migrate"), launch(t, variables, "migrate")} {
		expectExit(t, node.wait(t), 0)
	}
	require.Zero(t, deployment.InBillDatabases(`SELECT FROM bills_to_refold`))
	deployment.Stop("search")
	found := shop.Owner.Do(apptest.BillsQuery, apptest.V{"id": shop.ID, "filter": apptest.V{"counterparty": "muller", "text": "creme"}})
	require.JSONEq(t, `["DATABASE", 2100]`, found.Get("bills.[source,totalCount]").Raw)
}
