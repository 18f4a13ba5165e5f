package statement

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// clock is what is known of how a file writes its times.
type clock struct {
	zone      *time.Location
	dateOrder string
}

var errNotTime = errors.New("is not a time such as 2026-01-31 14:05:00 or 2026-01-31T14:05:00+08:00")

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

	value = strings.ToUpper(strings.Join(strings.Fields(value), " "))
	parts := timeOfDay.FindStringSubmatch(value)
	if parts == nil {
		parts = []string{"", "0", "00", "", "", "", ""}
	}
	hour, minute, second, fraction, half, offset := parts[1], parts[2], cmp.Or(parts[3], "00"), parts[4], parts[5], parts[6]
	date, err := isoDate(strings.TrimSuffix(value, parts[0]), c.dateOrder)
	if err != nil {
		return time.Time{}, err
	}
	layout := "2006-1-2 15:04:05"
	if half != "" {
		layout = "2006-1-2 3:04:05PM"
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

// locate finds the instant when the zone's clocks showed a time, which is given
// as if in UTC. time.Date would silently pick one around a clock change.
func (c clock) locate(wall time.Time) (time.Time, error) {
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
