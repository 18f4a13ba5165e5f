package statement

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/refract/refract/internal/billing"
)

const (
	merchant    = 7
	shortHeader = "trade_id,gross,currency,trade_time\n"
)

func zoneNamed(t testing.TB, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	require.NoError(t, err)
	return zone
}

func millis(t testing.TB, rfc3339 string) int64 {
	instant, err := time.Parse(time.RFC3339, rfc3339)
	require.NoError(t, err)
	return instant.UnixMilli()
}

func key(id string) billing.Key { return billing.Key{MerchantID: merchant, TradeID: id} }

func encode(t testing.TB, name, text string) string {
	encoding, err := htmlindex.Get(name)
	require.NoError(t, err)
	encoded, err := encoding.NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

// readFrom returns the rows and every error, Open's included, for a merchant in New York.
func readFrom(t testing.TB, file io.ReaderAt, options Options) (rows []Row, problems []string) {
	options.Merchant, options.MerchantZone = merchant, zoneNamed(t, "America/New_York")
	reader, err := Open(file, nil, options)
	if err != nil {
		return nil, []string{err.Error()}
	}
	for row, err := range reader.Rows() {
		if err != nil {
			problems = append(problems, err.Error())
		} else {
			rows = append(rows, row)
		}
	}
	return rows, problems
}

func problemsOf(t testing.TB, file string, options Options) []string {
	_, problems := readFrom(t, strings.NewReader(file), options)
	return problems
}

func billsOf(t testing.TB, file string, options Options) (bills []billing.Bill) {
	t.Helper()
	rows, problems := readFrom(t, strings.NewReader(file), options)
	require.Empty(t, problems)
	for _, row := range rows {
		bills = append(bills, row.Bill)
	}
	return bills
}

func TestOwnCSVFillsInWhatIsNotGiven(t *testing.T) {
	rows, problems := readFrom(t, strings.NewReader(`Bills
trade_id,gross,currency,trade_time,fee,kind,status,revision,description
a,80,jpy,2026-01-31 09:00:00,,,,,"two
lines"

b,-1.250,KWD,2026-01-31T09:00:00.250Z,0
a,-3,ＵＳＤ,2026-07-31 09:00,0.10,chargeback,Pending,0,
`), Options{})
	assert.Empty(t, problems)
	assert.Equal(t, []Row{
		{3, billing.Bill{Key: key("a"), Revision: 1, Kind: "PAYMENT", Status: "SUCCEEDED", Currency: "JPY", Gross: 80,
			TradeMillis: millis(t, "2026-01-31T14:00:00Z"), Description: "two\nlines"}, billing.Stated{}},
		{6, billing.Bill{Key: key("b"), Revision: 1, Kind: "REFUND", Status: "SUCCEEDED", Currency: "KWD", Gross: -1250,
			TradeMillis: millis(t, "2026-01-31T09:00:00.25Z")}, billing.Stated{Fee: true}},
		{7, billing.Bill{Key: key("a"), Kind: "CHARGEBACK", Status: "PENDING", Currency: "USD", Gross: -300, Fee: 10,
			TradeMillis: millis(t, "2026-07-31T13:00:00Z")}, billing.Stated{Kind: true, Fee: true}},
	}, rows)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "trade_id,gross,currency,trade_time,description\na,-1234.50,EUR,2026-01-31T09:00:00-05:00,Café\n"
	want := []billing.Bill{{Key: key("a"), Revision: 1, Kind: "REFUND", Status: "SUCCEEDED", Currency: "EUR", Gross: -123450,
		TradeMillis: millis(t, "2026-01-31T14:00:00Z"), Description: "Café"}}
	with := func(old, replacement string) string { return strings.ReplaceAll(clean, old, replacement) }
	for name, c := range map[string]struct {
		file    string
		options Options
	}{
		"clean":               {file: clean},
		"byte-order mark":     {byteOrderMark + clean, Options{Encoding: "gbk"}},
		"UTF-16":              {file: encode(t, "utf-16le", byteOrderMark+with(",", "\t"))},
		"named encoding":      {encode(t, "windows-1252", clean), Options{Encoding: "latin1"}},
		"CRLF":                {file: with("\n", "\r\n")},
		"CR":                  {file: with("\n", "\r")},
		"no last line ending": {file: strings.TrimSpace(clean)},
		"sep line":            {file: "sep=;\n" + with(",", ";")},
		"bars":                {file: with(",", "|")},
		"named delimiter":     {with(",", "¦"), Options{Delimiter: '¦'}},
		"padding":             {file: with(",", " , ")},
		"padded quotes":       {file: with(",Café", `, "Café" `)},
		"trailing delimiters": {file: with("\n", ",,\n")},
		"titles, empty rows":  {file: "\"Bills, January\",,\n\n" + with("\n", "\n,,,\n \n")},
		"long title":          {file: strings.Repeat("x", headBytes-40) + "\n" + clean},
		"other header": {file: ";Description;Fee %;TRADE-TIME;Trade ID;\"a\nnote\";Currency;Gross\n" +
			"0;Café;3;31.01.2026 09:00;a;;eur;(1.234,50)\n"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, billsOf(t, c.file, c.options)) })
	}
}

