package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

// cents writes an amount without the product's help.
func cents(amount int) string {
	return fmt.Sprintf("%s%d.%02d", lo.Ternary(amount < 0, "-", ""), max(amount, -amount)/100, max(amount, -amount)%100)
}

// books adds up a month as a finance lead's spreadsheet would.
type books map[string]*[3]int

func (b books) add(category string, gross, fee int) {
	sum := lo.CoalesceOrEmpty(b[category], &[3]int{})
	sum[0], sum[1], sum[2] = sum[0]+1, sum[1]+gross, sum[2]+fee
	b[category] = sum
}

func (b books) totals() []string {
	return lo.MapToSlice(b, func(category string, sum *[3]int) string {
		return fmt.Sprint(category, " ", sum[0], " ", cents(sum[1]), " ", cents(sum[2]), " ", cents(sum[1]-sum[2]))
	})
}

// Guarantee P7.
func TestAMonthIsClosedThroughTheAPI(t *testing.T) {
	app := apptest.Start(t)
	mei := app.SignUp("mei")
	shop := &apptest.Merchant{Owner: mei, ID: mei.Do(`mutation { createMerchant(input: {name: "Tea", timeZone: "Europe/Amsterdam"}) { merchant { id } } }`).Get("merchant.id").Str}
	may, random, sums := V{"id": shop.ID, "from": "2026-05-01", "to": "2026-05-31"}, rand.New(rand.NewPCG(20, 1)), books{}

	// Stripe takes dollars, and pays out the first half of the month. Adyen takes euros, and pays out all.
	stripe := []string{"balance_transaction_id,created,available_on,currency,gross,fee,reporting_category,charge_id,source_id,automatic_payout_id"}
	adyen := []string{"Psp Reference,Creation Date,TimeZone,Type,Modification Reference,Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC),Batch Number"}
	var paidOut, held, pending, euros int
	for n := range 40 {
		day, gross, fee := 1+n*30/39, 1000+random.IntN(90000), random.IntN(300)
		available := time.Date(2026, time.May, day+3, 0, 0, 0, 0, time.UTC)
		stripe = append(stripe, fmt.Sprintf("txn_%d,2026-05-%02d 00:30:00,%s,usd,%s,%s,charge,ch_%[1]d,ch_%[1]d,%[6]s",
			n, day, available.Format(time.DateTime), cents(gross), cents(fee), lo.Ternary(day <= 15, "po_1", "")))
		*lo.If(day <= 15, &paidOut).ElseIf(available.Month() == time.May, &held).Else(&pending) += gross - fee
		sums.add("stripe USD PAYMENT", gross, fee)

		gross, fee = 1000+random.IntN(90000), random.IntN(300)
		adyen = append(adyen, fmt.Sprintf("PSP%d,2026-05-%02d 23:30:00,CEST,Settled,,EUR,,%s,%s,7", n, 1+n%30, cents(gross-fee), cents(fee)))
		euros += gross - fee
		sums.add("adyen EUR PAYMENT", gross, fee)
	}
	stripe = append(stripe, "txn_refund,2026-05-10 12:00:00,2026-05-10 12:00:00,usd,-5.00,0,refund,ch_3,re_1,po_1",
		"txn_payout,2026-05-20 02:00:00,2026-05-20 02:00:00,usd,"+cents(500-paidOut)+",0,payout,,po_1,")
	sums.add("stripe USD REFUND", -500, 0)
	sums.add("stripe USD PAYOUT", 500-paidOut, 0)
	adyen = append(adyen, "PSP5,2026-05-12 10:00:00,CEST,Chargeback,CB1,EUR,7.00,,,7", ",2026-05-31 06:00:00,CEST,MerchantPayout,to the bank,EUR,"+cents(euros-700)+",,,7")
	sums.add("adyen EUR CHARGEBACK", -700, 0)
	sums.add("adyen EUR PAYOUT", 700-euros, 0)

	zone, wholeMonth := V{"timeZone": "Europe/Amsterdam"}, V{"completeFrom": "2026-05-01", "completeTo": "2026-05-31"}
	stripeFile, adyenFile := mei.Upload("stripe.csv", stripe...), mei.Upload("adyen.csv", adyen...)
	require.Equal(t, `["DONE",42,42]`, shop.Import("BILLS", stripeFile, zone, V{"dryRun": true}).Get("[status,rowsRead,rowsWritten]").Raw)
	require.Empty(t, shop.Summary("2026-05-01", "2026-05-31", "MONTH"))
	for _, file := range []string{stripeFile, adyenFile} {
		require.Equal(t, `["DONE",42,[]]`, shop.Import("BILLS", file, zone).Get("[status,rowsWritten,problems]").Raw)
	}
	require.Equal(t, "DONE", shop.Import("TRADES", adyenFile, zone, wholeMonth).Get("status").Str)
	period := shop.Period("2026-05-01", "2026-05-31")
	require.Equal(t, `["INCOMPLETE",["stripe"],31]`, period.Get("[status,missingStatements.#.provider,missingStatements.0.days.#]").Raw)

	// Stripe's report of balance changes does not cover payouts, which have a report of their own.
	shop.Import("TRADES", stripeFile, zone, wholeMonth)
	require.Equal(t, `["INCOMPLETE",[{"provider":"stripe","days":["2026-05-20"]}]]`, shop.Period("2026-05-01", "2026-05-31").Get("[status,missingStatements]").Raw)
	shop.Import("TRADES", mei.Upload("payouts.csv", "balance_transaction_id,effective_at,currency,gross,fee,reporting_category,payout_id",
		"txn_payout,2026-05-20 02:00:00,usd,"+cents(500-paidOut)+",0,payout,po_1"), zone)
	period = shop.Period("2026-05-01", "2026-05-31")
	require.Equal(t, `["MATCHED",0,[]]`, period.Get("[status,openDiscrepancyCount,missingStatements]").Raw)
	require.ElementsMatch(t, sums.totals(), apptest.Totals(period.Get("totals")))
	require.Equal(t, []string{"EUR 0.00 0.00", "USD " + cents(held) + " " + cents(pending)}, shop.Balances(time.Date(2026, time.May, 31, 21, 59, 59, 0, time.UTC)))
	payouts := shop.Payouts()
	require.Len(t, payouts, 2)
	require.Regexp(t, `^adyen 7 42 0.00 MERCHANTPAYOUT:7:`, payouts[0])
	require.Equal(t, "stripe po_1 22 0.00 txn_payout", payouts[1])
	app.CatchUp()
	require.Equal(t, `["PSP5","txn_3"]`, mei.Do(`query($id: ID!) { merchant(id: $id) { bills(filter: {kinds: [REFUND, CHARGEBACK]}) { edges { node { payment { tradeId } } } } } }`,
		may).Get("bills.edges.#.node.payment.tradeId").Raw)

	stray := V{"provider": "stripe", "tradeTime": "2026-05-31T23:59:59+02:00"}
	app.Record(shop.Bill("stray", stray))
	require.Equal(t, `["MISMATCHED",1]`, shop.Period("2026-05-01", "2026-05-31").Get("[status,openDiscrepancyCount]").Raw)
	require.Equal(t, "CONFLICT", mei.Try(apptest.ClosePeriod, may).Code())
	app.Record(shop.Bill("stray", stray, V{"revision": 2, "status": "CANCELED"}))
	shop.Period("2026-05-01", "2026-05-31")
	closed := mei.Do(apptest.ClosePeriod, may)
	require.Equal(t, fmt.Sprintf(`["MATCHED",%q,[]]`, mei.ID), closed.Get("[status,closedBy.id,adjustments]").Raw)
	require.ElementsMatch(t, sums.totals(), apptest.Totals(closed.Get("totals")))

	late := app.Record(shop.Bill("stray", stray, V{"revision": 3, "gross": "2.50"}), shop.Bill("June", V{"tradeTime": "2026-06-01T00:00:00+02:00"}))
	app.CloseWindows()
	for _, again := range []gjson.Result{shop.Period("2026-05-01", "2026-05-31"), mei.Do(apptest.ClosePeriod, may)} {
		const asReported = "[status,openDiscrepancyCount,closedAt,totals]"
		require.Equal(t, closed.Get(asReported).Raw, again.Get(asReported).Raw)
		require.Equal(t, []string{"stripe USD PAYMENT 1 2.50 0.00 2.50"}, apptest.Totals(again.Get("adjustments")))
		require.Equal(t, `["MISMATCHED",["stray"]]`, again.Get("[current.status,adjustedBills.edges.#.node.tradeId]").Raw)
	}
	require.Equal(t, `[[2,"CANCELED"],[1,"SUCCEEDED"]]`, mei.Do(`query($id: ID!) { node(id: $id) { ... on Bill { earlierRevisions { revision status } } } }`,
		V{"id": late.Get("0.billId").Str}).Get("earlierRevisions.#.[revision,status]").Raw)
	require.Equal(t, `[{"from":"2026-05-01","to":"2026-05-31"}]`,
		mei.Do(`query($id: ID!) { merchant(id: $id) { closedPeriods { edges { node { from to } } } } }`, may).Get("closedPeriods.edges.#.node").Raw)
	require.Equal(t, "CONFLICT", mei.Try(apptest.ClosePeriod, may, V{"from": "2026-05-31", "to": "2026-06-30"}).Code())
	require.Equal(t, "that day is not over yet", mei.Try(apptest.ClosePeriod, may, V{"from": "2999-01-01", "to": "2999-01-31"}).Message())
}

