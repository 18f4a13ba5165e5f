package statement

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/refract/refract/internal/billing"
)

// clock holds the zone and the date order of a file's times.
type clock struct {
	// zone is nil if it is not known.
	zone  *time.Location
	dates *dates
}

var errNotTime = errors.New("is not a time such as 2026-01-31 14:05:00 or 2026-01-31T14:05:00+08:00")

var errNoZone = errors.New("has no offset, and the file does not settle its zone: name the zone that the report was made for with --time-zone")

// timeOfDay matches the end of a value: hour, minute, second, fraction, AM or PM, and offset.
var timeOfDay = regexp.MustCompile(`(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)? *([AP]M)? *(Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)?$`)

func (c clock) parse(value string) (time.Time, error) {
	// Nearly every row has one of these two spellings, which need no pattern.
	if strings.Contains(value, "T") {
		if instant, err := time.Parse(time.RFC3339, value); err == nil {
			return instant, nil
		}
	} else if wall, err := time.Parse(time.DateTime, value); err == nil {
		return c.locate(wall)
	}

	date, parts := cutTimeOfDay(value)
	date, err := c.dates.iso(date)
	if err != nil {
		return time.Time{}, err
	}
	if parts == nil {
		return c.startOfDay(date)
	}
	hour, minute, second, fraction, half, offset := parts[1], parts[2], cmp.Or(parts[3], "00"), parts[4], parts[5], parts[6]
	layout := isoLayout + " 15:04:05"
	if half != "" {
		layout = isoLayout + " 3:04:05PM"
	}
	wall := date + " " + hour + ":" + minute + ":" + second + fraction + half
	if offset != "" {
		// Every spelling of an offset becomes the form +0800.
		digits := cmp.Or(strings.ReplaceAll(strings.TrimLeft(offset, "ZUTCGM"), ":", ""), "+00")
		layout, wall = layout+" -0700", wall+" "+(digits + "00")[:5]
	}
	parsed, err := time.Parse(layout, wall)
	switch {
	case err != nil:
		return time.Time{}, errNotTime
	case offset != "":
		return parsed, nil
	}
	return c.locate(parsed)
}

// cutTimeOfDay returns a value's date in upper case, and the groups of timeOfDay, which are nil for a date alone.
func cutTimeOfDay(value string) (date string, parts []string) {
	value = strings.ToUpper(strings.Join(strings.Fields(value), " "))
	parts = timeOfDay.FindStringSubmatch(value)
	return strings.TrimSuffix(value, cellAt(parts, 0)), parts
}

// startOfDay does not ask for midnight, which a clock change can skip or repeat.
func (c clock) startOfDay(date string) (time.Time, error) {
	day, err := time.Parse(isoLayout, date)
	switch {
	case err != nil:
		return time.Time{}, errNotTime
	case c.zone == nil:
		return time.Time{}, errNoZone
	}
	return billing.Date{Time: day}.Start(c.zone), nil
}

// locate finds the instant when the zone's clocks showed a time, which is given
// as if in UTC. time.Date would silently pick one around a clock change.
func (c clock) locate(wall time.Time) (time.Time, error) {
	if c.zone == nil {
		return time.Time{}, errNoZone
	}
	underOffsetAt := func(near time.Duration) (instant time.Time, holds bool) {
		_, assumed := wall.Add(near).In(c.zone).Zone()
		instant = wall.Add(-time.Duration(assumed) * time.Second).In(c.zone)
		_, actual := instant.Zone()
		return instant, actual == assumed
	}
	before, beforeHolds := underOffsetAt(-24 * time.Hour)
	after, afterHolds := underOffsetAt(24 * time.Hour)
	switch {
	case beforeHolds && afterHolds && !before.Equal(after):
		return time.Time{}, fmt.Errorf("happens twice in %s, as the clocks go back: add its offset, %s or %s",
			c.zone, before.Format("-07:00"), after.Format("-07:00"))
	case beforeHolds:
		return before, nil
	case afterHolds:
		return after, nil
	}
	return time.Time{}, fmt.Errorf("never happens in %s, as the clocks go forward: add its offset, or name the file's zone with --time-zone", c.zone)
}
