package statement

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bradenaw/juniper/xslices"
)

// The header must lie within both bounds.
const (
	headBytes = 64 << 10
	headLines = 100
)

// dialect is a file's encoding, delimiter and quoting.
type dialect struct {
	charset    charset
	delimiter  string
	bareQuotes bool
}

func (d dialect) open(file io.Reader) *table { return newTable(d.charset.decode(file), d) }

// recognise finds the format and the delimiter under which a row in the head of a file is a header.
func recognise(head []byte, options Options) (dialect, *header, error) {
	delimiters := []rune{',', ';', '\t', '|'}
	if options.Delimiter != 0 {
		delimiters = []rune{options.Delimiter}
	}
	var nearest *header
	widest := 0
	for _, layout := range layouts {
		if cmp.Or(options.Format, layout.format) != layout.format {
			continue
		}
		charset, err := newCharset(cmp.Or(options.Encoding, layout.encoding), head)
		if err != nil {
			return dialect{}, nil, err
		}
		for _, delimiter := range delimiters {
			dialect := dialect{charset, string(delimiter), layout.bareQuotes}
			for table := dialect.open(bytes.NewReader(head)); table.line < headLines && table.failure == nil; {
				cells, _ := table.next() // Open meets these errors again, if this is the file's dialect
				widest = max(widest, filledWidth(cells))
				if options.Format == "" && !layout.isNamedBy(cells) {
					continue
				}
				header := newHeader(layout, table.start, cells, options)
				if len(header.missing) == 0 {
					return dialect, header, checkSoleFormat(header, cells, options)
				}
				if nearest == nil || header.found() > nearest.found() {
					nearest = header
				}
			}
		}
	}
	return dialect{}, nil, explainNoHeader(head, nearest, widest, options)
}

// isNamedBy reports whether a row has a provider's own name for the trade id. Without
// that, --column could make any table pass as the provider's. A plain CSV needs no such sign.
func (l *layout) isNamedBy(cells []string) bool {
	return l.provider == "" || slices.ContainsFunc(cells, func(cell string) bool { return hasColumn(l.columns[tradeID], bare(cell)) })
}

func checkSoleFormat(found *header, cells []string, options Options) error {
	for _, other := range layouts {
		if options.Format == "" && other != found.layout && other.isNamedBy(cells) && len(newHeader(other, found.line, cells, options).missing) == 0 {
			return fmt.Errorf("line %d: the header fits two formats: give --format %s or --format %s", found.line, found.layout.format, other.format)
		}
	}
	return nil
}

// explainNoHeader names only the flags that could help. widest is the most cells that any line was cut into.
func explainNoHeader(head []byte, nearest *header, widest int, options Options) error {
	switch text := string(head); {
	case strings.TrimSpace(strings.TrimPrefix(text, byteOrderMark)) == "":
		return errors.New("the file is empty")
	case strings.HasPrefix(text, "\xd0\xcf\x11\xe0"):
		return errors.New("this is an Excel workbook in the old format, or with a password: save it as xlsx without one")
	case isAlipaySummary(head):
		return errors.New("this is Alipay's summary (业务汇总), which lists no trades: import the details (业务明细) from the same archive")
	case nearest.found() < 2 && strings.Contains(text, alipayLayout.columns[tradeID][0]) && options.Encoding == "" && options.Format == "":
		return errors.New("this seems to be Alipay's statement, saved again as UTF-8: give --encoding utf-8")
	}
	lacks := strings.Join(xslices.Map(nearest.missing, func(f field) string { return nearest.name[f] }), " and ")
	if options.Format != "" && nearest.found() >= 2 {
		return fmt.Errorf("line %d: the header lacks %s, which the %s format needs: name a column that has another header with --column FIELD=HEADER",
			nearest.line, lacks, options.Format)
	}
	problem := "the header matches no known format"
	if options.Format != "" {
		problem = fmt.Sprintf("the header does not match --format %s", options.Format)
	}
	titles := xslices.Map(layouts, func(l *layout) string { return l.title })
	problem += fmt.Sprintf(". Refract reads %s, and %s. ", strings.Join(titles[:len(titles)-1], ", "), titles[len(titles)-1])
	switch lines := head[:bytes.LastIndexAny(head, "\r\n")+1]; {
	case nearest.found() >= 2:
		problem += fmt.Sprintf("Line %d is nearest to the %s format, but lacks %s. ", nearest.line, nearest.layout.format, lacks)
	case options.Encoding == "" && !isUTF16(head) && (!utf8.Valid(lines) || bytes.IndexByte(head, 0) >= 0):
		problem += "The file is not in UTF-8: if it is one of these, name its --encoding, such as gbk. "
	case widest < len(csvLayout.required):
		problem += fmt.Sprintf("None of the first %d lines has enough cells for a header: is the --delimiter another? ", headLines)
	}
	return errors.New(problem + "To read another table as CSV, name its columns with --column FIELD=HEADER")
}
