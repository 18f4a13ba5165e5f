package statement

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/refract/refract/internal/billing"
)

// noTotals is the value of --total-row that makes every row a trade.
const noTotals = "none"

// totalLabel matches a word of an id, as in "Total USD" and "March Total". Chinese puts no space before it.
var totalLabel = regexp.MustCompile(`(?i)(?:(?:^| )(?:(?:grand|sub)-?)?(?:totals?|totale|totaal|sum|summe|suma|somme|gesamt(?:summe|betrag)?|итого)|[合总總小][计計])(?:$|[ :：(（])`)

// totalRows finds the sums that people add among the rows of a file, which must not become bills.
type totalRows struct {
	label string
	sums  map[billing.Currency]*currencySums

	count, lastLine int
	ids             idPattern
	// suspect is the latest row, if it could be a total under a label that is not known.
	suspect figure
}

type currencySums struct {
	rows       int
	gross, net runningSum
}

// runningSum adds up a column as the file writes it. A subtotal starts a new section.
type runningSum struct{ all, section int64 }

func (s *runningSum) add(amount int64) { s.all, s.section = s.all+amount, s.section+amount }

func newTotalRows(label string) *totalRows {
	return &totalRows{
		label: strings.TrimSpace(label), sums: map[billing.Currency]*currencySums{},
		ids: idPattern{shapes: map[string]bool{}, masks: map[string]bool{}},
	}
}

// isTotal reports whether a row is labelled as a total, or has an amount with neither an id nor a time.
func (t *totalRows) isTotal(r *record, cells []string) bool {
	isLabel := func(cell string) bool {
		return t.label != "" && strings.EqualFold(bare(cell), t.label) || totalLabel.MatchString(bare(cell))
	}
	switch {
	case t.label == noTotals || isExported(r):
		return false
	case r.has(tradeID):
		return isLabel(r.trimmed[tradeID])
	}
	return hasDigit(r.value(gross)+r.value(net)) && !r.has(tradeTime) || slices.ContainsFunc(cells, isLabel)
}

// add counts a trade.
func (t *totalRows) add(r *record) {
	sums, amount := t.sums[r.currency], r.amount(gross)
	if sums == nil {
		sums = &currencySums{}
		t.sums[r.currency] = sums
	}
	id := r.trimmed[tradeID]
	// A last amount that equals the sum of the others proves little: two sales at one price look the same.
	t.suspect = figure{}
	isAsWritten := r.layout.prepare == nil
	if isAsWritten && sums.rows > 0 && sums.gross.all == amount && t.ids.isBrokenBy(id, sums.rows) && t.label != noTotals && !isExported(r) {
		t.suspect = figure{line: r.line, label: id}
	}
	t.ids.add(id)
	sums.rows++
	sums.gross.add(amount)
	sums.net.add(r.amount(net))
}

// maxShapes bounds the memory, since each random id has a shape of its own.
const maxShapes = 1000

// idPattern is what the trade ids so far look like.
type idPattern struct {
	shapes, masks map[string]bool
	hasWords      bool
}

func (p *idPattern) add(id string) {
	if len(p.shapes) < maxShapes {
		p.shapes[shapeOf(id)] = true
	}
	if len(p.masks) < maxShapes {
		p.masks[maskOf(id)] = true
	}
	p.hasWords = p.hasWords || !hasDigit(id)
}

// isBrokenBy reports whether an id is unlike the others, for a row that equals their sum.
// Random ids differ in shape, so only their masks are compared.
func (p *idPattern) isBrokenBy(id string, summed int) bool {
	isAlike := p.shapes[shapeOf(id)] || len(p.shapes) > 1 && p.masks[maskOf(id)]
	return !p.hasWords && !hasDigit(id) || summed > 1 && !isAlike
}

// shapeOf is an id without its digits, so that T9 and T10 have the same.
func shapeOf(id string) string { return strings.Join(strings.FieldsFunc(id, unicode.IsDigit), "") }

// maskOf keeps an id's length and punctuation, so that ch_3Ab1x and ch_9Zk2q have the same.
func maskOf(id string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return 'x'
		}
		return r
	}, id)
}

func hasDigit(value string) bool { return strings.ContainsFunc(value, unicode.IsDigit) }

// compare checks a total against the rows above it, so that a trade is not mistaken for a total, and a lost row is noticed.
func (t *totalRows) compare(r *record) error {
	advice := "correct or remove the row"
	if r.has(tradeID) {
		advice += ", or give --total-row " + noTotals + " if it is a trade"
	}
	code := cmp.Or(r.layout.currency, billing.Currency(r.word(currency)))
	if code == "" && len(t.sums) == 1 {
		code = slices.Collect(maps.Keys(t.sums))[0]
	}
	sums := t.sums[code]
	if sums == nil {
		return fmt.Errorf("line %d: the row looks like a total, but not of one currency's rows above it: %s", r.line, advice)
	}
	summed, sum := gross, sums.gross
	if !r.has(gross) {
		summed, sum = net, sums.net
	}
	if !r.has(summed) {
		return fmt.Errorf("line %d: the row looks like a total, but has no gross or net to check: %s", r.line, advice)
	}
	r.setCurrency(code)
	if stated := r.amount(summed); stated != sum.all && stated != sum.section {
		return cmp.Or(r.err, fmt.Errorf("line %d: the row looks like a total of %s, but the rows above it come to %s: %s",
			r.line, show(r.value(summed)), code.Money(sum.all).Amount, advice))
	}
	sums.gross.section, sums.net.section, t.suspect = 0, 0, figure{}
	t.count, t.lastLine = t.count+1, r.line
	return r.err
}

// doubt fails, at the end of the file, if the last row may be a total under an unknown label.
func (t *totalRows) doubt() error {
	if t.suspect.line == 0 {
		return nil
	}
	return fmt.Errorf("line %d: the last row is ambiguous, since its gross is the sum of the others and its id is unlike theirs: "+
		"give --total-row %s if it is a total, or --total-row %s if it is a trade", t.suspect.line, shellWord(t.suspect.label), noTotals)
}

func (t *totalRows) notes() []string {
	switch t.count {
	case 0:
		return nil
	case 1:
		return []string{fmt.Sprintf("line %d is the total of the rows above it, and is not imported", t.lastLine)}
	}
	return []string{fmt.Sprintf("%d rows, the last at line %d, are totals of the rows above them, and are not imported", t.count, t.lastLine)}
}
