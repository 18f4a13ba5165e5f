package bench

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	may       = time.Date(2026, time.May, 1, 0, 0, 0, 0, time.UTC)
	surnames  = []rune("张王李刘陈杨黄赵吴周徐孙马朱胡郭何高林罗")
	forenames = []rune("伟芳娜敏静丽强磊军洋勇艳杰娟涛明超兰霞平")
	goods     = []string{"明前龙井", "茉莉花茶", "普洱茶饼", "铁观音", "大红袍", "白毫银针", "紫砂茶壶", "Green tea", "Oolong", "抹茶セット"}
	packings  = []string{"礼盒", "散装", "250克", "500克", "试饮装", "sampler"}
)

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func name(random *rand.Rand) string {
	return string([]rune{pick(random, surnames), pick(random, forenames)})
}

// bill makes the nth of some bills that are spread evenly over a span.
func bill(random *rand.Rand, n, of int, span time.Duration) object {
	kind, status, cents := "PAYMENT", "SUCCEEDED", 100+random.IntN(200_000)
	switch random.IntN(20) {
	case 0, 1:
		kind, cents = "REFUND", -cents
	case 2:
		status = "FAILED"
	}
	return object{
		"tradeId": fmt.Sprintf("42000%012d%06d", n, random.IntN(1e6)), "orderId": fmt.Sprintf("O%09d", n), "revision": 1, "kind": kind, "status": status,
		"gross": fmt.Sprintf("%d.%02d", cents/100, n%100), "fee": "0.60", "currency": "CNY", "tradeTime": may.Add(span / time.Duration(of) * time.Duration(n)).Format(time.RFC3339),
		"counterpartyName": name(random), "description": fmt.Sprintf("%s %s %d号店", pick(random, goods), pick(random, packings), random.IntN(500)),
	}
}

func statement(b *testing.B, rows int, span time.Duration) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "bills.csv"))
	require.NoError(b, err)
	random, out := rand.New(rand.NewPCG(1, 2)), bufio.NewWriter(file)
	fmt.Fprintln(out, "trade_id,order_id,kind,status,gross,fee,currency,trade_time,counterparty,description")
	for n := range rows {
		r := bill(random, n, rows, span)
		fmt.Fprintf(out, "%s,%s,%s,%s,%s,%s,%s,%s,%s,%s\n", r["tradeId"], r["orderId"], r["kind"], r["status"], r["gross"], r["fee"], r["currency"], r["tradeTime"], r["counterpartyName"], r["description"])
	}
	require.NoError(b, cmp.Or(out.Flush(), file.Close()))
	return file.Name()
}

const merchantOwner = "person1"

func (d *deployment) merchant() string {
	return d.as(merchantOwner).do(`mutation { createMerchant(input: {name: "Shop"}) { merchant { id } } }`, nil).Get("merchant.id").Str
}

// BenchmarkBigMerchant puts a million bills, or BILLS of them, into one month of one merchant, and times what reads or moves them all.
func BenchmarkBigMerchant(b *testing.B) {
	rows, err := strconv.Atoi(setting("BILLS", "1000000"))
	require.NoError(b, err)
	d, file := startSmall(b), statement(b, rows, 31*24*time.Hour)
	shop, owner, start := d.merchant(), d.as(merchantOwner), time.Now()
	command := func(args ...string) {
		_, took, memory := d.run(args...)
		say("%s: %v, %.0f MB", args[:min(2, len(args))], took, memory)
	}
	command("import", "bills", file, "--merchant", shop)
	d.awaitWorkers()
	say("indexed after: %v", time.Since(start))
	command("shards", "promote", shop)
	var summaries samples
	for range 10 {
		summaries.measure(func() {
			owner.do(`query($id: ID!) { merchant(id: $id) { billSummary(from: "2026-05-01", to: "2026-05-31") { rows { date count net { amount } } } } }`, object{"id": shop})
		})
	}
	say("summary: %v ms", summaries)

	memory := watchMemory(d.serve.pid)
	took := timed(func() {
		export, err := fetch(owner.do(`mutation($id: ID!) { createBillExport(merchantId: $id) { url } }`, object{"id": shop}).Get("url").Str)
		require.NoError(b, err)
		require.Greater(b, len(export), 100*rows)
	})
	say("export: %v, %.0f MB", took, memory())
	command("audit")
	d.work.stop()
	command("import", "trades", file, "--merchant", shop)
}

// BenchmarkReconcile times the check of an hour with 100,000 bills and as many trades.
func BenchmarkReconcile(b *testing.B) {
	s, file := startSmall(b), statement(b, 100_000, time.Hour)
	for _, layout := range []string{"general", "promoted"} {
		shop := s.merchant()
		if layout == "promoted" {
			s.run("shards", "promote", shop)
		}
		s.run("import", "bills", file, "--merchant", shop)
		s.run("import", "trades", file, "--merchant", shop)
		s.awaitWorkers()
		for range 3 {
			report, took, memory := s.run("reconcile", "--from", "2026-05-01", "--to", "2026-05-02", "--merchant", shop)
			require.Regexp(b, `MATCHED +100000 +100000`, report)
			say("reconcile, %s: %v, %.0f MB", layout, took, memory)
		}
	}
}
