package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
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
	const month = 31 * 24 * time.Hour
	d, file := startSmall(b), statement(b, rows, month)
	shop, tenth, owner := d.merchant(), d.merchant(), d.as(merchantOwner)
	within := func(process *child, what string, work func()) {
		memory := watchMemory(process.pid)
		took := timed(work)
		say("%s: %v, %.0f MB", what, took, memory())
	}
	d.run("import", "bills", statement(b, rows/10, month), "--merchant", tenth)
	within(d.work, "import through the API, in the worker that also indexes", func() { owner.importBills(shop, file) })
	d.awaitWorkers()
	d.awaitWindows()
	for name, field := range map[string]string{
		"summary":  `billSummary(from: "2026-05-01", to: "2026-05-31") { rows { date count net { amount } } }`,
		"period":   `period(from: "2026-05-01", to: "2026-05-31") { status totals { count net { amount } } }`,
		"balances": `balances { available { amount } }`,
	} {
		var times [2]samples
		for n := range 100 {
			times[n%2].measure(func() {
				owner.do(`query($id: ID!) { merchant(id: $id) { `+field+` } }`, object{"id": []string{shop, tenth}[n%2]})
			})
		}
		say("%s: %v ms, and at a tenth of the bills %v: %v times", name, times[0], times[1], times[0].over(times[1]))
	}
	for _, format := range []string{"CSV", "XLSX"} {
		within(d.serve, "export as "+format, func() {
			export, err := fetch(owner.do(`mutation($id: ID!) { createBillExport(merchantId: $id, format: `+format+`) { url } }`, object{"id": shop}).Get("url").Str)
			require.NoError(b, err)
			require.Greater(b, len(export), 20*rows)
		})
	}
	d.work.stop()
	command := func(args ...string) string {
		output, took, memory := d.run(args...)
		say("%s: %v, %.0f MB", args[:2], took, memory)
		return output
	}
	command("undo-import", gjson.Get(command("import", "trades", file, "--merchant", shop, "--json"), "id").Str)
	command("shards", "promote", shop)
}

// importBills uploads a file, and waits for its import.
func (c caller) importBills(shop, path string) {
	content := lo.Must(os.ReadFile(path))
	upload := c.do(`mutation($bytes: Int!) { createUpload(contentType: "text/csv", bytes: $bytes) { uploadId url } }`, object{"bytes": len(content)})
	response, err := http.DefaultClient.Do(lo.Must(http.NewRequestWithContext(c.b.Context(), http.MethodPut, upload.Get("url").Str, bytes.NewReader(content))))
	require.NoError(c.b, err)
	require.NoError(c.b, response.Body.Close())
	id := c.do(`mutation($input: StatementImportInput!) { createStatementImport(input: $input) { id } }`,
		object{"input": object{"merchantId": shop, "side": "BILLS", "uploadIds": upload.Get("uploadId").Str}}).Get("id").Str
	status := func() string {
		return c.do(`query($id: ID!) { node(id: $id) { ... on StatementImport { status } } }`, object{"id": id}).Get("status").Str
	}
	require.Eventually(c.b, func() bool { return status() != "RUNNING" }, time.Hour, time.Second)
	require.Equal(c.b, "DONE", status())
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
			require.Contains(b, report, "MATCHED. 100000 bills, 100000 trades")
			say("reconcile, %s: %v, %.0f MB", layout, took, memory)
		}
	}
}
