package statement

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/billing"
)

// amountsOf spells each bill as its kind, gross, discount, fee and net.
func amountsOf(t *testing.T, file string, options Options) []string {
	t.Helper()
	return xslices.Map(billsOf(t, file, options), func(b billing.Bill) string {
		return fmt.Sprintf("%s %d %d %d %d", b.Kind, b.Gross, b.Discount, b.Fee, b.Net())
	})
}

func assertRefused(t *testing.T, file string, options Options, parts ...string) {
	t.Helper()
	problems := problemsOf(t, file, options)
	if assert.Len(t, problems, 1, file) {
		for _, part := range parts {
			assert.Contains(t, problems[0], part)
		}
	}
}

func TestAColumnThatLooksLikeAMissingFieldNeedsAWord(t *testing.T) {
	const file = "trade_id,gross,fees,type,state,currency,trade_time\nT1,-100.00,3.20,PAYOUT,FAILED,USD,2026-03-04\n"
	assertRefused(t, file, Options{}, "--column fee=fees", "--column kind=type", "--column status=state", "--ignore-column fees")

	mapped := Options{Columns: map[string]string{"fee": "Fees", "kind": "type", "status": "state"}}
	assert.Equal(t, []string{"PAYOUT -10000 0 320 -10320"}, amountsOf(t, file, mapped))
	assert.EqualValues(t, "FAILED", billsOf(t, file, mapped)[0].Status)

	ignored := Options{IgnoredColumns: []string{"FEES", "type", "state"}}
	assert.Equal(t, []string{"REFUND -10000 0 0 -10000"}, amountsOf(t, file, ignored))
	assert.Equal(t, []string{"fees", "type", "state"}, summaryOf(t, file, ignored).IgnoredColumns)

	for field, names := range map[string][]string{
		"fee": {
			"Processing Fee (USD)", "feeAmount", "commission", "Gebühr", "手续费(元)",
			"Fee (2.9%)", "Fee at source", "transactionfee", "Transaktionsgebühr", "Processing Cost", "MDR", "Комиссия", "수수료",
		},
		"net":      {"Net Amount", "netamount", "Net (USD)", "Settlement Net"},
		"kind":     {"Transaction Type", "txntype", "Debit/Credit", "交易类型", "Type of transaction", "Activity Type", "Movement type", "Buchungsart"},
		"status":   {"payment_status", "Result", "当前状态", "Settlement State", "Статус"},
		"discount": {"discount_amount", "Coupon Amount", "Order Discount", "Discount Applied"},
	} {
		for _, name := range names {
			assertRefused(t, name+","+shortHeader, Options{}, "--column "+shellWord(field+"="+name))
			assert.Equal(t, []string{name}, summaryOf(t, field+","+name+","+shortHeader, Options{}).IgnoredColumns)
		}
	}
	for _, name := range []string{
		"notes", "coffee", "fee_rate", "Fee %", "card_type", "billing_state", "status_date", "coupon_code",
		"fee_charged_at", "Discount Code", "Unit Cost", "Net Weight", "Network", "Type of card",
	} {
		assert.Equal(t, []string{name}, summaryOf(t, name+","+shortHeader, Options{}).IgnoredColumns)
	}
	assert.Empty(t, problemsOf(t, "fee,Net Amount,"+shortHeader, Options{}), "the fee gives the net")
}

func TestAColumnOfKindsOrStatusesNeedsAWordWhateverItsHeader(t *testing.T) {
	file := func(values ...string) string {
		return "X," + shortHeader + strings.Join(xslices.Map(values, func(value string) string { return value + ",T1,1,USD,2026-03-04\n" }), "")
	}
	assertRefused(t, file("PAYMENT", "REFUND"), Options{}, "--column kind=X", "--ignore-column X")
	assertRefused(t, file("sale", "", "refund"), Options{}, "--column kind=X")
	assertRefused(t, file("paid", "Failed"), Options{}, "--column status=X")
	assert.Empty(t, problemsOf(t, file("FAILED"), Options{IgnoredColumns: []string{"X"}}))
	assert.Empty(t, problemsOf(t, file("refund", "call before noon"), Options{}), "notes")
	assert.Empty(t, problemsOf(t, file(strings.Fields("Fee Li Wu Ng Ito Kim Roy Paz Ali Fox Lee Day Orr")...), Options{}), "names")
}