func TestAVerdictWaitsForWhatIsOnItsWay(t *testing.T) {
	app, shop := startWithShop(t)
	day := V{"id": shop.ID, "from": "2026-05-01", "to": "2026-05-01"}
	require.Equal(t, `["INCOMPLETE",[{"provider":null,"days":["2026-05-01"]}]]`, shop.Period("2026-05-01", "2026-05-01").Get("[status,missingStatements]").Raw)
	app.Record(shop.Bill("a"))
	shop.Import("TRADES", shop.Owner.Upload("day.csv", plainHeader, "a,1.00,USD,2026-05-01 12:00:00"))
	require.Equal(t, "MATCHED", shop.Period("2026-05-01", "2026-05-01").Get("status").Str)
	app.CloseWindows()

	app.StopWorkers()
	app.Record(shop.Bill("a", V{"revision": 2, "gross": "3.00"}))
	app.InBillDatabases(`UPDATE reconciliations SET checked_at = now()`) // as a check for another reason would
	require.Equal(t, `["INCOMPLETE",true]`, shop.Owner.Do(apptest.PeriodQuery, day).Get("period.[status,isChecking]").Raw)
	require.Contains(t, shop.Owner.Try(apptest.ClosePeriod, day).Message(), "still being compared")
}

func TestADayThatBeginsWithinAnHourNeedsOnlyItsOwnStatement(t *testing.T) {
	app := apptest.Start(t)
	shop := app.SignUp("mei").OpenShop("Asia/Kolkata")
	at := func(clock string) V { return V{"tradeTime": clock + ":00+05:30"} }
	app.Record(shop.Bill("April", at("2026-04-30T23:50")), shop.Bill("May", at("2026-05-01T00:10")))
	shop.Import("TRADES", shop.Owner.Upload("may.csv", plainHeader, "May,1.00,USD,2026-05-01 00:10:00"))
	require.Equal(t, "MATCHED", shop.Period("2026-05-01", "2026-05-01").Get("status").Str)
	require.Equal(t, "INCOMPLETE", shop.Period("2026-04-30", "2026-05-01").Get("status").Str)
	app.Record(shop.Bill("unlisted", at("2026-05-01T00:20")))
	require.Equal(t, `["MISMATCHED",1]`, shop.Period("2026-05-01", "2026-05-01").Get("[status,openDiscrepancyCount]").Raw)
}

