package statement

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/refract/refract/internal/billing"
)

// total is a figure in a file's footer that its rows must add up to.
type total struct {
	labels []string
	// kind, if set, says which rows count.
	kind     billing.Kind
	of       field
	optional bool
}

// rowCount is the pseudo-field of a total that counts rows.
const rowCount field = -1

type figure struct {
	line         int
	label, value string
}

// tally compares a file's rows with its footer.
type tally struct {
	layout *layout
	sums   []int64
	stated []figure
	above  []string
	// currency is that of the rows, which no format with totals mixes.
	currency billing.Currency
}

func newTally(l *layout) *tally {
	return &tally{layout: l, sums: make([]int64, len(l.totals)), stated: make([]figure, len(l.totals)), currency: yuan}
}

// add counts amounts as the file writes them, since its totals do.
func (t *tally) add(r *record, kind billing.Kind) {
	t.currency = r.currency
	for i, total := range t.layout.totals {
		switch {
		case total.kind != "" && total.kind != kind:
		case total.of == rowCount:
			t.sums[i]++
		default:
			t.sums[i] += r.amount(total.of)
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
				t.stated[i] = figure{line, label, value}
			}
		}
	}
	return true
}

// differences only looks for a missing total if some row was faulty, since the sums then prove nothing.
func (t *tally) differences(faulty bool) (differences []error) {
	for i, total := range t.layout.totals {
		switch stated := t.stated[i]; {
		case stated.label == "" && !total.optional:
			return append(differences, fmt.Errorf("the file ends without its total %s, so it seems to be cut off", total.labels[0]))
		case stated.label != "" && !faulty:
			if err := t.compare(total, stated.value, t.sums[i]); err != nil {
				differences = append(differences, fmt.Errorf("line %d, total %s: %s %w", stated.line, stated.label, show(stated.value), err))
			}
		}
	}
	return differences
}

func (t *tally) compare(total total, stated string, sum int64) error {
	unit, shown := unitOf(t.currency), string(t.currency.Money(sum).Amount)
	if total.of == rowCount {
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
