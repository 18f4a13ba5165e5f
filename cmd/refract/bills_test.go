package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

func file(t *testing.T, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "statement.csv")
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	return path
}

const header = "trade_id,gross,currency,trade_time"

func TestAnExportImportsAgainWithoutADifference(t *testing.T) {
	deployment := apptest.Start(t)
	variables, mei := deployment.Environment(), deployment.SignUp("mei")
	shop, twin := mei.OpenShop("America/New_York"), mei.OpenShop("America/New_York")
	deployment.Record(
		shop.Bill("a", V{"description": "tea, \"green\"\r\nand more", "counterpartyName": "张伟", "revision": 3}),
		shop.Bill("-b", V{"description": "=1+1", "gross": "-12.50", "kind": "REFUND", "orderId": "@o"}),
		shop.Bill("c", V{"gross": "1.250", "currency": "KWD", "status": "PENDING", "tradeTime": "2026-11-01T06:30:00.123Z"}))
	exported := shop.Export()
	require.Contains(t, exported, "'-b,'@o,REFUND,SUCCEEDED,-12.50,0.00,-12.50,USD,2026-05-01T08:00:00-04:00,,'=1+1,1,,0.00,,,\r\n")
	path := file(t, exported)

	require.Equal(t, "3 rows: 0 written, 3 unchanged, 0 rejected.\nKWD  gross 1.250   fee 0.000  discount 0.000  net 1.250\nUSD  gross -11.50  fee 0.00   discount 0.00   net -11.50",
		succeed(t, variables, "import", "bills", path, "--merchant", shop.ID))
	require.Contains(t, succeed(t, variables, "import", "bills", path, "--merchant", twin.ID, "--dry-run"), "3 would be written")
	require.Contains(t, succeed(t, variables, "import", "bills", path, "--merchant", twin.ID), "3 written")
	require.Equal(t, exported, twin.Export())

	_, workbook, err := apptest.Download(mei.Do(`mutation($id: ID!) { createBillExport(merchantId: $id, format: XLSX) { url } }`, V{"id": shop.ID}).Get("url").Str)
	require.NoError(t, err)
	xlsx, third := filepath.Join(t.TempDir(), "bills.xlsx"), mei.OpenShop("America/New_York")
	require.NoError(t, os.WriteFile(xlsx, []byte(workbook), 0o600))
	require.Contains(t, succeed(t, variables, "import", "bills", xlsx, "--merchant", third.ID), "3 written")
	require.Equal(t, exported, third.Export())
	require.Contains(t, succeed(t, nil, "import", "bills", "--help"), "adyen")

	succeed(t, variables, "import", "trades", path, "--merchant", shop.ID)
	require.Contains(t, succeed(t, variables, "reconcile", "--from", "2026-05-01", "--to", "2026-12-01", "--merchant", shop.ID),
		"2 windows: 2 matched, 0 mismatched, 0 incomplete.")
}

func TestImportsOfBills(t *testing.T) {
	deployment := apptest.Start(t)
	shop := deployment.SignUp("mei").OpenShop("Asia/Shanghai")
	run := func(args ...string) result {
		return launch(t, deployment.Environment(), append([]string{"import", "bills", "--merchant", shop.ID}, args...)...).wait(t)
	}
	good := file(t, header, "a,1.00,USD,2026-05-01 08:00:00", "b,2.00,USD,2026-05-01 08:00:00", "a,3.00,USD,2026-05-01 08:00:00", "b,2.00,USD,2026-05-01 08:00:00")

	broken := run(good, file(t, header, "c,1.005,USD,2026-05-01 08:00:00", "d,1.00,USD,01/05/2026 08:00"), "absent.csv")
	require.Equal(t, exitFailed, broken.code)
	require.Regexp(t, `(?s)statement.csv: line 2, column gross: .*line 3, column trade_time: .*--date-order.*absent.csv: no such file.*Nothing was written`, broken.stderr)
	require.Zero(t, deployment.InBillDatabases(`SELECT FROM bills`))

	for _, step := range [][]string{
		{"2 would be written, 1 unchanged", "--dry-run", good}, {"2 written, 1 unchanged", good}, {"0 written, 3 unchanged", good},
	} {
		got := run(step[1:]...)
		require.Equal(t, exitFailed, got.code)
		require.Contains(t, got.stdout, `line 4: trade "a" is rejected, since an earlier row or a recorded bill has this trade id: this revision is already recorded with other content`)
		require.Contains(t, got.stdout, "4 rows: "+step[0]+", 1 rejected.")
	}
	require.Contains(t, shop.Export(), "a,,PAYMENT,SUCCEEDED,1.00,0.00,1.00,USD,2026-05-01T08:00:00+08:00")

	saved := file(t, "Umsätze", "Trade ID;Currency;Gross;Trade Time", "c;eur;1.234;01/05/2026 08:00")
	got := run(saved, "--decimal", ",", "--date-order", "dmy", "--time-zone", "+02:00", "--delimiter", ";", "--encoding", "utf-8", "--format", "csv", "--json")
	require.Equal(t, "1234.00", gjson.Get(got.stdout, "totals.0.gross").Str, got.stderr)
	require.Contains(t, shop.Export(), "c,,PAYMENT,SUCCEEDED,1234.00,0.00,1234.00,EUR,2026-05-01T14:00:00+08:00")
}

