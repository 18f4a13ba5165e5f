package e2e

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/jobs/reconcile"
)

func TestAProviderAndADiscountReachEveryScreen(t *testing.T) {
	app, shop := startWithShop(t)
	coupon := V{"gross": "100.00", "fee": "0.54", "currency": "CNY"}
	app.Record(shop.Bill("a", coupon), shop.Bill("none"))
	app.CatchUp()
	require.Equal(t, []string{"APPLIED", "STALE_IGNORED", "REJECTED"}, apptest.Strings("#.outcome", app.Record(
		shop.Bill("a", coupon, V{"provider": " WeChat", "discount": "10.00"}), shop.Bill("a", coupon), shop.Bill("a", coupon, V{"provider": "alipay"}))))
	app.Send(event.BillIngest, shop.Bill("b", V{"provider": "stripe", "discount": "0.25"}))
	app.CatchUp()

	const query = `query($id: ID!) { merchant(id: $id) {
		bills(filter: {provider: "WECHAT"}) { edges { node { tradeId provider discount { amount } net { amount } } } }
		billSummary(from: "2026-05-01", to: "2026-05-01") { rows { discount { amount } net { amount } } } } }`
	for _, source := range []string{"SEARCH_INDEX", "DATABASE"} {
		require.Equal(t, source, shop.Bills()[0].Get("source").Str)
		require.JSONEq(t, `[[["a", "wechat", "10.00", "89.46"]], [["10.00", "89.46"], ["0.25", "1.75"]]]`, shop.Owner.Do(query, V{"id": shop.ID}).Get(
			"[bills.edges.#.node.[tradeId,provider,discount.amount,net.amount],billSummary.rows.#.[discount.amount,net.amount]]").Raw)
		app.Stop("search")
	}
}

func TestASourceCoversOnlyItsScope(t *testing.T) {
	app := apptest.Start(t)
	mei := app.SignUp("mei")
	shop, unsure := mei.OpenShop("UTC"), mei.OpenShop("UTC")
	alipay, stripe := V{"provider": "alipay"}, V{"provider": "stripe"}
	complete := func(m *apptest.Merchant, provider string, kinds ...string) {
		scoped := marker(m, noon, onePM)
		scoped["provider"], scoped["kinds"] = provider, kinds
		app.Send(event.TradeIngest, scoped)
	}
	app.Record(shop.Bill("paid", alipay), shop.Bill("refunded", alipay, V{"kind": "REFUND"}), shop.Bill("elsewhere", stripe),
		shop.Bill("failed", alipay, V{"status": "FAILED"}), shop.Bill("canceled", alipay, V{"status": "CANCELED"}))
	app.Send(event.TradeIngest, shop.Bill("paid"), shop.Bill("failed upstream", V{"status": "FAILED"}))
	complete(shop, "Alipay", "PAYMENT")
	require.Equal(t, []string{noonWindow + "INCOMPLETE 5 2 0"}, shop.Windows())
	complete(shop, "alipay", "REFUND")
	require.Equal(t, []string{noonWindow + "MISMATCHED 5 2 1"}, shop.Windows())
	app.Send(event.TradeIngest, shop.Bill("refunded", V{"kind": nil}), shop.Bill("elsewhere"))
	complete(shop, "stripe")
	require.Equal(t, []string{noonWindow + "MATCHED 5 4 0"}, shop.Windows())

	app.Send(event.TradeIngest, shop.Bill("refunded", V{"kind": "CHARGEBACK"}), shop.Bill("paid", V{"discount": "0.10"}))
	app.CloseWindows()
	require.Equal(t, []string{"paid DISCOUNT_MISMATCH OPEN", "refunded KIND_MISMATCH OPEN", "refunded MISSING_TRADE CLEARED"}, shop.Discrepancies())

	// A bill without a provider is reported as lacking a trade only while just one provider can be its own.
	app.Record(unsure.Bill("whose"))
	complete(unsure, "alipay")
	require.Equal(t, []string{noonWindow + "MISMATCHED 1 0 1"}, unsure.Windows())
	app.Record(unsure.Bill("other", stripe, V{"tradeTime": "2026-04-01T00:00:00Z"}))
	require.Contains(t, unsure.Windows(), noonWindow+"INCOMPLETE 1 0 0")
}

func TestATradeStoredDuringARoundOfChecksRaisesNoFalseDiscrepancy(t *testing.T) {
	app, shop := startWithShop(t)
	app.StopWorkers()
	reconciler, hour := app.Stores().Writers().Reconciler, time.Date(2026, time.May, 1, 12, 0, 0, 0, time.UTC)
	check := func(whileWaiting func(context.Context) error) billing.WindowStatus {
		verdict, err := reconciler.CheckNow(t.Context(), reconcile.Request{
			Span: func(*time.Location) billing.Span { return billing.Span{From: hour, To: hour.Add(time.Hour)} }, Ingested: whileWaiting, Report: progress.Silent,
		})
		require.NoError(t, err)
		return verdict.Outcomes[0].Status
	}
	trade, err := json.Marshal(shop.Bill("a"))
	require.NoError(t, err)
	require.Equal(t, billing.Incomplete, check(func(ctx context.Context) error {
		// It is stored long after the round of checks began, as happens when many windows are due.
		err := reconciler.Ingest(ctx, []event.Message{{Value: trade}})
		app.InBillDatabases(`UPDATE trades SET known_at = known_at + interval '1 minute'`)
		return err
	}))
	require.Empty(t, shop.Discrepancies())
	app.InBillDatabases(`UPDATE trades SET known_at = known_at - interval '1 minute'`)
	require.Equal(t, billing.Mismatched, check(func(context.Context) error { return nil }))
}
