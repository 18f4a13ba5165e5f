package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/store/files"
)

const plainHeader = "trade_id,gross,currency,trade_time"

func TestAnUndoRestoresWhatTheImportReplacedAndLosesNothingElse(t *testing.T) {
	app := apptest.Start(t)
	mei := app.SignUp("mei")
	for _, isPromoted := range []bool{false, true} {
		shop := mei.OpenShop("UTC")
		if isPromoted {
			shop.Promote()
		}
		requireBills := func(want ...string) {
			t.Helper()
			app.CatchUp()
			pages := shop.Bills(V{"order": "TRADE_TIME_ASC"})
			require.Equal(t, want, xslices.Map(pages[0].Get("edges.#.node").Array(), func(bill gjson.Result) string {
				return bill.Get("tradeId").Str + " " + bill.Get("gross.amount").Str + " " + bill.Get("tradeTime").Str[5:10]
			}))
			require.EqualValues(t, len(want), pages[0].Get("totalCount").Int())
			require.Equal(t, len(want)+1, strings.Count(shop.Export(), "\n"))
			requireExactRollups(app)
		}
		app.Record(shop.Bill("moved"), shop.Bill("revised"), shop.Bill("same"))
		wrong := shop.Import("BILLS", mei.Upload("wrong.csv", plainHeader+",revision", "moved,1.00,USD,2026-06-01 12:00:00,1", "revised,9.00,USD,2026-05-01 12:00:00,5",
			"same,1.00,USD,2026-05-01 12:00:00,1", "added,2.00,USD,2026-05-02 12:00:00,1", "confirmed,3.00,USD,2026-05-03 12:00:00,1", "overlap,4.00,USD,2026-05-04 12:00:00,1"), V{"correct": true})
		require.Equal(t, `["DONE",5,1,[]]`, wrong.Get("[status,rowsWritten,rowsUnchanged,problems]").Raw)
		requireBills("revised 9.00 05-01", "same 1.00 05-01", "added 2.00 05-02", "confirmed 3.00 05-03", "overlap 4.00 05-04", "moved 1.00 06-01")
		added := shop.Bills(V{"filter": V{"tradeId": "added"}})[0].Get("edges.0.node.id").Str

		// The import stands in the way of these, which must count once it is gone.
		require.Equal(t, []string{"STALE_IGNORED", "STALE_IGNORED"}, outcomes(app,
			shop.Bill("confirmed", V{"gross": "3.00", "tradeTime": "2026-05-03T12:00:00Z"}), shop.Bill("revised", V{"revision": 2, "gross": "1.50"})))
		second := shop.Import("BILLS", mei.Upload("second.csv", plainHeader, "overlap,4.00,USD,2026-05-04 12:00:00"))
		undone := shop.Undo(wrong)
		require.Equal(t, []string{"DONE", mei.ID}, apptest.Strings("[status,undoneBy.id]", undone))
		require.Equal(t, undone.Raw, shop.Undo(wrong).Raw)
		requireBills("moved 1.00 05-01", "revised 1.50 05-01", "same 1.00 05-01", "confirmed 3.00 05-03", "overlap 4.00 05-04")
		require.Equal(t, "null", mei.Do(`query($id: ID!) { node(id: $id) { id } }`, V{"id": added}).Raw)
		require.Equal(t, `[[],["1.00"]]`, mei.Do(`query($id: ID!) { merchant(id: $id) { bills(orderBy: TRADE_TIME_ASC, first: 2) { edges { node { earlierRevisions { gross { amount } } } } } } }`,
			V{"id": shop.ID}).Get("bills.edges.#.node.earlierRevisions.#.gross.amount").Raw)

		shop.Undo(second)
		require.Equal(t, []string{"APPLIED", "REJECTED"}, outcomes(app,
			shop.Bill("added", V{"tradeTime": "2026-07-01T12:00:00Z"}), shop.Bill("added", V{"gross": "2.00", "tradeTime": "2026-05-02T12:00:00Z"})), "its id is free again, for one time")
		requireBills("moved 1.00 05-01", "revised 1.50 05-01", "same 1.00 05-01", "confirmed 3.00 05-03", "added 1.00 07-01")
	}
	app.RequireNoDrift()
}