func TestImportsOfTradesAndReconcile(t *testing.T) {
	deployment := apptest.Start(t)
	shop := deployment.SignUp("mei").OpenShop("Asia/Shanghai")
	deployment.StopWorkers()
	variables := deployment.Environment()
	deployment.Record(shop.Bill("a"), shop.Bill("same day", V{"tradeTime": "2026-04-30T16:00:00Z"}), shop.Bill("next day", V{"tradeTime": "2026-05-01T16:00:00Z"}))
	trades := file(t, header, "a,1.00,USD,2026-05-01 20:00:00", "a,5.00,USD,2026-05-01 20:00:00")
	reconcile := func() string {
		got := launch(t, variables, "reconcile", "--from", "2026-04-30T16:30:00Z", "--to", "2026-05-03", "--json").wait(t)
		require.Equal(t, exitFailed, got.code, got.stderr)
		return gjson.Get(got.stdout, "#.status|@ugly").Raw
	}

	require.Contains(t, succeed(t, variables, "import", "trades", trades, "--merchant", shop.ID, "--partial"), "2 rows: 1 written, 0 unchanged, 1 duplicate.")
	require.Equal(t, `["INCOMPLETE","MISMATCHED","INCOMPLETE"]`, reconcile())
	require.Equal(t, []string{"a DUPLICATE OPEN"}, shop.Discrepancies())
	require.Contains(t, succeed(t, variables, "import", "trades", trades, "--merchant", shop.ID),
		"trade \"a\" stands more than once, which raises DUPLICATE\n2 rows: 0 written, 1 unchanged, 1 duplicate.\nTaken as complete: 2026-05-01 Asia/Shanghai.")
	require.Equal(t, `["MISMATCHED","MISMATCHED","INCOMPLETE"]`, reconcile())
	require.Equal(t, []string{"a DUPLICATE OPEN", "same day MISSING_TRADE OPEN"}, shop.Discrepancies())

	both := []string{"import", "trades", trades, file(t, header, "a,1.50,USD,2026-05-01 20:00:00"), "--merchant", shop.ID}
	require.Contains(t, succeed(t, variables, both...), "3 rows: 1 written, 2 unchanged")
	require.Contains(t, succeed(t, variables, both...), "3 rows: 0 written, 3 unchanged")
	worker := launch(t, deployment.Environment(apptest.Option{"ADMIN_LISTEN": "127.0.0.1:0"}), "work")
	metrics := "http://" + worker.await(t, `serving metrics.*address=(\S+)`) + "/metrics"
	deployment.Eventually("the worker counts what it raised", func() bool {
		_, page, err := apptest.Download(metrics)
		return err == nil && strings.Contains(page, `refract_discrepancies_raised_total{kind="AMOUNT_MISMATCH"} 1`)
	})
	require.Equal(t, []string{"a AMOUNT_MISMATCH OPEN", "a DUPLICATE CLEARED", "same day MISSING_TRADE OPEN"}, shop.Discrepancies())
}

func TestAuditFindsAMissingAnExtraAndAChangedDocument(t *testing.T) {
	deployment := apptest.Start(t)
	shop := deployment.SignUp("mei").OpenShop("UTC")
	shop.Promote()
	ids := apptest.Strings("#.billId", deployment.Record(shop.Bulk("t", 600, func(i int) V { return V{"tradeTime": fmt.Sprintf("2026-%02d-01T00:00:00Z", 1+i%12)} })...))
	deployment.CatchUp()
	deployment.StopWorkers()
	audit := func(code int, args ...string) string {
		got := launch(t, deployment.Environment(), append([]string{"audit", "--json"}, args...)...).wait(t)
		require.Equal(t, code, got.code, got.stderr)
		bills := gjson.Get(got.stdout, `#(projection=="bills_g1")`)
		return fmt.Sprint(bills.Get("[table.count,drift.missing,drift.extra,drift.changed,inFlight,remaining]"), bills.Get("owner").Raw == bills.Get("table").Raw)
	}
	document := func(method, action, id, body string) {
		reply := deployment.Search(method, fmt.Sprintf("bills_g1/%s/%s?routing=%s", action, id, shop.ID), body)
		require.False(t, reply.Get("error").Exists(), reply.Raw)
	}
	document("DELETE", "_doc", ids[0], "")
	document("POST", "_update", ids[599], `{"doc": {"gross": 101}}`)
	document("PUT", "_doc", "bill_1_Z2hvc3Q", `{"merchant": 1, "tradeId": "ghost"}`)

	require.Equal(t, "[600,1,1,1,0,3] false", audit(exitFailed), "the counts alone agree")
	require.Equal(t, "[600,1,1,1,0,0] false", audit(0, "--repair"))
	require.Equal(t, "[600,0,0,0,0,0] true", audit(0))
	deployment.Record(shop.Bill("in flight"))
	require.Equal(t, "[600,0,0,0,1,0] false", audit(0))
}
