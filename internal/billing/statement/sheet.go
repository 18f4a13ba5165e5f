package statement

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Sheet says that a table came from a workbook, which stores times as counts of days, and numbers in binary.
type Sheet struct{ countsFrom1904 bool }

var (
	storedNumber = regexp.MustCompile(`^-?\d+(?:\.\d+)?(?:[Ee][-+]?\d+)?$`)
	// longNumber is how Java writes a whole number of eight digits or more, with all the digits that it has.
	longNumber = regexp.MustCompile(`^\d\.\d+E\d+$`)
)

// mostDecimals are as many as any currency has.
const mostDecimals = 4

func stored(cell string) (float64, bool) {
	value, err := strconv.ParseFloat(cell, 64)
	return value, err == nil && storedNumber.MatchString(cell)
}

// spellAmount keeps 15 digits, as a spreadsheet does. The rest, as in 23006.269999999997, comes from the binary form.
func spellAmount(cell string) string {
	if _, fraction, _ := strings.Cut(cell, "."); len(fraction) <= mostDecimals && !strings.ContainsAny(cell, "Ee") {
		return cell
	}
	value, ok := stored(cell)
	if !ok || math.Abs(value) >= 1e13 {
		return cell
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', exactDigits-1, 64), 64)
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// spellID leaves alone whatever cannot be a number that a program has respelled.
func spellID(cell string) string {
	if !strings.Contains(cell, ".") {
		return cell
	}
	switch value, ok := stored(cell); {
	case !ok:
	case longNumber.MatchString(cell) && value < 1<<53:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case longNumber.MatchString(cell):
		return strconv.FormatFloat(value, 'E', -1, 64) // which is refused as rounded
	case len(cell) > exactDigits+1 && !strings.ContainsAny(cell, "Ee"):
		if short := spellAmount(cell); len(short) < exactDigits {
			return short
		}
	}
	return cell
}

// spell rewrites a row's stored numbers as the text that they stand for.
func (s *Sheet) spell(r *record) {
	for _, f := range r.layout.amounts() {
		if r.has(f) {
			r.set(f, spellAmount(r.trimmed[f]))
		}
		if r.notation.decimal == ',' && strings.Contains(r.trimmed[f], ".") && storedNumber.MatchString(r.trimmed[f]) {
			r.fail(f, "may be a stored number, whose mark is always a dot: import this workbook without --decimal")
		}
	}
	for _, f := range []field{tradeID, orderID, refundID, paymentID, payoutID} {
		if id := spellID(r.trimmed[f]); id != r.trimmed[f] {
			r.set(f, id)
		}
	}
	for _, f := range []field{tradeTime, availableAt} {
		if days, ok := stored(r.trimmed[f]); ok && days >= 1 && days < 1e6 {
			r.set(f, strings.TrimSuffix(s.instant(days).Format(time.DateTime+".999"), dateAlone))
		}
	}
	if days, ok := stored(r.trimmed[clockTime]); ok && days >= 0 && days < 1 {
		r.set(clockTime, s.instant(days).Format(time.TimeOnly+".999"))
	}
}

// dateAlone is what a date without a time ends in. It is read as such, since a clock change can skip midnight.
const dateAlone = " 00:00:00"

func (s *Sheet) instant(days float64) time.Time {
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if s.countsFrom1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*24*60*60*1000))).UTC()
}