func TestOtherPeoplesHeaders(t *testing.T) {
	const file = "Ref,Amount,Cur,Date (UTC),discount\nT1,10.00,usd,2026-03-04 10:00,0.50\n"
	columns := map[string]string{"trade_id": "Ref", "gross": "amount", "currency": "Cur", "trade_time": "Date (UTC)", "fee": "discount"}
	assert.Equal(t, []billing.Bill{{Key: key("T1"), Revision: 1, Kind: "PAYMENT", Status: "SUCCEEDED", Currency: "USD", Provider: "acme",
		Gross: 1000, Fee: 50, TradeMillis: millis(t, "2026-03-04T10:00:00Z")}}, billsOf(t, file, Options{Columns: columns, Provider: "Acme"}))

	column := func(field, header string) Options { return Options{Columns: map[string]string{field: header}} }
	assert.Equal(t, "Mei", billsOf(t, stripeReport, column("order_id", "customer_name"))[0].OrderID)
	assertRefused(t, "ref,type,gross,currency,created\n", Options{Columns: map[string]string{"trade_id": "ref", "kind": "type"}},
		"nearest to the csv format, but lacks trade_time")
	twoFormats := Options{Columns: map[string]string{"trade_id": "balance_transaction_id", "trade_time": "created_utc"}}
	assertRefused(t, stripeReport, twoFormats, "give --format csv or --format stripe")
	twoFormats.Format = "stripe"
	assert.Equal(t, billsOf(t, stripeReport, Options{}), billsOf(t, stripeReport, twoFormats))
	assertRefused(t, shortHeader, column("fee", "cost"), `the header lacks "cost", which --column fee names`)
	assertRefused(t, shortHeader, column("cost", "fee"), `--column "cost" is not one of the fields trade_id, order_id`)
	assertRefused(t, shortHeader, column("fee", " "), "names no header")
	assertRefused(t, stripeReport, column("status", "description"), "the stripe format takes no such column")
	assertRefused(t, shortHeader, Options{Columns: map[string]string{"fee": "a"}, IgnoredColumns: []string{"A"}}, "both name")
}

func TestSigns(t *testing.T) {
	for _, c := range []struct {
		// row has the kind, gross, discount, fee and net.
		row, rules, want, advice string
	}{
		{row: "REFUND,-25.00,-1.00,-0.30,", want: "REFUND -2500 -100 -30 -2370"},
		{row: "REFUND,-25.00,,0.30,", want: "REFUND -2500 0 30 -2530"},
		{row: "ADJUSTMENT,5.00,,-0.30,", want: "ADJUSTMENT 500 0 -30 530"},
		{row: "PAYMENT,100.00,-,-,", want: "PAYMENT 10000 0 0 10000"},
		{row: "PAYMENT,100.00,-10.00,-3.20,113.20", want: "PAYMENT 10000 -1000 -320 11320"},

		{row: "REFUND,25.00,,,", advice: "--signs by-kind"},
		{row: "REFUND,25.00,,0.00,25.00", advice: "--signs by-kind"},
		{row: "PAYMENT,-100.00,,,-100.00", advice: "--signs as-written"},
		{row: "CHARGEBACK,25.00,,,", advice: "--signs by-kind"},
		{row: "PAYOUT,25.00,,,", advice: "--signs by-kind"},
		{row: "FEE,25.00,,,", advice: "--signs by-kind"},
		{row: "PAYMENT,100.00,-10.00,,", advice: "--signs by-kind"},
		{row: "PAYMENT,-100.00,,,", rules: "by-kind", advice: "--signs as-written"},
		{row: ",1.00,,,0.90", advice: `column net: "0.90" is not gross less fee, which is 1.00`},
		{row: ",100.00,,-3.20,", advice: "--signs negative-fees"},
		{row: ",100.00,,-3.20,", rules: "by-kind", advice: "--signs negative-fees"},
		{row: ",100.00,,-3.20,96.80", advice: "--signs negative-fees"},
		{row: ",100.00,,3.20,", rules: "negative-fees", advice: "--signs as-written"},
		{row: "CHARGEBACK,-20.00,,-15.00,", advice: "--signs negative-fees"},
		{row: "REFUND,25.00,,0.30,24.70", rules: "by-kind", advice: "--signs refunded-fees"},

		{row: "REFUND,25.00,1.00,0.30,", rules: "by-kind", want: "REFUND -2500 -100 30 -2430"},
		{row: "REFUND,25.00,,0.00,25.00", rules: "by-kind", want: "REFUND -2500 0 0 -2500"},
		{row: "REFUND,-25.00,,,", rules: "by-kind", want: "REFUND -2500 0 0 -2500"},
		{row: "REFUND,25.00,,0.30,24.70", rules: "by-kind refunded-fees", want: "REFUND -2500 0 -30 -2470"},
		{row: "REFUND,25.00,,,", rules: "as-written", want: "REFUND 2500 0 0 2500"},
		{row: ",100.00,,-3.20,", rules: "negative-fees", want: "PAYMENT 10000 0 320 9680"},
		{row: ",100.00,,-3.20,96.80", rules: "negative-fees", want: "PAYMENT 10000 0 320 9680"},
		{row: ",100.00,,-3.20,", rules: "as-written", want: "PAYMENT 10000 0 -320 10320"},
	} {
		file := "trade_id,currency,trade_time,kind,gross,discount,fee,net\nT1,USD,2026-03-04," + c.row + "\n"
		options := Options{Signs: xslices.Map(strings.Fields(c.rules), func(rule string) SignRule { return SignRule(rule) })}
		if c.advice != "" {
			assertRefused(t, file, options, "line 2", c.advice)
		} else {
			assert.Equal(t, []string{c.want}, amountsOf(t, file, options), c.row)
		}
	}
}