func TestDiscrepanciesAreCountedExportedAndResolvedByTheMerchantsDays(t *testing.T) {
	app := apptest.Start(t)
	shop := app.SignUp("mei").OpenShop("Asia/Kolkata")
	mei, id := shop.Owner, V{"id": shop.ID}
	// The first two share a UTC hour.
	app.Record(shop.Bill("April", V{"provider": "a", "tradeTime": "2026-04-30T23:50:00+05:30"}), shop.Bill("=May", V{"provider": "a", "tradeTime": "2026-05-01T00:10:00+05:30"}),
		shop.Bill("other", V{"provider": "b"}))
	shop.Import("TRADES", mei.Upload("may.csv", plainHeader+",provider", "other,1.50,USD,2026-05-01 17:30:00,b", "lone,2.00,USD,2026-05-01 09:00:00,a"),
		V{"completeFrom": "2026-04-30", "completeTo": "2026-05-01"})
	require.Equal(t, `["MISMATCHED",3]`, shop.Period("2026-05-01", "2026-05-31").Get("[status,openDiscrepancyCount]").Raw)
	for filter, want := range map[string]string{
		`{from: "2026-05-01", provider: "A"}`:            `[2,["=May","lone"]]`,
		`{to: "2026-04-30"}`:                             `[1,["April"]]`,
		`{kinds: [AMOUNT_MISMATCH, UNEXPLAINED_PAYOUT]}`: `[1,["other"]]`,
	} {
		found := mei.Do(`query($id: ID!) { merchant(id: $id) { discrepancies(filter: `+filter+`) { totalCount edges { node { tradeId } } } } }`, id).Get("discrepancies")
		require.Equal(t, want, fmt.Sprintf(`[%d,["%s"]]`, found.Get("totalCount").Int(), strings.Join(slices.Sorted(slices.Values(apptest.Strings("edges.#.node.tradeId", found))), `","`)))
	}

	export := mei.Do(`mutation($id: ID!) { createDiscrepancyExport(merchantId: $id, status: OPEN, filter: {from: "2026-05-01"}) { id url } }`, id)
	progress := func() string {
		return mei.Do(`query($id: ID!, $export: ID!) { merchant(id: $id) { exportProgress(id: $export) { status rowsWritten } } }`, id, V{"export": export.Get("id").Str}).Get("exportProgress").Raw
	}
	require.Equal(t, "null", progress())
	_, file, err := apptest.Download(export.Get("url").Str)
	require.NoError(t, err)
	require.Contains(t, file, "\r\nother,AMOUNT_MISMATCH,OPEN,b,2026-05-01T17:30:00+05:30,PAYMENT,SUCCEEDED,USD,1.00,0.00,0.00,,SUCCEEDED,USD,1.50,,,")
	require.Contains(t, file, "\r\n'=May,MISSING_TRADE,OPEN,a,2026-05-01T00:10:00+05:30,PAYMENT,SUCCEEDED,USD,1.00,0.00,0.00,,,,,,,")
	require.Equal(t, `{"status":"DONE","rowsWritten":3}`, progress())

	require.Equal(t, "BAD_USER_INPUT", mei.Try(apptest.ResolveAll, id).Code(), "nothing is resolved for want of an argument")
	all := apptest.Strings("id", shop.DiscrepancyNodes()...)
	require.Equal(t, "NOT_FOUND", mei.Try(apptest.ResolveAll, V{"id": mei.OpenShop("UTC").ID, "ids": all}).Code())
	require.Equal(t, `{"resolvedCount":3,"remainingCount":0}`, mei.Do(apptest.ResolveAll, id, V{"filter": V{"from": "2026-05-01"}}).Raw)
	require.Equal(t, `["MISMATCHED",0,3]`, mei.Do(apptest.ClosePeriod, id, V{"from": "2026-05-01", "to": "2026-05-31"}).Get("[status,openDiscrepancyCount,resolvedDiscrepancyCount]").Raw)
	require.Equal(t, `{"resolvedCount":1,"remainingCount":0}`, mei.Do(apptest.ResolveAll, id, V{"ids": all}).Raw)
}

