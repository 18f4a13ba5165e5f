package statement

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The header must lie within both bounds.
const (
	headBytes = 64 << 10
	headLines = 100
)

// dialect is how a file is written down, apart from what its columns mean.
type dialect struct {
	charset    charset
	delimiter  string
	bareQuotes bool
}

func (d dialect) open(file io.Reader) *table { return newTable(d.charset.decode(file), d) }

// recognise finds the format and the delimiter under which a row in the head of a file is a header.
func recognise(head []byte, options Options) (dialect, *header, error) {
	if options.Format != "" && !slices.ContainsFunc(layouts, func(l *layout) bool { return l.format == options.Format }) {
		return dialect{}, nil, fmt.Errorf("--format %q is not %s, %s, %s or %s", options.Format, CSV, WeChat, Alipay, Stripe)
	}
	delimiters := []rune{',', ';', '\t', '|'}
	if options.Delimiter != 0 {
		delimiters = []rune{options.Delimiter}
	}
	var nearest *header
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
				header := newHeader(layout, table.start, cells)
				if len(header.missing) == 0 {
					return dialect, header, nil
				}
				if nearest == nil || header.found() > nearest.found() {
					nearest = header
				}
			}
		}
	}
	return dialect{}, nil, explainNoHeader(head, nearest)
}

// alipaySummary is 业务汇总, from the title of that file, in GBK.
const alipaySummary = "\xd2\xb5\xce\xf1\xbb\xe3\xd7\xdc"

func explainNoHeader(head []byte, nearest *header) error {
	switch text := string(head); {
	case strings.TrimSpace(strings.TrimPrefix(text, byteOrderMark)) == "":
		return errors.New("the file is empty")
	case strings.HasPrefix(text, "PK\x03\x04"):
		return errors.New("this is a zip archive or an Excel workbook: unpack it, or save the sheet as CSV")
	case strings.HasPrefix(text, "\x1f\x8b"):
		return errors.New("this is a gzip archive: unpack it")
	case strings.HasPrefix(text, "\xd0\xcf\x11\xe0"):
		return errors.New("this is an Excel workbook: save the sheet as CSV")
	case strings.Contains(text, alipaySummary) || strings.Contains(text, "业务汇总"):
		return errors.New("this is Alipay's summary (业务汇总), which lists no trades: import the details (业务明细) from the same archive")
	case nearest.found() >= 2:
		return fmt.Errorf("line %d: the header lacks %s, which the %s format needs",
			nearest.line, strings.Join(nearest.missing, " and "), nearest.layout.format)
	}
	return fmt.Errorf("none of the first %d lines is a header with the columns of a statement: "+
		"if there is one, name the file's --encoding (such as utf-8 or gbk), --delimiter or --format", headLines)
}