func TestFilesThatCannotBeOpened(t *testing.T) {
	const (
		unknown = "the header matches no known format. Refract reads its own CSV (with trade_id, gross, currency and trade_time), " +
			"Adyen's settlement details, Alipay's merchant trade details (业务明细), PayPal's settlement and transaction detail reports, " +
			"PayPal's statement, Stripe's itemized reports, and WeChat Pay's merchant trade bill (交易账单). "
		mapIt = "To read another table as CSV, name its columns with --column FIELD=HEADER"
	)
	for _, c := range []struct {
		file    string
		options Options
		want    string
	}{
		{file: byteOrderMark + "\n", want: "the file is empty"},
		{file: "\xd0\xcf\x11\xe0", want: "this is an Excel workbook in the old format, or with a password: save it as xlsx without one"},
		{file: encode(t, "gbk", "#支付宝业务汇总查询\n门店编号,门店名称\n"),
			want: "this is Alipay's summary (业务汇总), which lists no trades: import the details (业务明细) from the same archive"},
		{file: strings.Repeat("title\n", headLines) + shortHeader,
			want: unknown + "None of the first 100 lines has enough cells for a header: is the --delimiter another? " + mapIt},
		{file: encode(t, "gbk", wechatAll), want: unknown + "The file is not in UTF-8: if it is one of these, name its --encoding, such as gbk. " + mapIt},
		{file: alipayDetails, want: "this seems to be Alipay's statement, saved again as UTF-8: give --encoding utf-8"},
		{file: "Merchant Account,Psp Reference,Creation Date,Type,Gross Credit (GC)\n", want: unknown +
			"Line 1 is nearest to the adyen format, but lacks Net Credit (NC) and Net Currency and Modification Reference and Net Debit (NC). " + mapIt},
		{file: "微信支付账单明细\n交易时间,交易类型,交易对方,商品,收/支,金额(元),当前状态,交易单号\n", want: unknown + mapIt},
		{file: "Date,Time,Currency,Gross,Fee,Net,Transaction ID\n",
			want: unknown + "Line 1 is nearest to the paypal format, but lacks Description and Time Zone. " + mapIt},
		{file: "Gross," + shortHeader, want: "line 1: the header has the column gross twice: remove or rename one"},
		{stripeReport, Options{Format: CSV}, "line 1: the header lacks trade_id and trade_time, which the csv format needs: " +
			"name a column that has another header with --column FIELD=HEADER"},
		{shortHeader, Options{Format: "acme"}, `--format "acme" is not one of csv, adyen, alipay, paypal, stripe, wechat`},
		{shortHeader, Options{Encoding: "ansi"}, `--encoding "ansi" is not the name of an encoding, such as utf-8, gbk or windows-1252`},
		{shortHeader, Options{DateOrder: "ydm"}, `--date-order "ydm" is not dmy, mdy or ymd`},
		{shortHeader, Options{Signs: []SignRule{"flip"}}, `--signs "flip" is not as-written, by-kind, negative-fees or refunded-fees`},
		{shortHeader, Options{Provider: "a\nb"}, "--provider holds a line break or another control character"},
		{wechatAll, Options{Provider: "stripe"}, "--provider stripe does not fit this file, which is a statement of wechat"},
		{shortHeader, Options{Decimal: ';'}, `--decimal ';' is neither '.' nor ','`},
		{shortHeader, Options{Delimiter: '"'}, `--delimiter '"' cannot separate cells`},
	} {
		assert.Equal(t, []string{c.want}, problemsOf(t, c.file, c.options))
	}
}

func TestBadRowIsNamedAndReadingGoesOn(t *testing.T) {
	const header = "trade_id,gross,currency,trade_time,net,kind,revision,description\n"
	for row, want := range map[string]string{
		"a,1.005,USD,2026-01-31,,,,":  `line 2, column gross: "1.005" has more decimals than USD has`,
		"a,,USD,2026-01-31,,,,":       `line 2, column gross: the value is missing`,
		"a,1":                         `line 2, column trade_time: the value is missing (the row has only 2 of 8 cells)`,
		"a,1,ABC,2026-01-31,,,,":      `line 2, column currency: "ABC" is not an ISO 4217 code`,
		"a,1,USD,1969-01-31,,,,":      `line 2, column trade_time: "1969-01-31" must lie in the years 1970 to 2999`,
		"a,1,USD,2026-01-31,,sale,,":  `line 2, column kind: "sale" must be one of [PAYMENT REFUND CHARGEBACK FEE PAYOUT ADJUSTMENT]`,
		"a,1,USD,2026-01-31,,,1.5,":   `line 2, column revision: "1.5" has more decimals than a whole number has`,
		"a,1,USD,2026-01-31,,,,x,y":   `line 2: the row has 9 cells and the header 8: name every column, and quote a value that holds ","`,
		`a,1,USD,2026-01-31,,,,"x" y`: `line 2: "y" follows a closing quote: close every quoted value, and double a quote inside it`,

		"a,1000000000000001,JPY,2026-01-31,,,,": `line 2, column gross: "1000000000000001" is beyond 10^15 minor units`,
		"4.2E+27,1,USD,2026-01-31,,,,": `line 2, column trade_id: "4.2E+27" is an id that a spreadsheet has rounded to a number: ` +
			`use the original file, or open the column as text`,
		"a,1,USD,2026-01-31,,,,\"x\nCaf\xe9\"": "line 3: some bytes do not fit the encoding: " +
			"name the file's own with --encoding, such as gbk or windows-1252",
		strings.Repeat("x", 129) + ",1,USD,2026-01-31,,,,": `line 2, column trade_id: "` + strings.Repeat("x", 40) + `…" is longer than 128 bytes`,
	} {
		rows, problems := readFrom(t, strings.NewReader(header+row+"\nb,1,USD,2026-01-31\n"), Options{})
		assert.Equal(t, []string{want}, problems)
		assert.Len(t, rows, 1, want)
	}
}