func TestAPayoutThatItsBillsDoNotExplainIsADiscrepancy(t *testing.T) {
	app, shop := startWithShop(t)
	shop.Promote()
	require.NotEqual(t, shop.Database(time.April), shop.Database(time.May))
	in := func(payout, at string) V {
		return V{"provider": "acme", "payoutId": payout, "tradeTime": at + "T12:00:00Z"}
	}
	app.Record(shop.Bill("April", in("1", "2026-04-30"), V{"orderId": "order"}), shop.Bill("failed", in("1", "2026-04-30"), V{"status": "FAILED", "orderId": "order"}),
		shop.Bill("sent", in("1", "2026-05-02"), V{"kind": "PAYOUT", "gross": "-2.75"}),
		shop.Bill("unsent", in("2", "2026-05-03")), shop.Bill("namesake", in("1", "2026-03-01"), V{"provider": "other", "orderId": "order"}))
	require.Equal(t, []string{"acme 2 1 1.00", "acme 1 2 -1.75 sent", "other 1 1 1.00"}, shop.Payouts())
	app.CloseWindows()
	require.Equal(t, []string{"sent UNEXPLAINED_PAYOUT OPEN"}, shop.Discrepancies())

	// What explains it lies in another hour, month and database.
	app.Record(shop.Bill("late", V{"provider": "acme", "gross": "2.00", "tradeTime": "2026-04-01T12:00:00Z"}))
	app.Record(shop.Bill("late", in("1", "2026-04-01"), V{"gross": "2.00"}), shop.Bill("refund", in("1", "2026-04-30"), V{"kind": "REFUND", "gross": "-0.25", "orderId": "order"}))
	app.CloseWindows()
	require.Equal(t, []string{"sent UNEXPLAINED_PAYOUT CLEARED"}, shop.Discrepancies())
	app.CatchUp()
	check := func(source string) {
		refund := shop.Owner.Do(`query($id: ID!) { merchant(id: $id) { bills(filter: {payoutId: "1", kinds: REFUND}) { edges { node {
			payment { tradeId } payout { billCount bills { source totalCount edges { node { tradeId } } } } } } } } }`, V{"id": shop.ID}).Get("bills.edges.0.node")
		require.Equal(t, `["April",4,4,"`+source+`",["sent","refund","April","late"]]`,
			refund.Get("[payment.tradeId,payout.billCount,payout.bills.totalCount,payout.bills.source,payout.bills.edges.#.node.tradeId]").Raw)
	}
	check("SEARCH_INDEX")
	app.Stop("search")
	check("DATABASE")
}
