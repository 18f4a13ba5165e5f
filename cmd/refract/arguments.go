package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
)

// merchantID is 0 when none was given.
type merchantID billing.MerchantID

func (m *merchantID) UnmarshalText(text []byte) error {
	if *m = merchantID(ident.Merchant.Parse(string(text))); *m == 0 {
		return fmt.Errorf("%q is not a merchant's id, such as merchant_42", text)
	}
	return nil
}

// instant is a time with its offset, or a date. A date's Time is its midnight in UTC.
type instant struct {
	time.Time
	isDate bool
}

func (i *instant) UnmarshalText(text []byte) (err error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly} {
		if i.Time, err = time.Parse(layout, strings.ToUpper(string(text))); err == nil {
			i.isDate = layout == time.DateOnly
			return billing.CheckTime("it", i.Time)
		}
	}
	return errors.New("it must be a time such as 2026-05-01T08:00:00+08:00, or a date such as 2026-05-01")
}

// within returns the time, or for a date its start in a zone.
func (i instant) within(zone *time.Location) time.Time {
	if i.isDate {
		return billing.Date{Time: i.Time}.Start(zone)
	}
	return i.Time
}

// date is nil when none was given.
type date struct{ instant }

func (d *date) UnmarshalText(text []byte) error {
	if d.instant.UnmarshalText(text) != nil || !d.isDate {
		return errors.New("it must be a date such as 2026-05-01")
	}
	return nil
}

func (d *date) day() *billing.Date {
	if d == nil {
		return nil
	}
	return &billing.Date{Time: d.Time}
}

type importID int64

func (i *importID) UnmarshalText(text []byte) error {
	if *i = importID(ident.Import.Parse(string(text))); *i == 0 {
		return errors.New("it must be an import's id, such as import_1")
	}
	return nil
}

// postID is 0 when none was given.
type postID int64

func (p *postID) UnmarshalText(text []byte) error {
	if *p = postID(ident.Post.Parse(string(text))); *p == 0 {
		return fmt.Errorf("%q is not a post's id, such as post_42", text)
	}
	return nil
}
