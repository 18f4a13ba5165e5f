package statement

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"
)

// The values of --date-order.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
	yearFirst  = "ymd"
)

var dateOrders = []string{dayFirst, monthFirst, yearFirst}

// dates reads all of a file's dates in one order. Any unambiguous date decides that order.
type dates struct {
	// given is the order that the user named, if any.
	given string
	// possible are the orders that fit every date so far, and narrowedBy the last date that ruled one out.
	possible   []string
	narrowedBy string
	// unseen yields all of the file's times. It is nil once they have been scanned.
	unseen iter.Seq[string]
}

func newDates(given string, times iter.Seq[string]) *dates {
	return &dates{given: given, possible: dateOrders, unseen: times}
}

// iso rewrites an upper-case date as year-month-day.
func (d *dates) iso(date string) (string, error) {
	if spelled, err := isoDate(date, d.given); !errors.Is(err, errDateOrder) {
		return spelled, err
	}
	readings := d.narrow(date)
	if len(readings) > 1 && d.unseen != nil {
		d.lookAhead()
		readings = d.narrow(date)
	}
	switch {
	case len(readings) > 1:
		return "", errDateOrder
	case len(readings) == 1:
		return readings[0], nil
	case len(readingsOf(date, dateOrders)) > 0:
		return "", fmt.Errorf("is not in the order of this file's %s: one file has one date order, so correct one of them", show(d.narrowedBy))
	}
	return "", errNotTime
}

func (d *dates) lookAhead() {
	for value := range d.unseen {
		date, _ := cutTimeOfDay(value)
		if _, err := isoDate(date, ""); errors.Is(err, errDateOrder) {
			if d.narrow(date); len(d.possible) == 1 {
				break
			}
		}
	}
	d.unseen = nil
}

// narrow returns the days that a date can still mean, and rules out the orders that it does not fit, unless it fits none.
func (d *dates) narrow(date string) []string {
	readings := readingsOf(date, d.possible)
	if 0 < len(readings) && len(readings) < len(d.possible) {
		d.possible, d.narrowedBy = slices.Collect(maps.Keys(readings)), date
	}
	return slices.Compact(slices.Sorted(maps.Values(readings)))
}

// readingsOf has the day that a date means in each order that it fits.
func readingsOf(date string, orders []string) map[string]string {
	readings := map[string]string{}
	for _, order := range orders {
		spelled, _ := isoDate(date, order)
		if day, err := time.Parse(isoLayout, spelled); err == nil {
			readings[order] = day.Format(time.DateOnly)
		}
	}
	return readings
}
