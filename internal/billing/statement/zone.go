package statement

import (
	"cmp"
	"strings"
	"time"

	"github.com/refract/refract/internal/billing"
)

// abbreviations has, in hours, those that mean one offset wherever payments are made. CST and IST mean several.
var abbreviations = map[string]int{
	"HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4, "BRT": -3,
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
	"HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}

// zone reads the zone that a row names. --time-zone settles an abbreviation that means several.
func (r *record) zone() *time.Location {
	name := r.value(zoneName)
	if zone := r.zones[name]; zone != nil {
		return zone
	}
	zone, _ := billing.Merchant{TimeZone: name}.Zone()
	// CET is an offset where the provider writes CEST in summer, and otherwise the zone of that name.
	if hours, known := abbreviations[strings.ToUpper(name)]; known && (zone == nil || !r.layout.namesRegions) {
		zone = time.FixedZone(name, hours*60*60)
	}
	if zone = cmp.Or(zone, offsetCalled(name, r.clock.zone)); zone == nil {
		r.fail(zoneName, "is not one time zone: give a zone that uses this name with --time-zone, such as America/Chicago for CST")
		return nil
	}
	if r.zones == nil {
		r.zones = map[string]*time.Location{}
	}
	r.zones[name] = zone
	return zone
}

// offsetCalled returns what a zone means by an abbreviation, or nil.
func offsetCalled(name string, zone *time.Location) *time.Location {
	for _, month := range []time.Month{time.January, time.July} {
		if called, offset := time.Date(time.Now().Year(), month, 1, 0, 0, 0, 0, cmp.Or(zone, time.UTC)).Zone(); strings.EqualFold(called, name) {
			return time.FixedZone(name, offset)
		}
	}
	return nil
}
