package statement

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/refract/refract/internal/billing"
)

// unpacked returns the bills of all that a file holds, up to its first fault.
func unpacked(t *testing.T, content string, options Options) (bills []billing.Bill, err error) {
	folder := t.TempDir()
	path := filepath.Join(folder, "download")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	options.Merchant = merchant
	parts, err := Unpack(t.Context(), Part{Name: path, Path: path}, folder, options)
	for _, part := range parts {
		reader, err := Open(bytes.NewReader(lo.Must(os.ReadFile(part.Path))), part.Sheet, options)
		if err != nil {
			return nil, errors.Join(errors.New(part.Name), err)
		}
		for row, err := range reader.Rows() {
			if bills = append(bills, row.Bill); err != nil {
				return nil, err
			}
		}
	}
	return bills, err
}

func zipped(namesAndContents ...string) string {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for entry := range slices.Chunk(namesAndContents, 2) {
		lo.Must(io.WriteString(lo.Must(archive.Create(entry[0])), entry[1]))
	}
	lo.Must0(archive.Close())
	return file.String()
}

func gzipped(content string) string {
	var file strings.Builder
	writer := gzip.NewWriter(&file)
	lo.Must(io.WriteString(writer, content))
	lo.Must0(writer.Close())
	return file.String()
}

// workbook starts each sheet's rows at B3, under the name "Sheet" and its number.
func workbook(from1904 bool, sheets ...[][]any) string {
	book := excelize.NewFile()
	lo.Must0(book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	for n, rows := range sheets {
		name := "Sheet" + string(rune('1'+n))
		lo.Must(book.NewSheet(name))
		for i, row := range rows {
			lo.Must0(book.SetSheetRow(name, lo.Must(excelize.CoordinatesToCellName(2, 3+i)), &row))
		}
	}
	return lo.Must(book.WriteToBuffer()).String()
}

// withSheetChanged replaces text in the XML of a workbook's first sheet.
func withSheetChanged(book string, change func(string) string) string {
	var entries []string
	for _, entry := range lo.Must(zip.NewReader(strings.NewReader(book), int64(len(book)))).File {
		content := string(lo.Must(io.ReadAll(lo.Must(entry.Open()))))
		if strings.HasSuffix(entry.Name, "sheet1.xml") {
			content = change(content)
		}
		entries = append(entries, entry.Name, content)
	}
	return zipped(entries...)
}

func replacing(old, replacement string) func(string) string {
	return func(text string) string { return strings.Replace(text, old, replacement, 1) }
}

var sheetOfBills = [][]any{
	{"trade_id", "gross", "currency", "trade_time", "description"},
	{8815000000000017, 1.1 * 3, "USD", time.Date(2026, 1, 31, 9, 30, 15, 0, time.UTC), " a, \"b\"\nc"},
	{},
	{"T2", 1.25, "KWD", time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)},
	{"T3", "-1,234.50 €", "EUR", "2026-02-02 08:00"},
}

