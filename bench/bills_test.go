package bench

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/relay"
)

type object = map[string]any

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

func (s *stack) merchant() string {
	return s.do(`mutation { createMerchant(input: {name: "Shop"}) { merchant { id } } }`, nil).Get("merchant.id").Str
}

func (s *stack) awaitWorkers() {
	stores, err := app.Open(s.settings)
	require.NoError(s.b, err)
	defer stores.Close()
	consumers, err := stores.Consumers(s.b.Context())
	require.NoError(s.b, err)
	for range 2 { // the second time, for the events that the first ones caused
		require.NoError(s.b, stores.Kafka.Await(s.b.Context(), time.Hour, stores.Databases, consumers...))
	}
}

func randomFilter(random *rand.Rand, rows int) object {
	from := may.AddDate(0, 0, random.IntN(24))
	return pick(random, []object{
		{"filter": object{"text": pick(random, goods)}},
		{"filter": object{"text": pick(random, goods) + " " + pick(random, packings), "kinds": "REFUND"}},
		{"filter": object{"counterparty": name(random), "from": from, "to": from.AddDate(0, 0, 7)}},
		{"filter": object{"orderId": fmt.Sprintf("O%09d", random.IntN(rows))}},
		{"filter": object{"statuses": "FAILED", "from": from}, "order": "TRADE_TIME_ASC"},
		{"filter": object{"currency": "CNY", "minGross": strconv.Itoa(random.IntN(1900)), "text": pick(random, goods)}, "order": "GROSS_DESC"},
	})
}

func spread(runs int, work func()) string {
	times := make([]time.Duration, runs)
	for i := range times {
		start := time.Now()
		work()
		times[i] = time.Since(start).Round(100 * time.Microsecond)
	}
	slices.Sort(times)
	return fmt.Sprintf("median %v, P99 %v, of %d", times[runs/2], times[runs*99/100], runs)
}

func say(format string, args ...any) { fmt.Printf(format+"\n", args...) }

// BenchmarkBigMerchant puts a million bills, or BILLS of them, into one month of one merchant.
func BenchmarkBigMerchant(b *testing.B) {
	rows, err := strconv.Atoi(cmp.Or(os.Getenv("BILLS"), "1000000"))
	require.NoError(b, err)
	s, file, random := startStack(b), statement(b, rows, 31*24*time.Hour), rand.New(rand.NewPCG(3, 4))
	shop, start := s.merchant(), time.Now()
	_, took, memory := s.run("import", "bills", file, "--merchant", shop)
	say("import: %v, %.0f MB", took, memory)
	s.awaitWorkers()
	say("indexed after: %v", time.Since(start))

	pages := func(runs int, source, fields string) string {
		return spread(runs, func() {
			variables := randomFilter(random, rows)
			variables["id"] = shop
			require.Equal(b, source, s.do(`query($id: ID!, $filter: BillFilter, $order: BillOrder) { merchant(id: $id) { bills(filter: $filter, orderBy: $order) {
				source `+fields+` edges { cursor node { id tradeId kind status tradeTime counterpartyName description gross { amount currency } } } } } }`, variables).Get("bills.source").Str)
		})
	}
	s.run("audit") // it also gives the engine the time to merge what it has just been sent
	for _, layout := range []string{"general", "promoted"} {
		if layout == "promoted" {
			_, took, memory = s.run("shards", "promote", shop)
			say("promote: %v, %.0f MB", took, memory)
		}
		say("%s: warming up: %s", layout, pages(200, "SEARCH_INDEX", "totalCount"))
		say("%s: page: %s", layout, pages(600, "SEARCH_INDEX", ""))
		say("%s: page with totalCount: %s", layout, pages(600, "SEARCH_INDEX", "totalCount"))
		say("%s: summary: %s", layout, spread(10, func() {
			s.do(`query($id: ID!) { merchant(id: $id) { billSummary(from: "2026-05-01", to: "2026-05-31") { rows { date count net { amount } } } } }`, object{"id": shop})
		}))
	}
	start = time.Now()
	memory = peakMemory(s.dev.Process.Pid, func() {
		response, err := http.Get(s.do(`mutation($id: ID!) { createBillExport(merchantId: $id) { url } }`, object{"id": shop}).Get("url").Str)
		require.NoError(b, err)
		size, err := io.Copy(io.Discard, response.Body)
		require.NoError(b, cmp.Or(err, response.Body.Close()))
		require.Greater(b, size, int64(100*rows))
	})
	say("export: %v, %.0f MB", time.Since(start), memory)
	_, took, memory = s.run("audit")
	say("audit: %v, %.0f MB", took, memory)
	s.run("dev", "stop", "search")
	say("page from the shards: %s", pages(60, "DATABASE", ""))
	s.run("dev", "stop", "workers")
	_, took, memory = s.run("import", "trades", file, "--merchant", shop)
	say("import as trades: %v, %.0f MB", took, memory)
}

// BenchmarkIngest times 200,000 waiting messages on their way into the shards, while the same workers index and reconcile them.
func BenchmarkIngest(b *testing.B) {
	const count = 200_000
	s, random := startStack(b), rand.New(rand.NewPCG(5, 6))
	producer, err := kgo.NewClient(kgo.SeedBrokers(s.settings.KafkaBrokers), kgo.DefaultProduceTopic(s.settings.Namespace+"."+string(event.BillIngest)))
	require.NoError(b, err)
	defer producer.Close()
	stores, err := app.Open(s.settings)
	require.NoError(b, err)
	defer stores.Close()
	for _, load := range []struct {
		name      string
		merchants int
		promoted  bool
	}{{"one merchant", 1, false}, {"one promoted merchant", 1, true}, {"1,000 merchants", 1000, false}} {
		merchants := make([]string, load.merchants)
		for i := range merchants {
			merchants[i] = s.merchant()
		}
		if load.promoted {
			s.run("shards", "promote", merchants[0])
		}
		s.awaitWorkers()
		s.run("dev", "stop", "workers")
		records := make([]*kgo.Record, count)
		for n := range records {
			// They are of this hour, as a live stream's are.
			record, merchant := bill(random, n, count, 0), pick(random, merchants)
			record["merchantId"], record["tradeTime"] = merchant, time.Now()
			value, err := json.Marshal(record)
			require.NoError(b, err)
			records[n] = &kgo.Record{Key: []byte(merchant), Value: value}
		}
		require.NoError(b, producer.ProduceSync(b.Context(), records...).FirstErr())
		_, _, _ = s.run("dev", "start", "workers")
		start := time.Now()
		require.NoError(b, stores.Kafka.Await(b.Context(), time.Hour, nil, relay.Consumer{Name: "ingest_bills", Topics: []event.Topic{event.BillIngest}}))
		say("ingest, %s: %.0f bills a second", load.name, count/time.Since(start).Seconds())
	}
}

// BenchmarkReconcile times the check of an hour with 100,000 bills and as many trades.
func BenchmarkReconcile(b *testing.B) {
	s, file := startStack(b), statement(b, 100_000, time.Hour)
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