func TestAnExportsSignsAreNotDoubted(t *testing.T) {
	const file = "trade_id,kind,status,gross,fee,net,currency,trade_time,revision\nR1,REFUND,SUCCEEDED,25.00,-1.00,26.00,USD,2026-03-04,1\n"
	assert.Equal(t, []string{"REFUND 2500 0 -100 2600"}, amountsOf(t, file, Options{}))
}

func TestANetGivesTheFeeThatHasNoColumn(t *testing.T) {
	const header = "trade_id,currency,trade_time,kind,gross,discount,net\nT1,USD,2026-03-04,"
	assert.Equal(t, []string{"PAYMENT 10000 0 320 9680"}, amountsOf(t, header+",100.00,,96.80\n", Options{}))
	assert.Equal(t, []string{"PAYMENT 10000 1000 320 8680"}, amountsOf(t, header+",100.00,10.00,86.80\n", Options{}))
	assert.Equal(t, []string{"REFUND -2500 0 -50 -2450"}, amountsOf(t, header+"REFUND,25.00,,24.50\n", Options{Signs: []SignRule{byKind}}))
	for _, row := range []string{",96.80,,100.00\n", ",-25.00,,25.00\n", ",100.00,,-\n"} {
		assertRefused(t, header+row, Options{}, "column net", "--signs as-written", "--ignore-column net")
		assert.Len(t, billsOf(t, header+row, Options{Signs: []SignRule{asWritten}}), 1)
	}
}

func TestAFlagThatAFormatCannotFollowIsRefused(t *testing.T) {
	alipay := byteOrderMark + alipayDetails
	for _, file := range []string{wechatAll, alipay, stripeReport} {
		assertRefused(t, file, Options{Signs: []SignRule{byKind}}, "--signs does not fit", "a command of its own")
	}
	for _, file := range []string{wechatAll, alipay} {
		assertRefused(t, file, Options{Zone: zoneNamed(t, "America/New_York")}, "--time-zone America/New_York", "UTC+8", "a command of its own")
		assert.Equal(t, billsOf(t, file, Options{}), billsOf(t, file, Options{Zone: zoneNamed(t, "Asia/Shanghai")}))
	}
}

