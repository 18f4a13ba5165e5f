package main

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

// importer starts a deployment with a merchant in New York, and runs refract import for it.
func importer(t *testing.T) (*apptest.App, func(args ...string) result) {
	deployment := apptest.Start(t)
	shop := deployment.SignUp("mei").OpenShop("America/New_York")
	return deployment, func(args ...string) result {
		return launch(t, deployment.Environment(), append([]string{"import", "--merchant", shop.ID}, args...)...).wait(t)
	}
}

func requireReport(t *testing.T, got result, path, want string) {
	t.Helper()
	require.Zero(t, got.code, got.stderr)
	require.JSONEq(t, want, gjson.Get(got.stdout, path).Raw)
}

func TestAnImportAsksInsteadOfGuessing(t *testing.T) {
	deployment, run := importer(t)
	foreign := file(t, `trade_id,gross,"fees, all",type,state,currency,trade_time,notes`,
		"T1,100.00,-3.20,PAYMENT,CA,USD,01/03/2026,", "T2,25.00,-,REFUND,NY,USD,13/03/2026,", "March,125.00,,,,USD,31/03/2026,")
	args := []string{"bills", foreign}
	for _, step := range []struct {
		advice string
		flags  []string
	}{
		{"--column 'fee=fees, all'", []string{"--column", "fee=fees, all", "--column", "kind=type"}},
		{"--ignore-column state", []string{"--ignore-column", "state"}},
		{"--signs negative-fees", []string{"--signs", "negative-fees,by-kind"}},
		{"--total-row March", []string{"--total-row", "March"}},
	} {
		expectExit(t, run(args...), exitFailed, step.advice, "Nothing was written")
		args = append(args, step.flags...)
	}
	require.Zero(t, deployment.InBillDatabases(`SELECT FROM bills`))

	requireReport(t, run(append(args, "--dry-run", "--json")...), "[rows,ignoredColumns,notes.#,totals]",
		`[2, ["state", "notes"], 1, [{"currency": "USD", "gross": "75.00", "fee": "3.20", "discount": "0.00", "net": "71.80"}]]`)
	require.Regexp(t, regexp.QuoteMeta(foreign)+`: line 4 is the total of the rows above it, and is not imported
2 rows: 2 written, 0 unchanged, 0 rejected.
Ignored columns: "state" "notes".
USD  gross 75.00  fee 3.20  discount 0.00  net 71.80
To take it back: refract undo-import import_\d+
$`, run(args...).stdout)

	expectRefusal(t, run("bills", foreign, "--column", "fee"), exitWrongUsage, "FIELD=HEADER")
	expectRefusal(t, run("bills", foreign, "--column", "fee=a", "--column", "fee=b"), exitWrongUsage, "twice")
	expectRefusal(t, run("bills", foreign, "--signs", "flip"), exitWrongUsage, "by-kind")
}

func TestAnImportOfTradesSaysWhatItCovers(t *testing.T) {
	deployment, run := importer(t)
	// One New York day, which touches two in UTC.
	stripe := file(t, "balance_transaction_id,created_utc,currency,gross,fee,reporting_category",
		"txn_1,2026-03-04 05:00:00,usd,10.00,0.59,charge", "txn_2,2026-03-05 04:59:59,usd,-5.00,0.00,refund")
	noZone := run("trades", stripe)
	require.Equal(t, exitFailed, noZone.code)
	require.Regexp(t, `--time-zone.*--partial.*\nNothing was written`, noZone.stderr)
	require.Zero(t, deployment.InBillDatabases(`SELECT FROM trades`))
	requireReport(t, run("bills", stripe, "--dry-run", "--json"), "[written,complete]", `[2]`)
	requireReport(t, run("trades", stripe, "--partial", "--dry-run", "--json"), "[written,complete]", `[2]`)
	require.Contains(t, run("trades", stripe, "--time-zone", "America/New_York").stdout,
		"Taken as complete: 2026-03-04 America/New_York. Provider: stripe. Kinds: PAYMENT, REFUND, CHARGEBACK, FEE, ADJUSTMENT.\n")

	quietDay := file(t, "\ufeff#起始日期：[2026年03月05日 00:00:00]   终止日期：[2026年03月06日 00:00:00]",
		"支付宝交易号,业务类型,完成时间,订单金额（元）,商家实收（元）,服务费（元）", "#交易合计：0笔，商家实收共0.00元", "#退款合计：0笔，商家实收退款共0.00元")
	payments := file(t, "交易时间,微信订单号,交易状态,货币种类,应结订单金额,手续费,订单金额",
		"`2026-03-04 09:00:00,`4201,`SUCCESS,`CNY,`90.00,`0.54000,`100.00", "总交易单数,应结订单总金额,手续费总金额", "`1,`90.00,`0.54")
	requireReport(t, run("trades", quietDay, payments, "--json"), "[complete,completeDays,totals]", `[
		[{"provider": "alipay", "kinds": ["PAYMENT", "REFUND"], "currencies": ["CNY"], "days": ["2026-03-05 UTC+8"]},
		 {"provider": "wechat", "kinds": ["PAYMENT"], "currencies": ["CNY"], "days": ["2026-03-04 UTC+8"]}],
		["2026-03-04 UTC+8", "2026-03-05 UTC+8"],
		[{"currency": "CNY", "gross": "100.00", "fee": "0.54", "discount": "10.00", "net": "89.46"}]]`)

	plain := file(t, header, "T1,1.00,USD,2026-03-04")
	requireReport(t, run("trades", plain, "--provider", "Acme", "--dry-run", "--json"), "complete.#.provider", `["acme"]`)
	require.Contains(t, run("trades", file(t, header)).stdout, "no day is taken as complete, since it has no rows")
}
