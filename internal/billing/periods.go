package billing

import (
	"time"

	"github.com/refract/refract/internal/fault"
)

const MaxSummaryDays = 366

// Date is a calendar day, held as its midnight in UTC.
type Date struct{ time.Time }

// DateOf is the day on which an instant falls in a zone.
func DateOf(t time.Time, zone *time.Location) Date {
	year, month, day := t.In(zone).Date()
	return Date{time.Date(year, month, day, 0, 0, 0, 0, time.UTC)}
}

// Span is from the start of the day to the start of the next.
func (d Date) Span(zone *time.Location) Span { return Span{d.Start(zone), d.addDays(1).Start(zone)} }

// Span is a period that includes From and excludes To.
type Span struct{ From, To time.Time }

func (d Date) addDays(days int) Date { return Date{d.AddDate(0, 0, days)} }

// Start is the day's first instant in a zone. That is not always midnight: where
// clocks change at midnight, it can be skipped or come twice.
func (d Date) Start(zone *time.Location) time.Time {
	start := time.Date(d.Year(), d.Month(), d.Day(), 0, 0, 0, 0, zone)
	change, nextChange := start.ZoneBounds()
	if start.Day() != d.Day() && start.Hour() > 12 {
		return nextChange
	}
	if before := change.Add(-time.Nanosecond); !change.IsZero() && before.Day() == d.Day() && start.Sub(change) < 24*time.Hour {
		_, offset := before.Zone()
		return d.Add(-time.Duration(offset) * time.Second)
	}
	return start
}

// Days is a range of days that includes both ends.
type Days struct{ From, To Date }

func (d Days) Check() error {
	switch {
	case d.To.Before(d.From.Time):
		return fault.BadInput("to", "to is before from")
	case !d.To.Before(d.From.addDays(MaxSummaryDays).Time):
		return fault.BadInput("to", "a period covers at most %d days", MaxSummaryDays)
	}
	return nil
}

func (d Days) Span(zone *time.Location) Span { return Span{d.From.Start(zone), d.To.Span(zone).To} }

type Interval string

const (
	Day   Interval = "DAY"
	Month Interval = "MONTH"
)

// Periods cuts a range of days, both included, into days or months. It returns
// each period's first day, and the instants that bound them: one more than periods.
func Periods(from, to Date, interval Interval, zone *time.Location) (dates []Date, bounds []time.Time, err error) {
	if err := (Days{from, to}).Check(); err != nil {
		return nil, nil, err
	}
	for day := from; !day.After(to.Time); day = day.addDays(1) {
		first := day
		if interval == Month {
			first = day.addDays(1 - day.Day())
		}
		if day == from || day == first {
			dates, bounds = append(dates, first), append(bounds, day.Start(zone))
		}
	}
	return dates, append(bounds, to.addDays(1).Start(zone)), nil
}
