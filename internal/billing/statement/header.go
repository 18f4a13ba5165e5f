package statement

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/refract/refract/internal/text"
)

// header maps the fields of a layout to a file's columns.
type header struct {
	layout *layout
	line   int
	width  int
	// index is -1 for a field without a column, and name is then its usual one.
	index [fieldCount]int
	name  [fieldCount]string

	// ignored are the columns that no field reads, and unclaimed those of them that --ignore-column does not name.
	ignored, unclaimed []string
	unclaimedIndex     []int

	// missing has the fields that the layout requires, and that have no column.
	missing  []field
	repeated error
}

func newHeader(l *layout, line int, cells []string, options Options) *header {
	h := &header{layout: l, line: line, width: filledWidth(cells)}
	keys := make([]string, h.width)
	for i := range keys {
		if name := bare(cells[i]); !hasColumn(options.IgnoredColumns, name) {
			keys[i] = columnKey(name)
		}
	}
	mapped := slices.Collect(maps.Values(options.Columns))
	for f := range fieldCount {
		names, required := l.columns[f], slices.Contains(l.required, f)
		if given := options.headerFor(f); given != "" {
			names = []string{given}
		} else if !required {
			// With --column fee=discount, that column must not count as the discount too.
			names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return hasColumn(mapped, name) })
		}
		if h.find(f, names, keys); required && !h.holds(f) {
			h.missing = append(h.missing, f)
		}
	}
	for i, key := range keys {
		if name := bare(cells[i]); name != "" && !slices.Contains(h.index[:], i) {
			if h.ignored = append(h.ignored, name); key != "" {
				h.unclaimed, h.unclaimedIndex = append(h.unclaimed, name), append(h.unclaimedIndex, i)
			}
		}
	}
	return h
}

func (h *header) find(f field, names, keys []string) {
	h.index[f], h.name[f] = -1, cellAt(names, 0)
	for _, name := range names {
		key := columnKey(name)
		if i := slices.Index(keys, key); i >= 0 {
			h.index[f], h.name[f] = i, name
			if slices.Contains(keys[i+1:], key) {
				h.repeated = fmt.Errorf("line %d: the header has the column %s twice: remove or rename one", h.line, name)
			}
			return
		}
	}
}

// check finds other faults in a header that has every required column.
func (h *header) check(options Options) error {
	if h.repeated != nil {
		return h.repeated
	}
	for f := range fieldCount {
		switch given := options.headerFor(f); {
		case given == "":
		case h.layout.columns[f] == nil:
			return fmt.Errorf("--column %s does not fit this file: the %s format takes no such column", f.exportName(), h.layout.format)
		case !h.holds(f):
			return fmt.Errorf("line %d: the header lacks %s, which --column %s names", h.line, show(given), f.exportName())
		}
	}
	// A flag applies to every file of a command, so it may be meant for another.
	const apart = "import it in a command of its own, without that flag"
	switch l := h.layout; {
	case options.Zone != nil && l.zone != nil && offsetOf(options.Zone) != offsetOf(l.zone):
		return fmt.Errorf("--time-zone %s does not fit this file, since the times of %s are in %s: %s", options.Zone, l.provider, l.zone, apart)
	case len(options.Signs) > 0 && (l.takesSigns == nil || !l.takesSigns(h)):
		return fmt.Errorf("--signs does not fit this file, whose signs are those of %s: %s", l.provider, apart)
	}
	return nil
}

func offsetOf(zone *time.Location) int {
	_, offset := time.Now().In(zone).Zone()
	return offset
}

func (h *header) holds(f field) bool { return h.index[f] >= 0 }

// found counts the required columns that the header has.
func (h *header) found() int { return len(h.layout.required) - len(h.missing) }

var (
	// utcWords matches UTC or GMT in a header, but not inside "outcome" or "mgmt".
	utcWords = regexp.MustCompile(`\b(?:utc|gmt)|(?:utc|[^m]gmt)\b`)
	// otherZone matches a folded header. An abbreviation can mean several zones, so none is read.
	otherZone = regexp.MustCompile(`(?:utc|gmt)[ _(]*[-+−]? *\d|[-+−]\d\d?:\d\d|(?:\b|_)(?:[ecmp][sd]?t|[cew]es?t|[bijk]st|hkt|sgt|ae[sd]t|msk)\b|北京时间`)
)

func (h *header) inOtherZone() bool { return otherZone.MatchString(text.Fold(h.name[tradeTime])) }

func (h *header) inUTC() bool {
	return utcWords.MatchString(headerWords(h.name[tradeTime])) && !h.inOtherZone()
}

func hasColumn(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return columnKey(other) == columnKey(name) })
}

// columnKey makes one name of "Trade ID", "trade-id" and "tradeId", but not of "fee" and "fee %".
func columnKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_-()[]", r) {
			return -1
		}
		return r
	}, text.Fold(name))
}
