package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func TestTheHourlyAuditRepairsTheIndex(t *testing.T) {
	app, shop := startWithShop(t)
	ids := apptest.Strings("#.billId", app.Record(shop.Bill("missing"), shop.Bill("changed"), shop.Bill("right")))
	app.CatchUp()
	document := func(method, action, id, body string) {
		reply := app.Search(method, fmt.Sprintf("bills_g1/%s/%s?refresh&routing=%s", action, id, shop.ID), body)
		require.False(t, reply.Get("error").Exists(), reply.Raw)
	}
	document("DELETE", "_doc", ids[0], "")
	document("POST", "_update", ids[1], `{"doc": {"status": "FAILED"}}`)
	document("PUT", "_doc", "extra", fmt.Sprintf(`{"merchant": %d, "tradeId": "extra", "status": "SUCCEEDED", "tradeMillis": 1}`, shop.Number()))
	listed := func() string {
		return shop.Bills(V{"filter": V{"statuses": "SUCCEEDED"}})[0].Get("[totalCount,edges.#.node.tradeId]").Raw
	}
	require.Equal(t, `[2,["right"]]`, listed())

	app.RunNow("audit_bills")
	app.Eventually("the index is complete", func() bool { return listed() == `[3,["right","missing","changed"]]` })
	app.Eventually("the queue is empty", func() bool { return app.Number(`SELECT count(*) FROM repairs`) == 0 })
	app.Eventually("the next audit is an hour off", func() bool {
		return app.Number(`SELECT count(*) FROM river_job WHERE kind = 'audit_bills' AND scheduled_at > now() + interval '50 minutes'`) == 1
	})
}