func TestAFileReadsTheSameHoweverItIsPacked(t *testing.T) {
	details, summary := encode(t, "gbk", alipayDetails), encode(t, "gbk", "#支付宝业务汇总查询\n门店编号,门店名称\n")
	const plain = "trade_id,gross,currency,trade_time,description\n" +
		"8815000000000017,3.30,USD,2026-01-31 09:30:15,\" a, \"\"b\"\"\nc\"\nT2,1.250,KWD,2026-02-01,\nT3,-1234.50,EUR,2026-02-02 08:00,\n"
	for name, c := range map[string]struct{ packed, plain string }{
		"gzip":                     {gzipped(wechatAll), wechatAll},
		"Alipay's zip":             {zipped(encode(t, "gbk", "业务明细(汇总).csv"), summary, encode(t, "gbk", "业务明细.csv"), details, "__MACOSX/._a", "junk", "folder/", ""), details},
		"a workbook":               {workbook(false, sheetOfBills, nil), plain},
		"one of a Mac":             {workbook(true, sheetOfBills), plain},
		"one from Java":            {withSheetChanged(workbook(false, sheetOfBills), replacing("8815000000000017", "8.815000000000017E15")), plain},
		"a title like a summary's": {zipped("a.csv", "1月业务汇总\n"+plain), plain},
		"an id with a fraction":    {withSheetChanged(workbook(false, sheetOfBills), replacing("8815000000000017", "24315.099999999999")), replacing("8815000000000017", "24315.1")(plain)},
		"one in a zip":             {zipped("a.xlsx", workbook(false, sheetOfBills)), plain},
		"date and time": {workbook(false, [][]any{
			{"Date", "Time", "Time Zone", "Description", "Currency", "Gross", "Net", "Transaction ID"},
			{time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC), 0.75, "PST", "Payment", "USD", 5, 4.5, "A1"},
		}), "Date,Time,Time Zone,Description,Currency,Gross,Net,Transaction ID\n2026-02-01,18:00:00,PST,Payment,USD,5,4.50,A1\n"},
	} {
		want, err := unpacked(t, c.plain, Options{})
		require.NoError(t, err, name)
		require.NotEmpty(t, want, name)
		got, err := unpacked(t, c.packed, Options{})
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestAnArchiveThatCannotBeReadWhole(t *testing.T) {
	huge, book := strings.Repeat("\n", leastRoom+1), workbook(false, sheetOfBills)
	many := zipped(slices.Repeat([]string{"folder/", ""}, 600)...)
	withNotes := workbook(false, sheetOfBills, [][]any{{"Checked by finance"}})
	for file, want := range map[string]string{
		gzipped(huge):                                    "it expands past the limit of 32 MiB",
		zipped("a.csv", huge):                            "it expands past the limit of 32 MiB",
		gzipped(gzipped(gzipped(gzipped("")))):           "nested too deeply",
		gzipped(wechatAll)[:100]:                         "damaged or cut off",
		book[:len(book)/2]:                               "damaged or cut off",
		zipped("folder/", ""):                            "it holds no table of trades",
		zipped("mimetype", "ods"):                        "save it as xlsx or CSV",
		zipped("a.csv", wechatAll, "b\x1b.txt", "notes"): "download: b .txt\nthe header matches no known format",
		withNotes: "download: Sheet2\nthe header matches no known format",
		withSheetChanged(book, func(sheet string) string { return strings.Split(sheet, `<row r="6"`)[0] }): "damaged or cut off",
		withSheetChanged(book, replacing("<v>1.25</v>", "<f>5/4</f><v></v>")):                              `the cell "C6" has a formula without its result`,
		withSheetChanged(book, replacing("8815000000000017", "4.2000002632026E27")):                        "line 4, column trade_id",
		withSheetChanged(book, replacing(`r="C6"><v>1.25</v>`, `r="C6" t="str"><f>5/4</f>`)):               `the cell "C6" has a formula without its result`,
		workbook(false, [][]any{slices.Repeat([]any{"a"}, mostCells+1)}):                                   "a row of more than 256 cells",
		zipped("a.zip", many, "b.zip", many):                                                               "more than 1000 files",
	} {
		_, err := unpacked(t, file, Options{})
		assert.ErrorContains(t, err, want)
	}
	for _, file := range []string{withNotes, withSheetChanged(book, replacing("<v>1.25</v>", "<f>5/4</f><v>1.25</v>"))} {
		bills, err := unpacked(t, file, Options{Sheets: []string{"Sheet1"}})
		require.NoError(t, err)
		assert.Len(t, bills, 3)
	}
	_, err := unpacked(t, book, Options{Decimal: ','})
	assert.ErrorContains(t, err, "import this workbook without --decimal")
	_, err = unpacked(t, book, Options{Sheets: []string{"March"}})
	assert.ErrorContains(t, err, `--sheet "March" is not one of its sheets ["Sheet1"]`)
}

func TestEveryBillComesBackFromItsWorkbook(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	bills := lo.Times(2500, func(int) billing.Bill { return randomBill(random) })
	bills[0] = ordinaryBill
	bills[2].TradeID, bills[2].OrderID = "1.5E3", "24315.099999999999"
	bills[1].Description = "_x0041_ _x005F_x0041_ \x01 \uffff <b>&amp;"
	var file bytes.Buffer
	writer := newWorkbookWriter(&file, BillColumns)
	writer.rowsInASheet = 1000
	for _, bill := range bills {
		require.NoError(t, writer.Write(BillRow(bill, zoneNamed(t, "America/New_York"))))
	}
	require.NoError(t, writer.Close())

	imported, err := unpacked(t, file.String(), Options{})
	require.NoError(t, err)
	require.Len(t, imported, len(bills))
	for i, bill := range bills {
		require.Equal(t, bill, imported[i], "bill %d", i)
	}
	book := lo.Must(excelize.OpenReader(&file))
	require.Equal(t, []string{"Export 1", "Export 2", "Export 3"}, book.GetSheetList())
	assert.Equal(t, excelize.CellTypeInlineString, lo.Must(book.GetCellType("Export 1", "A2")), "a long id stays text")
	assert.Equal(t, excelize.CellTypeUnset, lo.Must(book.GetCellType("Export 1", "E2")), "which is a number")
	assert.Equal(t, "1250.00", lo.Must(book.GetCellValue("Export 1", "E2")))
}