func TestATotalIsNoBill(t *testing.T) {
	const two = "trade_id,gross,fee,currency,trade_time\nT1,10.00,0,USD,2026-03-04\nT2,2.50,0,USD,2026-03-05\n"
	for _, total := range []string{
		"Total,12.50,0,USD,2026-03-31\n", "Total,12.50,0,,\n", "GRAND TOTAL:,12.50", "合计,12.5,,usd,\n\n", ",12.50,0,,\n", ",12.50,0,,Sum\n",
		"March Total,12.50,0,USD,2026-03-31\n", "USD total,12.50,0,,\n", "Q1 total:,12.50", "3月合计,12.50,0,USD,2026-03-31\n",
	} {
		assert.Len(t, billsOf(t, two+total, Options{}), 2, total)
		assert.Equal(t, []string{"line 4 is the total of the rows above it, and is not imported"}, summaryOf(t, two+total, Options{}).Notes)
	}
	sections := two + "Subtotal,12.50,,,\nT3,1.00,0,USD,2026-03-06\nSubtotal,1.00,,,\nT4,80,0,JPY,2026-03-06\nTotal USD,13.50,,USD,\nTotal JPY,80,,JPY,\n"
	assert.Len(t, billsOf(t, sections, Options{}), 4)
	assert.Len(t, summaryOf(t, two+"Total,12.50,0,USD,2026-03-31\n", Options{}).Scope.Coverage, 1, "a total's date is no day of the file")

	assertRefused(t, two+"Total,13.50,0,USD,2026-03-31\n", Options{}, "line 4", "come to 12.50", "--total-row none")
	assertRefused(t, two+"T3,80,0,JPY,2026-03-06\nTotal,92.50,,,\n", Options{}, "line 5", "not of one currency's rows")
	assertRefused(t, two+"T3,x,0,USD,2026-03-06\nTotal,13.50,,,\n", Options{}, "line 4, column gross")

	unknownLabel := two + "March,12.50,0,USD,2026-03-31\n"
	assertRefused(t, unknownLabel, Options{}, "line 4: the last row is ambiguous", "--total-row March", "--total-row none")
	assert.Len(t, billsOf(t, unknownLabel, Options{TotalLabel: "march"}), 2)
	assert.Len(t, billsOf(t, unknownLabel, Options{TotalLabel: "none"}), 3)
	assert.Len(t, billsOf(t, two+"Total,12.50,0,USD,2026-03-31\n", Options{TotalLabel: "none"}), 3)

	assertRefused(t, two+"2026-03,12.50,0,USD,2026-03-31\n", Options{}, "the last row is ambiguous")
	assertRefused(t, strings.Replace(unknownLabel, "T1", "X1", 1), Options{}, "the last row is ambiguous")
	assertRefused(t, two+",(USD),,,\n", Options{}, "column trade_id: the value is missing")
	assert.Len(t, billsOf(t, byteOrderMark+alipayDetails+"合计,,,,,,,80.00\n", Options{}), 2)

	for _, trade := range []string{"T10,12.50,0,USD,2026-03-31\n", "total-7,1.00,0,USD,2026-03-31\n"} {
		assert.Len(t, billsOf(t, two+trade, Options{}), 3, trade)
	}
	assert.Len(t, billsOf(t, shortHeader+"a,5,USD,2026-03-04\nb,5,USD,2026-03-04\n", Options{}), 2)
}

func TestALastRowIsDoubtedIfNoIDIsLikeItsOwn(t *testing.T) {
	file := func(ids string) string {
		id := strings.Split(ids, ",")
		return shortHeader + id[0] + ",10,USD,2026-03-04\n" + id[1] + ",10,USD,2026-03-04\n" + id[2] + ",20,USD,2026-03-31\n"
	}
	for _, ids := range []string{"ch_3Ab1x,ch_9Zk2q,March 2026", "ch_AbxQrs,ch_9Zk2q,March", "P1,R1,2026-03", "T1,T2,Q1"} {
		assertRefused(t, file(ids), Options{}, "the last row is ambiguous")
	}
	for _, ids := range []string{"T1,T2,T3", "P9,R1,P10", "ch_3Ab1x,ch_9Zk2q,ch_Qw77e", "a,b,c"} {
		assert.Len(t, billsOf(t, file(ids), Options{}), 3, ids)
	}
}

func TestATotalMaySumOnlyTheNet(t *testing.T) {
	const two = "trade_id,gross,fee,net,currency,trade_time\nT1,10.00,1.00,9.00,USD,2026-03-04\nT2,2.50,0,2.50,USD,2026-03-05\n"
	assert.Len(t, billsOf(t, two+"Total,,,11.50,,\n", Options{}), 2)
	assertRefused(t, two+"Total,,,12.50,,\n", Options{}, `a total of "12.50"`, "come to 11.50")
	assertRefused(t, two+"Total,,1.00,,,\n", Options{}, "has no gross or net to check")
}

func TestOneFileHasOneDateOrder(t *testing.T) {
	file := func(dates ...string) string {
		return shortHeader + strings.Join(xslices.Map(dates, func(date string) string { return "T1,1,USD," + date + " 12:00\n" }), "")
	}
	firstDay := func(dates ...string) string {
		return billsOf(t, file(dates...), Options{})[0].TradeTime().Format(time.DateOnly)
	}
	assert.Equal(t, "2026-02-01", firstDay("01/02/2026", "13/03/2026"))
	assert.Equal(t, "2026-01-02", firstDay("01/02/2026", "2026-03-13", "13 Mar 2026", "03/14/2026"))
	assert.Equal(t, "2026-01-02", firstDay("01/02/26", "03/14/26"))
	assert.Equal(t, "2026-02-01", firstDay(append(strings.Fields(strings.Repeat("01/02/2026 ", 5000)), "13/03/2026")...))
	assert.Equal(t, millis(t, "2026-02-01T17:00:00Z"), billsOf(t, file("13/03/2026", "01/02/2026"), Options{})[1].TradeMillis)

	assertRefused(t, file("13/03/2026", "03/14/2026"), Options{}, `line 3, column trade_time: "03/14/2026 12:00" is not in the order of this file's "13/03/2026"`)
	assertRefused(t, file("01/02/2026", "03/03/2026", "2026-03-13"), Options{}, "line 2", "--date-order")
	assertRefused(t, file("13/03/26"), Options{}, "--date-order")
}