func TestAnUndoMendsWhatWasMergedOverItAndACorrectionThatWasCutOff(t *testing.T) {
	app, shop := startWithShop(t)
	mei := shop.Owner
	shop.Promote()
	app.Record(shop.Bill("a"))
	wrong := shop.Import("BILLS", mei.Upload("wrong.csv", plainHeader+",payout_id", "a,1.00,USD,2026-05-01 12:00:00,wrong"))
	app.Record(shop.Bill("a", V{"availableAt": "2026-05-03T00:00:00Z"}))
	shop.Undo(wrong)
	require.Empty(t, shop.Payouts())
	require.Equal(t, []string{"USD 0.00 1.00"}, shop.Balances(time.Date(2026, time.May, 2, 0, 0, 0, 0, time.UTC)))

	// The bill leaves May and its claim moves, and then June refuses it.
	app.InBillDatabases(`ALTER TABLE bills ADD CONSTRAINT broken CHECK (trade_time < '2026-06-01Z' OR status = 'WITHDRAWN')`)
	cutOff := shop.Import("BILLS", mei.Upload("june.csv", plainHeader, "a,1.00,USD,2026-06-01 12:00:00"), V{"correct": true})
	require.Equal(t, "FAILED", cutOff.Get("status").Str)
	require.NotContains(t, cutOff.Get("problems").Raw, "broken", "only what is wrong with a file is shown")
	require.Empty(t, shop.Summary("2026-05-01", "2026-06-30", "DAY"))
	shop.Undo(cutOff)
	require.Equal(t, []string{"2026-05-01 USD PAYMENT 1 1.00 0.00 1.00"}, shop.Summary("2026-05-01", "2026-06-30", "DAY"))
}

func TestAnUndoTakesBackTradesAndTheirCoverage(t *testing.T) {
	app, shop := startWithShop(t)
	mei := shop.Owner
	verdict := func() string { return shop.Period("2026-05-01", "2026-05-01").Get("[status,openDiscrepancyCount]").Raw }
	app.Record(shop.Bill("a"), shop.Bill("b"))
	right := shop.Import("TRADES", mei.Upload("right.csv", plainHeader, "a,1.00,USD,2026-05-01 12:00:00", "b,1.00,USD,2026-05-01 12:00:00"))
	wrong := shop.Import("TRADES", mei.Upload("wrong.csv", plainHeader, "a,7.00,USD,2026-05-01 12:00:00", "b,1.00,USD,2026-05-01 12:00:00", "x,1.00,USD,2026-05-01 15:00:00"), V{"provider": "theirs"})
	require.Equal(t, `["MISMATCHED",2]`, verdict())

	shop.Promote()
	shop.Undo(wrong)
	require.Equal(t, `["MATCHED",0]`, verdict())
	require.Equal(t, []string{"a AMOUNT_MISMATCH CLEARED", "x MISSING_BILL CLEARED"}, shop.Discrepancies())
	require.ElementsMatch(t, []string{"1.00"}, apptest.Strings("upstream.gross.amount", shop.DiscrepancyNodes()...))
	app.Record(shop.Bill("c"))
	require.Equal(t, `["MISMATCHED",1]`, verdict(), "no statement of the wrong provider is waited for")

	again := shop.Import("TRADES", mei.Upload("again.csv", plainHeader, "a,1.00,USD,2026-05-01 12:00:00"), V{"partial": true})
	require.Equal(t, `[0,1]`, again.Get("[rowsWritten,rowsUnchanged]").Raw)
	shop.Undo(right)
	require.Equal(t, `["INCOMPLETE",0]`, verdict())
	require.Contains(t, shop.Windows(), "2026-05-01T12:00:00.000Z INCOMPLETE 3 1 0")
}

func TestAnImportSaysWhatIsWrongByLine(t *testing.T) {
	app, shop := startWithShop(t)
	mei := shop.Owner
	failed := shop.Import("BILLS", mei.Upload("may.csv", plainHeader, "a,1.00,USD,2026-05-01", "b,1.005,USD,2026-05-01", "c,--time-zone,USD,2026-05-01"))
	require.Equal(t, "FAILED", failed.Get("status").Str)
	require.Regexp(t, `^may.csv: line 3, column gross: "1.005" .*\nmay.csv: line 4, column gross: "--time-zone" `, strings.Join(apptest.Strings("problems", failed), "\n"))
	require.Empty(t, shop.Summary("2026-05-01", "2026-05-01", "DAY"))
	require.Contains(t, shop.Import("BILLS", mei.Upload("fees.csv", plainHeader+",commission", "a,1.00,USD,2026-05-01,0.10")).Get("problems.0").Str, "with `columns` fee=commission")

	// It waits for the workers, is not undone meanwhile, and is made once however often it is asked for.
	app.StopWorkers()
	input := V{"key": "once", "input": V{"merchantId": shop.ID, "side": "BILLS", "uploadIds": mei.Upload("twice.csv", plainHeader, "a,1.00,USD,2026-05-01", "a,2.00,USD,2026-05-01")}}
	id := V{"id": mei.Do(apptest.CreateImport, input).Get("id").Str}
	require.Equal(t, id["id"], mei.Do(apptest.CreateImport, input).Get("id").Str)
	require.Equal(t, `["RUNNING","waiting"]`, mei.Do(apptest.ImportQuery, id).Get("[status,progress.stage]").Raw)
	require.Equal(t, "CONFLICT", mei.Try(apptest.UndoImport, id).Code())
	app.Stop(shop.Database(time.May))
	app.StartWorkers()
	app.Eventually("it has met the outage", func() bool {
		return app.Number(`SELECT count(*) FROM river_job WHERE kind = 'import_statements' AND finalized_at IS NULL AND metadata ? 'snoozes'`) > 0
	})
	app.Restore(shop.Database(time.May))
	done := shop.AwaitImport(id["id"].(string))
	require.Equal(t, `["DONE",2,1,1,"3.00"]`, done.Get("[status,rowsRead,rowsWritten,rowsRejected,totals.0.net.amount]").Raw)
	require.Contains(t, done.Get("problems.0").Str, `twice.csv: line 3: trade "a" is rejected`)
	require.Equal(t, []string{"twice.csv", "fees.csv", "may.csv"}, apptest.Strings("edges.#.node.fileNames.0", mei.Walk(`query($id: ID!, $after: String) { merchant(id: $id) {
		statementImports(first: 2, after: $after) { edges { node { fileNames } }`+apptest.Paging+`} } }`, "statementImports", V{"id": shop.ID})...))
}

