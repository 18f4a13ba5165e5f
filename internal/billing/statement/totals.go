package statement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/refract/refract/internal/billing"
)

// total is a figure in a file's footer that its rows must add up to.
type total struct {
	labels []string
	// kind and only, if set, say which rows count.
	kind     billing.Kind
	only     func(*record) bool
	of       field
	optional bool
	// eachCurrency says that it is stated beside a currency, under the label footerCurrency. isWhole says that it adds up whole numbers.
	eachCurrency, isWhole bool
}

// rowCount is the pseudo-field of a total that counts rows, and anything that of one which only has to be there.
const rowCount, anything field = -1, -2

const footerCurrency = "currency"

type figure struct {
	line         int
	label, value string
}

// sumKey is a total's place in its layout, and its currency if it is stated for each.
type sumKey struct {
	total    int
	currency billing.Currency
}

func (t total) key(place int, currency billing.Currency) sumKey {
	if !t.eachCurrency {
		currency = ""
	}
	return sumKey{place, currency}
}

// tally compares a file's rows with its footer.
type tally struct {
	layout *layout
	sums   map[sumKey]int64
	stated map[sumKey]figure
	above  []string
	// currency is that of the rows, for a format that has one total for all.
	currency billing.Currency
}

func newTally(l *layout) *tally {
	return &tally{layout: l, sums: map[sumKey]int64{}, stated: map[sumKey]figure{}, currency: yuan}
}

// add counts amounts as the file writes them, since its totals do.
func (t *tally) add(r *record, kind billing.Kind) {
	t.currency = r.currency
	for i, total := range t.layout.totals {
		switch key := total.key(i, r.currency); {
		case total.kind != "" && total.kind != kind, total.only != nil && !total.only(r), total.of == anything:
		case total.of == rowCount:
			t.sums[key]++
		case total.isWhole:
			t.sums[key] += int64(r.integer(total.of))
		default:
			t.sums[key] += r.amount(total.of)
		}
	}
}

// takeFooter reports whether a row is part of the footer, and keeps its figures.
func (t *tally) takeFooter(line int, cells []string) bool {
	if t.layout.footer == nil {
		return false
	}
	stated, isFooter := t.layout.footer(t.above, cells)
	if !isFooter {
		return false
	}
	t.above = slices.Clone(cells)
	for i, total := range t.layout.totals {
		for _, label := range total.labels {
			if value, found := stated[label]; found {
				t.stated[total.key(i, billing.Currency(stated[footerCurrency]))] = figure{line, label, value}
			}
		}
	}
	return true
}

// differences only looks for a missing total if some row was faulty, since the sums then prove nothing.
func (t *tally) differences(faulty bool) (differences []error) {
	keys := slices.SortedFunc(maps.Keys(t.stated), func(a, b sumKey) int { return cmp.Compare(a.currency, b.currency) })
	for i, total := range t.layout.totals {
		if _, isStated := t.stated[sumKey{total: i}]; !isStated && !total.optional {
			return append(differences, fmt.Errorf("the file ends without its total %s, so it seems to be cut off", total.labels[0]))
		}
		for _, key := range keys {
			if stated := t.stated[key]; key.total == i && !faulty && total.of != anything {
				if err := t.compare(total, stated.value, t.sums[key]); err != nil {
					differences = append(differences, fmt.Errorf("line %d, total %s: %s %w", stated.line, stated.label, show(stated.value), err))
				}
			}
		}
	}
	return differences
}

func (t *tally) compare(total total, stated string, sum int64) error {
	unit, shown := unitOf(t.currency), string(t.currency.Money(sum).Amount)
	if total.of == rowCount || total.isWhole {
		unit, shown = wholeNumber, strconv.FormatInt(sum, 10)
	}
	if isDash(stated) {
		stated = "0"
	}
	// --decimal does not apply: a spreadsheet that reformats the rows leaves the footer as it was.
	value, err := notation{}.parse(stated, unit)
	if err == nil && value != sum {
		return fmt.Errorf("is stated, but the rows come to %s", shown)
	}
	return err
}
