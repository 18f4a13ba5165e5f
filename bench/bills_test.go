package bench

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/e2e/deploy"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/relay"
)

const (
	billRounds, otherMerchants = 8, 200
	billBatch                  = 4000
	billSpan                   = 90 * 24 * time.Hour
)

// billLoad is the data set's bills: half are one promoted merchant's, over 90 days.
type billLoad struct {
	*scorecard
	random *rand.Rand
	total  int
}

// round makes the next bills, for the big merchant and the others.
func (l billLoad) round(number int, merchants []string) (records []*kgo.Record) {
	for n := l.total * number / billRounds; n < l.total*(number+1)/billRounds; n++ {
		record, merchant := bill(l.random, n, l.total, billSpan), merchants[0]
		if n%2 == 1 {
			record, merchant = bill(l.random, n, l.total, 8*time.Hour), pick(l.random, merchants[1:])
		}
		record["merchantId"] = merchant
		value, err := json.Marshal(record)
		require.NoError(l.b, err)
		records = append(records, &kgo.Record{Key: []byte(merchant), Value: value})
	}
	return records
}

func (l billLoad) merchants() (ids []string) {
	for range 1 + otherMerchants {
		ids = append(ids, l.merchant())
	}
	l.run("shards", "promote", ids[0])
	return ids
}

// ingest alternates the topic with plain inserts. Every other round freezes the search engine, which
// otherwise indexes the same bills on the same cores. The rounds between those also have a plain bulk index.
func (l billLoad) ingest() {
	kept, scratch := l.merchants(), l.merchants()
	producer, err := kgo.NewClient(kgo.SeedBrokers(l.settings.KafkaBrokers), kgo.DefaultProduceTopic(l.settings.Namespace+"."+string(event.BillIngest)))
	require.NoError(l.b, err)
	defer producer.Close()
	plainIndex := l.copyOfIndex()
	defer l.search(http.MethodDelete, plainIndex, nil)
	var ours, plain [2]samples
	var searchable, cpu, plainCPU samples
	for number := range billRounds {
		frozen, records, others := number%2, l.round(number, kept), l.round(number, scratch)
		count := float64(len(records))
		took, inserting := l.plainInserts(others)
		plain[frozen].add(count / took.Seconds())
		if frozen == 1 {
			l.drill("freeze", "search")
		} else {
			indexing := l.plainBulks(plainIndex, others)
			plainCPU.add((inserting + indexing) * 1e6 / count)
			say("round %d, µs for a plain insert: %.0f, and a plain bulk index: %.0f", number+1, inserting*1e6/count, indexing*1e6/count)
		}
		var ingesting, whole time.Duration
		used := cpuDuring(l.b, l.roles(), func() {
			ingesting = timed(func() {
				require.NoError(l.b, producer.ProduceSync(l.b.Context(), records...).FirstErr())
				require.NoError(l.b, l.stores.Kafka.Await(l.b.Context(), time.Hour, nil, relay.Consumer{Name: "ingest_bills", Topics: []event.Topic{event.BillIngest}}))
			})
			l.drill("start", "search")
			whole = ingesting + timed(l.awaitWorkers)
			l.awaitWindows()
			l.awaitIndexes()
		})
		ours[frozen].add(count / ingesting.Seconds())
		if frozen == 0 {
			searchable.add(count / whole.Seconds())
			cpu.add(sum(used) * 1e6 / count)
		}
		say("round %d, µs for a bill: %s", number+1, listed(scaled(used, 1e6/count)))
	}
	say("")
	table([]any{"Bills", "Median (range)"},
		[]any{"from the topic into the shards, a second", ours[0]}, []any{"the same with the search engine frozen", ours[1]},
		[]any{"plain inserts, a second", append(plain[0], plain[1]...)}, []any{"through to the index, a second", searchable},
		[]any{"CPU for each of those, µs", cpu}, []any{"CPU for a plain insert and a plain bulk index, µs", plainCPU})
	l.score("bill_ingest", ours[1].over(plain[1]))
	l.score("bill_cpu", plainCPU.over(cpu))
}

