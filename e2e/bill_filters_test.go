package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

// plainBill and plainFilter compute a list's expected answer without any of the product's code.
type plainBill struct {
	trade, order, kind, status, currency, counterparty, description string
	gross                                                           int
	at                                                              time.Time
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomTime(random *rand.Rand) time.Time {
	return time.Date(2026, time.Month(4+random.IntN(3)), 1, 0, 0, 0, random.IntN(3)*1e6, time.UTC)
}

func randomBills(random *rand.Rand, count int) (bills []plainBill) {
	for i := range count {
		bills = append(bills, plainBill{
			trade: fmt.Sprint(pick(random, "a", "B", "_", "账", "😀", "ｚ"), i), order: pick(random, "", "o1", "o2"),
			kind: pick(random, "PAYMENT", "REFUND", "FEE"), status: pick(random, "SUCCEEDED", "PENDING", "FAILED"), currency: pick(random, "JPY", "KRW"),
			counterparty: pick(random, "", "张伟", "张伟强", "ACME Ltd.", "Émile 100%"),
			description:  pick(random, "", "明前龙井 250克", "龙和井", "Green TEA sampler", "steam_pot *", `a\b`, "🍵 tea"),
			gross:        random.IntN(9) - 4, at: randomTime(random),
		})
	}
	return bills
}

func (b plainBill) input(shop *apptest.Merchant) V {
	return shop.Bill(b.trade, V{
		"orderId": b.order, "kind": b.kind, "status": b.status, "currency": b.currency, "gross": fmt.Sprint(b.gross),
		"counterpartyName": b.counterparty, "description": b.description, "tradeTime": b.at,
	})
}

// randomQuery returns a query's variables, and the trades that it must list.
func randomQuery(random *rand.Rand, all []plainBill) (V, []string) {
	filter, bills := V{}, slices.Clone(all)
	maybe := func(oneIn int, field string, value any, keep func(plainBill) bool) bool {
		if random.IntN(oneIn) > 0 {
			return false
		}
		filter[field], bills = value, slices.DeleteFunc(bills, func(b plainBill) bool { return !keep(b) })
		return true
	}
	holds := func(text, part string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(part)) }
	times := []time.Time{randomTime(random), randomTime(random).Add(time.Microsecond)}
	slices.SortFunc(times, time.Time.Compare)
	one, bound := pick(random, all...), random.IntN(5)-2
	name, words := pick(random, "张伟", "伟", "me l", "émile", "%", "0%"), pick(random, "龙井", "井", "tea", "EA sam", "克 明前", "_", "*", `\`, "🍵")
	maybe(4, "from", times[0], func(b plainBill) bool { return !b.at.Before(times[0]) })
	maybe(4, "to", times[1], func(b plainBill) bool { return b.at.Before(times[1]) })
	maybe(4, "statuses", []string{"PENDING", one.status}, func(b plainBill) bool { return b.status == "PENDING" || b.status == one.status })
	maybe(4, "kinds", []string{one.kind}, func(b plainBill) bool { return b.kind == one.kind })
	maybe(12, "tradeId", one.trade, func(b plainBill) bool { return b.trade == one.trade })
	maybe(6, "orderId", "o1", func(b plainBill) bool { return b.order == "o1" })
	maybe(4, "counterparty", name, func(b plainBill) bool { return holds(b.counterparty, name) })
	maybe(3, "text", words, func(b plainBill) bool {
		return !slices.ContainsFunc(strings.Fields(words), func(part string) bool { return !holds(b.description, part) })
	})
	order := pick(random, "TRADE_TIME_DESC", "TRADE_TIME_ASC")
	if maybe(2, "currency", "JPY", func(b plainBill) bool { return b.currency == "JPY" }) {
		maybe(3, "minGross", fmt.Sprint(bound), func(b plainBill) bool { return b.gross >= bound })
		maybe(3, "maxGross", fmt.Sprint(bound+2), func(b plainBill) bool { return b.gross <= bound+2 })
		order = pick(random, order, "GROSS_DESC", "GROSS_ASC")
	}
	slices.SortFunc(bills, func(a, b plainBill) int {
		if strings.HasPrefix(order, "GROSS") {
			return cmp.Or(cmp.Compare(a.gross, b.gross), cmp.Compare(a.trade, b.trade))
		}
		return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.trade, b.trade))
	})
	if strings.HasSuffix(order, "DESC") {
		slices.Reverse(bills)
	}
	return V{"filter": filter, "order": order, "first": pick(random, 7, 30, 100)}, xslices.Map(bills, func(b plainBill) string { return b.trade })
}

func TestEveryFilterAndOrderMatchesASimpleModel(t *testing.T) {
	app := apptest.Start(t, apptest.Option{"SEARCH_SHARDS": "4"})
	mei := app.SignUp("mei")
	shop, other := mei.OpenShop("UTC"), mei.OpenShop("UTC")
	random := rand.New(rand.NewPCG(15, 20))
	bills := randomBills(random, 160)
	record := func(bills []plainBill) {
		for _, shop := range []*apptest.Merchant{shop, other} {
			app.Record(xslices.Map(bills, func(bill plainBill) V { return bill.input(shop) })...)
		}
		app.CatchUp()
	}
	ask := func(source string, bills []plainBill) {
		app.Eventually("the source is "+source, func() bool { return shop.Bills(V{"first": 100})[0].Get("source").Str == source })
		for range 40 {
			query, want := randomQuery(random, bills)
			pages := shop.Bills(query)
			require.Equal(t, want, apptest.Strings("edges.#.node.tradeId", pages...), query)
			require.JSONEq(t, fmt.Sprintf(`[%q, false, %d]`, source, len(want)), pages[0].Get("[source,partial,totalCount]").Raw, query)
		}
	}
	askBoth := func(bills []plainBill) {
		ask("SEARCH_INDEX", bills)
		app.Stop("search")
		ask("DATABASE", bills)
		app.Restore("search")
	}
	record(bills[:120])
	askBoth(bills[:120])
	shop.Promote()
	other.Promote()
	record(bills[120:])
	askBoth(bills)
	require.Len(t, app.Search("GET", "bills_g1/_search_shards?routing="+shop.ID, "").Get("shards").Array(), 2, "a merchant is spread, but not over all")
}
