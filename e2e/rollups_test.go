package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/progress"
)

func requireExactRollups(app *apptest.App) {
	app.T.Helper()
	audit, err := app.Stores().Writers().Bills.AuditRollups(app.T.Context(), false, progress.Silent)
	require.NoError(app.T, err)
	require.Empty(app.T, audit.Examples)
}

// Guarantee P7.
func TestBalancesAndSummariesEqualTheBillsThroughRevisionsAPromotionAndAMove(t *testing.T) {
	app := apptest.Start(t)
	shop := app.SignUp("mei").OpenShop("Australia/Lord_Howe") // whose clocks go back half an hour on April 5
	zone, start, random := lo.Must(time.LoadLocation("Australia/Lord_Howe")), time.Date(2026, time.March, 29, 0, 0, 0, 0, time.UTC), rand.New(rand.NewPCG(20, 2))
	within := func(hours int) time.Duration { return time.Duration(random.IntN(hours*6)) * 10 * time.Minute }
	type bill struct {
		at, available   time.Time
		currency        string
		revision, cents int
		succeeded       bool
	}
	bills := lo.Times(150, func(int) *bill { return &bill{at: start.Add(within(240))} })
	revise := func() {
		app.Record(lo.Times(60, func(int) V {
			n := random.IntN(len(bills))
			b := bills[n]
			b.revision, b.cents, b.succeeded, b.currency = b.revision+1, random.IntN(20000)-5000, random.IntN(5) > 0, []string{"EUR", "USD"}[random.IntN(2)]
			b.available = b.at.Add(within(96) - 24*time.Hour)
			return shop.Bill(fmt.Sprint(n), V{
				"revision": b.revision, "tradeTime": b.at, "availableAt": b.available, "currency": b.currency, "status": lo.Ternary(b.succeeded, "SUCCEEDED", "PENDING"),
				"gross": cents(b.cents + 30), "fee": "0.20", "discount": "0.10", "payoutId": fmt.Sprint(random.IntN(3)), "kind": lo.Ternary(n%10 == 0, "PAYOUT", "PAYMENT"),
			})
		})...)
	}
	check := func() {
		t.Helper()
		for range 15 {
			at := start.Add(within(300) - time.Duration(random.IntN(2))*time.Millisecond)
			sums := map[string][2]int{}
			for _, b := range lo.Filter(bills, func(b *bill, _ int) bool { return b.succeeded && !b.at.After(at) }) {
				sum := sums[b.currency]
				sum[lo.Ternary(b.available.After(at), 1, 0)] += b.cents
				sums[b.currency] = sum
			}
			require.ElementsMatch(t, lo.MapToSlice(sums, func(currency string, sum [2]int) string { return currency + " " + cents(sum[0]) + " " + cents(sum[1]) }), shop.Balances(at), at)
		}
		days := books{}
		for n, b := range bills {
			if b.succeeded {
				days.add(b.at.In(zone).Format(time.DateOnly)+" "+b.currency+" "+lo.Ternary(n%10 == 0, "PAYOUT", "PAYMENT"), b.cents+30, 30)
			}
		}
		require.ElementsMatch(t, xslices.Map(days.totals(), withoutFee), xslices.Map(shop.Summary("2026-03-01", "2026-04-30", "DAY"), withoutFee))
		requireExactRollups(app)
	}
	atEachStage := func() progress.Func {
		seen := map[string]bool{}
		return func(stage string, _, _ int64) {
			if !seen[stage] && stage != "switching" { // when writers wait
				seen[stage] = true
				revise()
			}
		}
	}
	revise()
	revise()
	check()
	lo.Must(app.Mover(atEachStage()).Promote(t.Context(), shop.Number(), new(0)))
	check()
	lo.Must(app.Mover(atEachStage()).Move(t.Context(), shop.Shard(time.April), app.Elsewhere(shop.Shard(time.April))))
	check()

	require.NotZero(t, app.InBillDatabases(`UPDATE rollups SET fee = fee + 1 WHERE currency = 'EUR'`))
	require.NotZero(t, app.InBillDatabases(`DELETE FROM rollups WHERE kind = 'PAYOUT'`))
	app.RunNow("audit_rollups")
	app.Eventually("the audit has run", func() bool {
		return app.Number(`SELECT count(*) FROM river_job WHERE kind = 'audit_rollups' AND metadata ? 'snoozes' AND scheduled_at > now() + interval '23 hours'`) == 1
	})
	check()
}

// withoutFee lets books, which knows no discounts, be compared with a summary.
func withoutFee(row string) string {
	fields := strings.Fields(row)
	return strings.Join(slices.Delete(fields, len(fields)-2, len(fields)-1), " ")
}