func TestADateAloneIsItsDaysFirstInstant(t *testing.T) {
	for zone, want := range map[string]string{"America/Santiago": "2026-09-06T01:00:00-03:00", "America/Havana": "2026-11-01T00:00:00-04:00"} {
		bills := billsOf(t, shortHeader+"T1,1,USD,"+want[:10]+"\n", Options{Zone: zoneNamed(t, zone)})
		assert.Equal(t, millis(t, want), bills[0].TradeMillis, zone)
	}
}

func TestAnyAmountSettlesTheDecimalMark(t *testing.T) {
	file := func(amounts ...string) string {
		return shortHeader + strings.Join(xslices.Map(amounts, func(amount string) string { return `T1,"` + amount + "\",EUR,2026-03-04\n" }), "")
	}
	assert.EqualValues(t, 125000, billsOf(t, file("1,250", "7", "3.20"), Options{})[0].Gross)
	assert.EqualValues(t, 125000, billsOf(t, file("1.250", "3,20"), Options{})[0].Gross)
	assertRefused(t, file("1,234", "3,20"), Options{}, "line 2", "has more decimals than EUR has")
	assertRefused(t, file("1,250", "3,20", "3.20"), Options{}, "line 2", "--decimal")
}

func TestAZoneThatTheFileLeavesOpenIsAskedFor(t *testing.T) {
	const stripe = "balance_transaction_id,currency,gross,reporting_category,created\ntxn_1,usd,1,charge,"
	const withZones = "Time Zone," + shortHeader + "PST,T1,1,USD,"
	for _, file := range []string{stripe, withZones, "Booking Date TimeZone," + shortHeader + "PST,T1,1,USD,"} {
		assertRefused(t, file+"2026-01-31 09:00:00\n", Options{}, "--time-zone")
		assertRefused(t, file+"2026-01-31\n", Options{}, "--time-zone")
		require.Len(t, billsOf(t, file+"2026-01-31T09:00:00-08:00\n", Options{}), 1)
		assert.Equal(t, millis(t, "2026-01-31T17:00:00Z"),
			billsOf(t, file+"2026-01-31 09:00:00\n", Options{Zone: zoneNamed(t, "America/Los_Angeles")})[0].TradeMillis)
	}
}

func TestAZoneInTheHeaderOfTheTimes(t *testing.T) {
	under := func(header string, zone *time.Location) (string, Options) {
		return "trade_id,gross,currency," + header + "\nT1,1,USD,2026-03-04 23:30\n", Options{Zone: zone, Columns: map[string]string{"trade_time": header}}
	}
	for header, offset := range map[string]string{"Date (GMT)": "Z", "UTC Time": "Z", "createdutc": "Z", "Outcome Date": "-05:00", "Mgmt Date": "-05:00"} {
		file, options := under(header, nil)
		assert.Equal(t, millis(t, "2026-03-04T23:30:00"+offset), billsOf(t, file, options)[0].TradeMillis, header)
	}
	for _, header := range []string{"Date (UTC+8)", "GMT +08:00 Time", "Date (+08:00)", "Date (HKT)"} {
		file, options := under(header, nil)
		assertRefused(t, file, options, "--time-zone")
		file, options = under(header, chinaTime)
		assert.Equal(t, millis(t, "2026-03-04T23:30:00+08:00"), billsOf(t, file, options)[0].TradeMillis, header)
	}
}

func TestADateWhoseTimeIsInAnotherColumnNeedsAWord(t *testing.T) {
	for _, name := range []string{"Time", "Transaction Time", "Time (UTC)", "Uhrzeit"} {
		file := name + "," + shortHeader + "23:30:00,T1,1,USD,2026-03-04"
		assertRefused(t, file+"\n", Options{}, "line 2", "is a date alone", "--ignore-column "+shellWord(name))
		assert.Empty(t, problemsOf(t, file+"\n", Options{IgnoredColumns: []string{name}}))
		assert.Empty(t, problemsOf(t, file+"T23:30:00Z\n", Options{}))
	}
	assert.Empty(t, problemsOf(t, "Delivery Time,"+shortHeader+"3 days,T1,1,USD,2026-03-04\n", Options{}))
}
