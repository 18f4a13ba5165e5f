package main

import (
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/event"
)

func TestReconcilePassesOnlyWhatWasComparedAndAgrees(t *testing.T) {
	deployment := apptest.Start(t)
	shop := deployment.SignUp("mei").OpenShop("America/New_York")
	deployment.Settle()
	deployment.StopWorkers()
	run := func(args ...string) result {
		return launch(t, deployment.Environment(), append(args, "--merchant", shop.ID)...).wait(t)
	}
	march4 := []string{"reconcile", "--from", "2026-03-04", "--to", "2026-03-05"}
	expectExit(t, run(march4...), exitFailed, "no statement or marker covers any of that time")

	// In UTC, the first is on the 5th and the second on the 4th.
	stripe := V{"provider": "stripe", "tradeTime": "2026-03-04T23:30:00-05:00"}
	deployment.Record(shop.Bill("txn_1", stripe), shop.Bill("the day before", V{"tradeTime": "2026-03-03T23:30:00-05:00"}))
	expectExit(t, run(march4...), exitFailed, "1 window is incomplete")

	deployment.Send(event.BillIngest, shop.Bill("txn_2", stripe))
	require.Zero(t, run("import", "trades", "--time-zone", "America/New_York", file(t, "balance_transaction_id,created,currency,gross,fee,reporting_category",
		"txn_1,2026-03-04 23:30:00,usd,1.00,0.00,charge", "txn_2,2026-03-04 23:30:00,usd,1.00,0.00,charge")).code)
	expectExit(t, run(append(march4, "--wait", "200ms")...), exitFailed, "nothing was checked, since bills or trades may still be on their topics")
	deployment.StartWorkers()
	passed := run(march4...)
	require.Zero(t, passed.code, passed.stderr)
	require.Contains(t, passed.stdout, "1 window: 1 matched")
	require.Contains(t, run("reconcile", "--from", "2026-03-04", "--to", "2026-03-06").stdout, "No source covers 24 hours of that time")

	// That report holds no payouts, and no other provider's bills.
	deployment.Record(shop.Bill("payout", stripe, V{"kind": "PAYOUT", "gross": "-2.00"}), shop.Bill("yuan", stripe, V{"provider": "alipay", "currency": "CNY"}))
	require.Zero(t, run("import", "trades", file(t, header+",status", "x,1.00,USD,2026-03-04,FAILED")).code, "nor does a file that names no provider")
	expectExit(t, run(march4...), exitFailed, "covers bills of: alipay PAYMENT CNY; stripe PAYOUT USD")
	require.Empty(t, shop.Discrepancies())

	require.Zero(t, run("import", "trades", file(t, "\ufeff#起始日期：[2026年03月05日 00:00:00]   终止日期：[2026年03月06日 00:00:00]",
		"支付宝交易号,业务类型,完成时间,订单金额（元）,商家实收（元）,服务费（元）", "#交易合计：0笔，商家实收共0.00元", "#退款合计：0笔，商家实收退款共0.00元")).code)
	open := run(march4...)
	expectExit(t, open, exitFailed, "1 discrepancy is open")
	require.Regexp(t, `(?s)merchant_1: MISMATCHED. 4 bills, 3 trades, 1 open discrepancy.*stripe +USD +PAYMENT +2 +2.00 .*No statement of stripe covers 2026-03-04.*`+
		`"yuan" +MISSING_TRADE +alipay +2026-03-04T23:30:00-05:00`, open.stdout)
	require.Equal(t, []string{"yuan MISSING_TRADE OPEN"}, shop.Discrepancies())
	shop.Owner.Do(apptest.Resolve, V{"id": shop.DiscrepancyNodes()[0].Get("id").Str, "note": "paid in cash"})
	expectExit(t, run(march4...), exitFailed, "1 window differs only in what has been resolved")
}

func TestACorrectionOfAPromotedMerchantsBills(t *testing.T) {
	deployment := apptest.Start(t)
	shop := deployment.SignUp("mei").OpenShop("UTC")
	run := func(path string, flags ...string) string {
		return launch(t, deployment.Environment(), append([]string{"import", "bills", path, "--merchant", shop.ID}, flags...)...).wait(t).stdout
	}
	path := file(t, header, "a,1.00,USD,2026-05-10 20:00:00", "twice,2.00,USD,2026-05-10 20:00:00", "twice,3.00,USD,2026-05-10 20:00:00", "last,4.00,USD,2026-05-31 23:00:00")
	require.Contains(t, run(path), "3 written, 0 unchanged, 1 rejected")
	deployment.Send(event.TradeIngest, V{"merchantId": shop.ID, "completeFrom": "2026-05-10T00:00:00Z", "completeTo": "2026-05-12T00:00:00Z"})
	require.Contains(t, shop.Windows(), "2026-05-10T20:00:00.000Z MISMATCHED 2 0 2")
	corrected := []string{"--time-zone", "America/New_York", "--provider", "acme", "--correct"}
	var duringTheMove sync.Once
	_, err := deployment.Mover(func(stage string, _, _ int64) {
		if stage == "verifying" {
			duringTheMove.Do(func() { require.Empty(t, run(path, corrected...), "nothing is corrected") })
		}
	}).Promote(t.Context(), shop.Number(), new(0))
	require.NoError(t, err)
	deployment.CatchUp()
	require.Contains(t, run(path, append(corrected, "--dry-run")...), "3 would be written, 0 unchanged, 1 rejected")
	report := run(path, corrected...)
	require.Contains(t, report, "3 written, 0 unchanged, 1 rejected", "a later row corrects no earlier one")
	require.Contains(t, run(path, corrected...), "0 written, 3 unchanged, 1 rejected")
	deployment.CatchUp()
	require.Equal(t, []string{"last", "twice", "a"}, shop.Trades(V{"filter": V{"provider": "acme", "from": "2026-05-11T00:00:00Z"}}))
	require.Equal(t, []string{"2026-05-11 USD PAYMENT 2 3.00 0.00 3.00"}, shop.Summary("2026-05-10", "2026-05-11", "DAY"))
	require.Subset(t, shop.Windows(), []string{"2026-05-11T00:00:00.000Z MISMATCHED 2 0 2", "2026-05-10T20:00:00.000Z MATCHED 0 0 0"})
	require.Equal(t, []string{"2026-05-01 USD PAYMENT 2 3.00 0.00 3.00", "2026-06-01 USD PAYMENT 1 4.00 0.00 4.00"}, shop.Summary("2026-05-01", "2026-06-30", "MONTH"))

	// The second run holds the same rows, so both must go.
	imports := shop.Owner.Do(`query($id: ID!) { merchant(id: $id) { statementImports(first: 2) { edges { node { id problems } } } } }`, V{"id": shop.ID}).Get("statementImports")
	require.Contains(t, report, "refract undo-import "+apptest.IDs(imports)[1])
	require.NotContains(t, imports.Raw, filepath.Dir(path), "members see no path of the server")
	for _, id := range apptest.IDs(imports) {
		require.Zero(t, launch(t, deployment.Environment(), "undo-import", id).wait(t).code)
	}
	require.Equal(t, []string{"2026-05-10 USD PAYMENT 2 3.00 0.00 3.00", "2026-05-31 USD PAYMENT 1 4.00 0.00 4.00"}, shop.Summary("2026-05-01", "2026-06-30", "DAY"))
	deployment.CatchUp()
	deployment.RequireNoDrift()
}