func scaled(parts map[string]float64, factor float64) map[string]float64 {
	for name := range parts {
		parts[name] *= factor
	}
	return parts
}

func randomFilter(random *rand.Rand, rows int) object {
	from := may.AddDate(0, 0, random.IntN(83))
	return pick(random, []object{
		{"filter": object{"text": pick(random, goods)}},
		{"filter": object{"text": pick(random, goods) + " " + pick(random, packings), "kinds": "REFUND"}},
		{"filter": object{"counterparty": name(random), "from": from, "to": from.AddDate(0, 0, 7)}},
		{"filter": object{"orderId": fmt.Sprintf("O%09d", random.IntN(rows))}},
		{"filter": object{"statuses": "FAILED", "from": from}, "order": "TRADE_TIME_ASC"},
		{"filter": object{"currency": "CNY", "minGross": strconv.Itoa(random.IntN(1900)), "text": pick(random, goods)}, "order": "GROSS_DESC"},
	})
}

// pages alternates the index with the shards, which answer while the search engine is frozen.
func (l billLoad) pages() {
	// The second promoted merchant was for the plain inserts, and has no bills left.
	big := l.number("SELECT id FROM merchants WHERE id IN (SELECT merchant_id FROM big_merchants) ORDER BY created_at LIMIT 1")
	owner, shop := l.as(merchantOwner), fmt.Sprint("merchant_", big)
	ask := func(n int) (source string, err error) {
		variables := randomFilter(rand.New(rand.NewPCG(7, uint64(n))), l.total)
		variables["id"] = shop
		reply, err := owner.send(`query($id: ID!, $filter: BillFilter, $order: BillOrder) { merchant(id: $id) { bills(filter: $filter, orderBy: $order) {
source edges { cursor node { id tradeId kind status tradeTime counterpartyName description gross { amount currency } } } } } }`, variables)
		return gjson.GetBytes(reply, "data.merchant.bills.source").Str, err
	}
	from := func(wanted, drill string) request {
		l.drill(drill, "search")
		page := func(n int) error {
			source, err := ask(n)
			if err == nil && source != wanted {
				return fmt.Errorf("a page came from %s, not %s", source, wanted)
			}
			return err
		}
		// Wait for the breaker to open or close. It is open once a page no longer waits out a time-out.
		require.Eventually(l.b, func() bool {
			var err error
			return timed(func() { err = page(0) }) < l.settings.StoreTimeout && err == nil
		}, time.Minute, 50*time.Millisecond, "pages do not come from %s", wanted)
		return page
	}
	closedLoop(l.b, 2, lasting(l.span(15*time.Second)), from("SEARCH_INDEX", "start")) // to warm up the JIT compiler
	capacity := func(page request) float64 {
		trial := l.span(4 * time.Second)
		return float64(closedLoop(l.b, 2, lasting(trial), page)) / trial.Seconds()
	}
	// With few bills, the index is the slower of the two.
	rate := min(capacity(from("SEARCH_INDEX", "start")), capacity(from("DATABASE", "freeze"))) / 2
	var index, shards cost
	for range 3 {
		shards.addLatency(openLoopFor(l.b, l.span(10*time.Second), rate, from("DATABASE", "freeze")))
		index.addLatency(openLoopFor(l.b, l.span(10*time.Second), rate, from("SEARCH_INDEX", "start")))
	}
	say("At %.0f pages a second, half of what the slower side can answer:\n", rate)
	table([]any{"A page of bills from", "P50, ms", "P99, ms"},
		[]any{"the index", index.p50, index.p99}, []any{"the shards", shards.p50, shards.p99})
	l.score("bills_p99", shards.p99.over(index.p99))
}

func (c *scorecard) bills() {
	l := billLoad{c, rand.New(rand.NewPCG(5, 6)), max(int(1_000_000*c.scale), 8000)}
	if c.number("SELECT count(*) FROM big_merchants") == 0 { // or an earlier run has kept them
		l.ingest()
		for _, database := range deploy.Databases[1:] {
			c.exec(database, "VACUUM ANALYZE")
		}
	}
	l.pages()
}
