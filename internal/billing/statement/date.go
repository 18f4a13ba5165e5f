package statement

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// isoLayout parses the output of isoDate.
const isoLayout = "2006-1-2"

var errDateOrder = errors.New("can be read as more than one date: say which with --date-order dmy, mdy or ymd")

func errOutOfOrder(order string) error {
	return fmt.Errorf("is not a date with --date-order %s", order)
}

// century completes a year of two digits.
const century = "20"

var serialDate = regexp.MustCompile(`^\d{5}(?:[.,]\d+)?$`)

// isoDate rewrites an upper-case date as year-month-day, for time.Parse to check.
// Without an order, a date that needs one is errDateOrder.
func isoDate(date, order string) (string, error) {
	if len(date) == len("20060102") && isDigits(date) {
		return date[:4] + "-" + date[4:6] + "-" + date[6:], nil
	}
	if serialDate.MatchString(date) {
		return "", errors.New("is a spreadsheet's count of days: format the column as a date and time")
	}
	parts := strings.FieldsFunc(date, func(r rune) bool { return strings.ContainsRune("-/., 年月日", r) })
	if len(parts) == 4 && isWeekday(parts[0]) {
		parts = parts[1:]
	}
	if len(parts) != 3 {
		return "", errNotTime
	}
	named := slices.IndexFunc(parts, func(part string) bool { return monthNumber(part) > 0 })
	if named >= 0 {
		parts[named] = strconv.Itoa(monthNumber(parts[named]))
	}
	switch {
	case strings.HasPrefix(date, parts[0]+"年"):
		order = yearFirst
	case named == 0:
		order = monthFirst
	case named > 0 && order != yearFirst:
		order = dayFirst
	}
	return inOrder(parts, order)
}

func inOrder(parts []string, order string) (string, error) {
	switch {
	case !isDigits(strings.Join(parts, "")):
		return "", errNotTime
	case len(parts[0]) == 4:
		return strings.Join(parts, "-"), nil
	case order == "":
		return "", errDateOrder
	case order != yearFirst:
		return yearLast(parts[0], parts[1], parts[2], order)
	case len(parts[2]) > 2:
		return "", errOutOfOrder(order)
	}
	return century + strings.Join(parts, "-"), nil
}

func yearLast(first, second, year, order string) (string, error) {
	day, _ := strconv.Atoi(first)
	month, _ := strconv.Atoi(second)
	if order == monthFirst {
		day, month = month, day
	}
	if month > 12 {
		return "", errOutOfOrder(order)
	}
	if len(year) == 2 {
		year = century + year
	}
	return fmt.Sprintf("%s-%d-%d", year, month, day), nil
}

// monthNumber takes an English name, or three or more of its letters, and returns 0 for anything else.
func monthNumber(word string) int {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int(month)
		}
	}
	return 0
}

func isWeekday(word string) bool {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			return true
		}
	}
	return false
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}