func TestFaultsThatEndTheReading(t *testing.T) {
	const row = "a,1,USD,2026-01-31\n"
	for want, file := range map[string]string{
		"line 3: a quote in this row is never closed":                                row + `"` + row + row,
		"line 2: the row is longer than 256 KiB: is a closing quote missing?":        `"` + strings.Repeat(row, 20_000),
		"line 3: the row is longer than 256 KiB: is a closing quote missing?":        row + strings.Repeat("x", 300_000),
		"line 3: the file ends in the middle of this row, so it seems to be cut off": row + "b,1",
	} {
		assert.Equal(t, []string{want}, problemsOf(t, shortHeader+file, Options{}))
	}
}

type failsAtItsEnd struct{ io.ReaderAt }

func (f failsAtItsEnd) ReadAt(into []byte, offset int64) (int, error) {
	n, err := f.ReaderAt.ReadAt(into, offset)
	if err != nil {
		err = errors.New("disk fault")
	}
	return n, err
}

func TestFailedReadIsNeverAShorterFile(t *testing.T) {
	for _, rows := range []int{1, 10_000} {
		file := strings.NewReader(shortHeader + strings.Repeat("a,1,USD,2026-01-31\n", rows))
		_, problems := readFrom(t, failsAtItsEnd{file}, Options{})
		require.Len(t, problems, 1)
		assert.Contains(t, problems[0], "disk fault")
	}
}

func TestCRLFSplitBetweenReadsIsOneLineEnding(t *testing.T) {
	table := newTable(iotest.OneByteReader(strings.NewReader("a\r\nb\rc")), dialect{delimiter: ","})
	for _, want := range []string{"a\r\n", "b\r", "c"} {
		cells, err := table.next()
		require.NoError(t, err)
		assert.Equal(t, []string{want}, cells)
	}
}

func TestZones(t *testing.T) {
	const stripeLocal = "balance_transaction_id,created,currency,gross,reporting_category\ntxn_1,2026-01-31 09:00:00,usd,1,charge\n"
	tokyo := zoneNamed(t, "Asia/Tokyo")
	for _, c := range []struct {
		file       string
		flag       *time.Location
		zone, time string
	}{
		{shortHeader + "a,1,USD,2026-01-31 09:00:00\n", nil, "Europe/Paris", "2026-01-31T08:00:00Z"},
		{shortHeader + "a,1,USD,2026-01-31 09:00:00\n", tokyo, "Asia/Tokyo", "2026-01-31T00:00:00Z"},
		{wechatAll, nil, "UTC+8", "2026-01-31T01:00:00Z"},
		{wechatAll, zoneNamed(t, "Asia/Shanghai"), "Asia/Shanghai", "2026-01-31T01:00:00Z"},
		{encode(t, "gbk", alipayDetails), nil, "UTC+8", "2026-01-31T01:00:00Z"},
		{stripeReport, tokyo, "Asia/Tokyo", "2026-01-31T09:00:00Z"},
		{stripeLocal, tokyo, "Asia/Tokyo", "2026-01-31T00:00:00Z"},
	} {
		reader, err := Open(strings.NewReader(c.file), nil, Options{MerchantZone: zoneNamed(t, "Europe/Paris"), Zone: c.flag})
		require.NoError(t, err)
		var times []string
		for row, err := range reader.Rows() {
			require.NoError(t, err)
			times = append(times, row.Bill.TradeTime().Format(time.RFC3339))
		}
		assert.Equal(t, c.time, times[0])
		assert.Equal(t, c.zone, reader.Summary().Scope.Zone.String())
	}
}

func FuzzAnyFileGivesRowsOrErrors(f *testing.F) {
	for _, file := range []string{
		wechatAll, byteOrderMark + alipayDetails, stripeReport, shortHeader + "a,\"(1.234,50)\",EUR,\"Sat, 31 Jan 26 9:00 PM +01\"\n",
	} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		rows, _ := readFrom(t, strings.NewReader(file), Options{})
		for _, row := range rows {
			assert.Equal(t, []billing.Bill{row.Bill}, billsOf(t, export(t, "UTC", row.Bill), Options{}))
		}
	})
}