func TestUploadsAndImportsAreForTheirOwnersAndGoWithTheAccount(t *testing.T) {
	app := apptest.Start(t, apptest.Option{"MAX_UPLOAD": "100"})
	shop := app.SignUp("mei").OpenShop("UTC")
	mei, clerk, viewer, stranger := shop.Owner, app.SignUp("clerk"), app.SignUp("viewer"), app.SignUp("stranger")
	shop.SetMember(clerk, "FINANCE")
	shop.SetMember(viewer, "VIEWER")

	require.Equal(t, "UNAUTHENTICATED", app.Anonymous().Try(apptest.CreateUpload, V{"bytes": 1}).Code())
	require.Equal(t, "bytes", stranger.Try(apptest.CreateUpload, V{"bytes": 101}).Field())
	for range 4 {
		stranger.Do(apptest.CreateUpload, V{"bytes": 100})
	}
	require.Equal(t, "LIMIT_EXCEEDED", stranger.Try(apptest.CreateUpload, V{"bytes": 1}).Code())
	importOf := func(upload string) V {
		return V{"input": V{"merchantId": shop.ID, "side": "BILLS", "uploadIds": upload}}
	}
	small := mei.Do(apptest.CreateUpload, V{"bytes": 3})
	require.Equal(t, "CONFLICT", mei.Try(apptest.CreateImport, importOf(small.Get("uploadId").Str)).Code(), "it has no content")
	url := small.Get("url").Str
	require.Equal(t, []int{400, 400, 404, 204, 409}, []int{app.Put(url, "ab").Status, app.Put(url, "abcd").Status, app.Put(url+"x", "abc").Status, app.Put(url, "abc").Status, app.Put(url, "xyz").Status})

	upload := clerk.Upload("may.csv", plainHeader, "a,1.00,USD,2026-05-01")
	require.Equal(t, "NOT_FOUND", mei.Try(apptest.CreateImport, importOf(upload)).Code(), "it is another person's")
	imported := V{"id": clerk.Do(apptest.CreateImport, importOf(upload)).Get("id").Str}
	require.Equal(t, clerk.ID, shop.AwaitImport(imported["id"].(string)).Get("createdBy.id").Str)
	april := V{"id": shop.ID, "from": "2026-04-01", "to": "2026-04-30"}
	for person, code := range map[*apptest.Person]string{viewer: "FORBIDDEN", stranger: "NOT_FOUND"} {
		require.Equal(t, "null", person.Do(apptest.ImportQuery, imported).Raw)
		for operation, variables := range map[string]V{
			apptest.CreateImport: importOf(upload), apptest.UndoImport: imported, apptest.ClosePeriod: april, apptest.ResolveAll: {"id": shop.ID, "filter": V{}},
			`mutation($id: ID!) { createDiscrepancyExport(merchantId: $id) { url } }`: april,
		} {
			require.Equal(t, code, person.Try(operation, variables).Code(), operation)
		}
	}
	require.Equal(t, "FORBIDDEN", viewer.Try(`query($id: ID!) { merchant(id: $id) { statementImports { edges { cursor } } } }`, april).Code())

	clerk.Do(apptest.ClosePeriod, april)
	clerk.Do(`mutation { deleteAccount { __typename } }`)
	app.Eventually("the clerk's file is erased", func() bool { return len(app.StoredFiles(files.Uploads)) == 1 })
	require.Zero(t, app.Number(`SELECT (SELECT count(created_by) FROM statement_imports) + (SELECT count(closed_by) FROM closed_periods)`))
	require.Equal(t, `["DONE",null]`, mei.Do(apptest.ImportQuery, imported).Get("[status,createdBy]").Raw)
	app.Exec(`UPDATE uploads SET expires_at = now()`)
	app.RunNow("expire_rows")
	app.Eventually("the other has expired", func() bool { return len(app.StoredFiles(files.Uploads)) == 0 })
}
