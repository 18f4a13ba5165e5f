package statement

import (
	"archive/zip"
	"bufio"
	"cmp"
	"compress/flate"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/xuri/excelize/v2"
)

const (
	mainSpace      = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	officeRelation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	// exactDigits are as many as a spreadsheet keeps of a number.
	exactDigits = 15
)

// workbookWriter sends a workbook as it is written. excelize would first build the whole file in memory.
type workbookWriter struct {
	archive *zip.Writer
	// out is the current sheet. Its Flush reports any failed write.
	out          *bufio.Writer
	columns      []string
	sheets, rows int
	rowsInASheet int
}

func newWorkbookWriter(w io.Writer, columns []string) *workbookWriter {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) { return flate.NewWriter(out, flate.BestSpeed) })
	return &workbookWriter{archive: archive, columns: columns, rowsInASheet: excelize.TotalRows}
}

func (w *workbookWriter) Write(cells []Cell) error {
	if w.sheets == 0 || w.rows == w.rowsInASheet {
		if err := w.beginSheet(); err != nil {
			return err
		}
	}
	return w.row(cells)
}

func (w *workbookWriter) beginSheet() error {
	if err := w.endSheet(); err != nil {
		return err
	}
	w.sheets, w.rows = w.sheets+1, 0
	entry, err := w.archive.Create(fmt.Sprintf("xl/worksheets/sheet%d.xml", w.sheets))
	if err != nil {
		return err
	}
	w.out = bufio.NewWriterSize(entry, 64<<10)
	_, _ = w.out.WriteString(xml.Header + `<worksheet ` + mainSpace + `><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" state="frozen"/></sheetView></sheetViews><cols><col min="1" max="26" width="24" customWidth="1"/></cols><sheetData>`)
	return w.row(xslices.Map(w.columns, Text))
}

func (w *workbookWriter) endSheet() error {
	if w.out == nil {
		return nil
	}
	_, _ = w.out.WriteString("</sheetData></worksheet>")
	return w.out.Flush()
}

// unwritable matches what XML cannot hold, and the start of what would read as its escape.
var unwritable = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]|_x`)

func escapeCharacter(found string) string {
	characters := []rune(found)
	return fmt.Sprintf("_x%04X_", characters[0]) + string(characters[1:])
}

func (w *workbookWriter) row(cells []Cell) error {
	w.rows++
	number := strconv.Itoa(w.rows)
	_, _ = w.out.WriteString(`<row r="` + number + `">`)
	for i, cell := range cells {
		start := `<c r="` + string(rune('A'+i)) + number
		if cell.isNumber && len(strings.TrimLeft(strings.Replace(cell.text, ".", "", 1), "-0")) <= exactDigits {
			_, _ = w.out.WriteString(start + `" s="` + strconv.Itoa(1+cell.decimals) + `"><v>` + cell.text + `</v></c>`)
		} else if cell.text != "" {
			_, _ = w.out.WriteString(start + `" t="inlineStr"><is><t xml:space="preserve">`)
			_ = xml.EscapeText(w.out, []byte(unwritable.ReplaceAllStringFunc(cell.text, escapeCharacter)))
			_, _ = w.out.WriteString(`</t></is></c>`)
		}
	}
	_, err := w.out.WriteString("</row>")
	return err
}

// Flush leaves to the compressor when to send.
func (w *workbookWriter) Flush() error { return w.archive.Flush() }

// Close writes the parts that list the sheets, now that their number is known.
func (w *workbookWriter) Close() (err error) {
	if w.sheets == 0 {
		err = w.beginSheet()
	}
	err = cmp.Or(err, w.endSheet())
	each := func(count int, format string) string {
		return strings.Join(lo.Times(count, func(n int) string { return strings.ReplaceAll(format, "#", strconv.Itoa(n+1)) }), "")
	}
	relations := func(list string) string {
		return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` + list + `</Relationships>`
	}
	const contentType = `" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.`
	for _, part := range [][2]string{
		{"[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Override PartName="/xl/workbook.xml` + contentType + `sheet.main+xml"/><Override PartName="/xl/styles.xml` + contentType + `styles+xml"/>` +
			each(w.sheets, `<Override PartName="/xl/worksheets/sheet#.xml`+contentType+`worksheet+xml"/>`) + `</Types>`},
		{"_rels/.rels", relations(`<Relationship Id="book" Type="` + officeRelation + `/officeDocument" Target="xl/workbook.xml"/>`)},
		{"xl/workbook.xml", `<workbook ` + mainSpace + ` xmlns:r="` + officeRelation + `"><bookViews><workbookView/></bookViews><sheets>` +
			each(w.sheets, `<sheet name="Export #" sheetId="#" r:id="rId#"/>`) + `</sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", relations(`<Relationship Id="styles" Type="` + officeRelation + `/styles" Target="styles.xml"/>` +
			each(w.sheets, `<Relationship Id="rId#" Type="`+officeRelation+`/worksheet" Target="worksheets/sheet#.xml"/>`))},
		{"xl/styles.xml", styles()},
	} {
		entry, failure := w.archive.Create(part[0])
		if failure == nil {
			_, failure = io.WriteString(entry, xml.Header+part[1])
		}
		err = cmp.Or(err, failure)
	}
	if err != nil {
		return err // and the archive stays without its directory, so that nothing opens it
	}
	return w.archive.Close()
}

// styles has the plain one, and then one for each number of decimals. The ids of a workbook's own number formats start at 164.
func styles() string {
	var formats, cells string
	for decimals := range mostDecimals + 1 {
		formats += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%.*f"/>`, 164+decimals, decimals, 0.0)
		cells += fmt.Sprintf(`<xf numFmtId="%d" applyNumberFormat="1"/>`, 164+decimals)
	}
	return `<styleSheet ` + mainSpace + `><numFmts>` + formats + `</numFmts><fonts><font><sz val="11"/></font></fonts>` +
		`<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills><borders><border/></borders>` +
		`<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/>` + cells + `</cellXfs><cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
}
