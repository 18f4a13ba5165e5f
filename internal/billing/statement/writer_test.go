package statement

import (
	"encoding/csv"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/billing"
)

func export(t testing.TB, zone string, bills ...billing.Bill) string {
	var file strings.Builder
	writer := NewWriter(&file, "CSV", BillColumns)
	for _, bill := range bills {
		require.NoError(t, writer.Write(BillRow(bill, zoneNamed(t, zone))))
	}
	require.NoError(t, writer.Flush())
	return file.String()
}

func TestExport(t *testing.T) {
	const header = "\ufefftrade_id,order_id,kind,status,gross,fee,net,currency,trade_time,counterparty,description,revision,provider,discount,payout_id,available_at,payment_id\r\n"
	assert.Equal(t, header, export(t, "UTC"))
	assert.Equal(t, header+
		"'-1,'@o,REFUND,PENDING,-12.50,-0.30,-11.20,USD,2026-01-31T09:00:00-05:00,'=1+1,\"a, \"\"b\"\"\r\nc\",2,'@pay,-1.00,'=po,2026-02-02T19:00:00-05:00,'+p\r\n"+
		"k,,PAYMENT,SUCCEEDED,1.250,0.000,1.250,KWD,2026-07-31T09:00:00.250-04:00,,,1,,0.000,,,\r\n",
		export(t, "America/New_York",
			billing.Bill{Key: key("-1"), OrderID: "@o", Revision: 2, Kind: "REFUND", Status: "PENDING", Currency: "USD", Gross: -1250, Fee: -30,
				Provider: "@pay", Discount: -100, PayoutID: "=po", PaymentID: "+p", AvailableMillis: millis(t, "2026-02-03T00:00:00Z"),
				TradeMillis: millis(t, "2026-01-31T14:00:00Z"), Counterparty: "=1+1", Description: "a, \"b\"\r\nc"},
			billing.Bill{Key: key("k"), Revision: 1, Kind: "PAYMENT", Status: "SUCCEEDED", Currency: "KWD", Gross: 1250,
				TradeMillis: millis(t, "2026-07-31T13:00:00.25Z")}))
}

func TestAnExportWithoutProviderAndDiscountImports(t *testing.T) {
	const file = "trade_id,order_id,kind,status,gross,fee,net,currency,trade_time,counterparty,description,revision\r\n" +
		"a,,REFUND,SUCCEEDED,12.50,-0.30,12.80,BGN,2025-01-31T09:00:00Z,,,2\r\n"
	assert.Equal(t, []billing.Bill{{Key: key("a"), Revision: 2, Kind: "REFUND", Status: "SUCCEEDED", Currency: "BGN", Gross: 1250, Fee: -30,
		TradeMillis: millis(t, "2025-01-31T09:00:00Z")}}, billsOf(t, file, Options{}))
}

func TestOffsetWithSecondsIsExportedAsUTC(t *testing.T) {
	assert.Equal(t, "1970-01-01T00:00:00Z", timeCell(time.Unix(0, 0).In(zoneNamed(t, "Africa/Monrovia"))))
}

func TestTextCell(t *testing.T) {
	for text, want := range map[string]string{
		"a=b": "a=b", "'tis": "'tis", "+1": "'+1", "'=x": "''=x", "＝x": "'＝x", "4.2E+27": "'4.2E+27",
		" =x": "' =x", "\u3000＠x": "'\u3000＠x", "\tx": "\"'\tx\"", "\rx": "\"'\rx\"", "x ": `"x "`, "a;=b": `"a;=b"`,
	} {
		assert.Equal(t, want, quoted(escape(text)))
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomBill(random *rand.Rand) billing.Bill {
	text := func() (text string) {
		for range random.IntN(5) {
			text += pick(random, "'", "=", "+", "-", "@", "＝", " ", "\u3000", "\u00a0", "\u0085", "\t", "\r", "\n", "\r\n", `"`, ",", ";",
				"\ufffd", "\ufeff", "`", "#", `\n`, "4.2E+27", "４", "0", "a", "茶", "🍵")
		}
		return text
	}
	id := func() (id string) {
		for billing.CheckID("id", id) != nil {
			id = text()
		}
		return id
	}
	amount := func() int64 {
		return pick[int64](random, 1, -1) * pick(random, 0, 1000, billing.MaxAmount, random.Int64N(1_000_000), random.Int64N(billing.MaxAmount))
	}
	end := time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	return billing.Bill{
		Key: key(pick(random, id(), id(), "Total")), OrderID: pick(random, "", id()), Revision: pick(random, 0, 1, int(random.Int32())),
		Kind: pick(random, billing.Kinds...), Status: pick[billing.Status](random, "PENDING", "SUCCEEDED", "FAILED", "CANCELED"),
		Currency: pick[billing.Currency](random, "USD", "JPY", "KWD", "CLF"), Gross: amount(), Fee: amount(),
		Discount: amount(), Provider: pick(random, "", "stripe", "=pay", "'=pay", "a, b", "银联"),
		TradeMillis: pick(random, 0, end-1, random.Int64N(end), random.Int64N(end/1000)*1000), Counterparty: text(), Description: text(),
	}
}

func TestEveryBillComesBackFromItsExport(t *testing.T) {
	for seed, zone := range []string{"UTC", "America/New_York", "Africa/Monrovia", "Asia/Kathmandu", "Pacific/Kiritimati"} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		bills := make([]billing.Bill, 4000)
		for i := range bills {
			bills[i] = randomBill(random)
		}
		bills[0].Description = strings.Repeat(`"`+strings.Repeat("\u0301", 19), 1000) // about the largest there is
		file := export(t, zone, bills...)

		imported := billsOf(t, file, Options{})
		require.Len(t, imported, len(bills))
		for i, bill := range bills {
			require.Equal(t, bill, imported[i], "seed %d, bill %d", seed, i)
		}

		rows, err := csv.NewReader(strings.NewReader(file)).ReadAll()
		require.NoError(t, err)
		for _, row := range rows {
			for _, text := range []string{row[0], row[1], row[9], row[10], row[12]} {
				require.NotRegexp(t, `^[\s\p{Zs}]*[-=+@＝\t\r]`, text)
			}
		}
	}
}

var ordinaryBill = billing.Bill{
	Key: key("4200000263202601317700134212"), OrderID: "order-20260131-82335", Revision: 1, Kind: "PAYMENT", Status: "SUCCEEDED",
	Currency: "USD", Gross: 125000, Fee: 3655, TradeMillis: 1769850000250, Counterparty: "Mei Lin", Description: "Annual plan, 年度会员",
}

func BenchmarkWrite(b *testing.B) {
	writer, zone := NewWriter(io.Discard, "CSV", BillColumns), zoneNamed(b, "America/New_York")
	for b.Loop() {
		if err := writer.Write(BillRow(ordinaryBill, zone)); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "rows/s")
}

func BenchmarkRead(b *testing.B) {
	bills := make([]billing.Bill, 20_000)
	for i := range bills {
		bills[i] = ordinaryBill
		bills[i].TradeID += strconv.Itoa(i)
	}
	file := export(b, "America/New_York", bills...)
	for b.Loop() {
		reader, err := Open(strings.NewReader(file), nil, Options{Merchant: merchant})
		require.NoError(b, err)
		for _, err := range reader.Rows() {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.N*len(bills))/b.Elapsed().Seconds(), "rows/s")
}
