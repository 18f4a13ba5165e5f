package statement

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/xuri/excelize/v2"
)

// excelize holds in memory all of a workbook but its large sheets and strings, which are those past largeEntry.
const mostHeld, largeEntry = 64 << 20, 1 << 20

// mostCells bounds the memory of a row, whose cells can all refer to one long string.
const mostCells = 256

const sharedStrings = "xl/sharedstrings.xml"

// splitWorkbook writes each sheet that has content as CSV, with its cells as they are stored and not as they are shown.
func (u *unpacker) splitWorkbook(ctx context.Context, workbook Part, entries []*zip.File) error {
	held := uint64(0)
	for _, entry := range entries {
		name := strings.ToLower(entry.Name)
		if entry.UncompressedSize64 <= largeEntry || !strings.HasPrefix(name, "xl/worksheets/sheet") && name != sharedStrings {
			held += entry.UncompressedSize64
		}
		if held > mostHeld {
			return fmt.Errorf("it holds over %d MiB besides its cells: save the sheet as CSV", mostHeld>>20)
		}
		if err := checkEntry(ctx, entry); err != nil {
			return err
		}
	}
	book, err := excelize.OpenFile(workbook.Path, excelize.Options{UnzipSizeLimit: mostRoom, UnzipXMLSizeLimit: largeEntry, TmpDir: u.folder})
	if err != nil {
		return damaged(err)
	}
	defer func() { _ = book.Close() }()
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return damaged(err)
	}
	names := book.GetSheetList()
	if missing := lo.Without(u.sheets, names...); len(missing) > 0 {
		return fmt.Errorf("--sheet %q is not one of its sheets %q", missing[0], names)
	}
	for _, name := range lo.Ternary(len(u.sheets) > 0, lo.Uniq(u.sheets), names) {
		isEmpty := true
		written, err := u.write(ctx, func(file io.Writer) (err error) {
			isEmpty, err = copySheet(file, book, name)
			return err
		})
		if err != nil {
			return fmt.Errorf("sheet %q: %w", name, err)
		}
		if !isEmpty {
			u.parts = append(u.parts, Part{nameWithin(workbook, name), written, &Sheet{lo.FromPtr(properties.Date1904)}})
		}
	}
	return nil
}

func copySheet(file io.Writer, book *excelize.File, name string) (isEmpty bool, err error) {
	rows, err := book.Rows(name)
	if err != nil {
		return false, err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	_, err = out.WriteString(byteOrderMark) // which wins over the encoding of a format
	for isEmpty = true; err == nil && rows.Next(); {
		var cells []string
		if cells, err = rows.Columns(excelize.Options{RawCellValue: true}); err == nil {
			isEmpty = isEmpty && !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
			_, err = out.WriteString(strings.Join(xslices.Map(cells, quoted), ",") + "\n")
		}
	}
	return isEmpty, cmp.Or(err, rows.Error(), rows.Close(), out.Flush())
}

// checkEntry finds what excelize passes over in silence, and which would lose rows or amounts:
// a wrong checksum, XML that breaks off, and a formula that was saved without its result. It also bounds a row.
func checkEntry(ctx context.Context, entry *zip.File) error {
	content, err := entry.Open()
	if err != nil {
		return damaged(err)
	}
	defer func() { _ = content.Close() }()
	name := strings.ToLower(entry.Name)
	if !strings.HasSuffix(name, ".xml") || !strings.HasPrefix(name, "xl/worksheets/") && name != sharedStrings {
		return nil
	}
	var cell, inside string
	var lacksResult, isText, inItem bool
	values, rest := 0, &io.LimitedReader{R: content}
	for decoder := xml.NewDecoder(rest); ctx.Err() == nil; {
		if !inItem {
			rest.N = lo.Ternary[int64](name == sharedStrings, maxRowBytes, 4*maxRowBytes)
		}
		token, err := decoder.Token()
		if rest.N == 0 || values > mostCells {
			return fmt.Errorf("it has a row of more than %d cells or %d KiB", mostCells, maxRowBytes>>10)
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch inside = token.Name.Local; inside {
			case "row", "si":
				inItem, values = true, 0
			case "c":
				cell, isText, lacksResult = attribute(token, "r"), attribute(token, "t") == "str", false
			case "f":
				lacksResult = true
			case "v": // a formula's text can be empty
				values, lacksResult = values+1, lacksResult && !isText
			}
		case xml.CharData:
			lacksResult = lacksResult && inside != "v" && inside != "t"
		case xml.EndElement:
			inside, inItem = "", inItem && token.Name.Local != "row" && token.Name.Local != "si"
			if token.Name.Local == "c" && lacksResult {
				return fmt.Errorf("the cell %s has a formula without its result: open the workbook in a spreadsheet, and save it", show(cell))
			}
		case nil:
			return lo.Ternary(errors.Is(err, io.EOF), nil, damaged(err))
		}
	}
	return ctx.Err()
}

func attribute(element xml.StartElement, name string) string {
	return lo.FindOrElse(element.Attr, xml.Attr{}, func(a xml.Attr) bool { return a.Name.Local == name }).Value
}
