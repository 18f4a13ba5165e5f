package billing

import (
	"path"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // every node must agree on a merchant's days, whatever its system has installed

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/text"
)

type MerchantID = int64

type Role string

const (
	Owner   Role = "OWNER"
	Finance Role = "FINANCE"
)

// KeepsBooks reports whether the role may import, export, resolve discrepancies and close periods.
func (r Role) KeepsBooks() bool { return r == Owner || r == Finance }

const maxMerchantName = 100

// Merchant is the input for a new merchant.
type Merchant struct {
	Name     string
	TimeZone string
}

func (m Merchant) Check() error {
	if err := text.CheckName("name", m.Name, maxMerchantName); err != nil {
		return err
	}
	_, err := m.Zone()
	return err
}

// zones saves reading a file for each batch of bills.
var zones sync.Map

// Zone is the time zone of the merchant's days.
func (m Merchant) Zone() (*time.Location, error) {
	if zone, known := zones.Load(m.TimeZone); known {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(m.TimeZone)
	if err != nil || m.TimeZone == "" || strings.EqualFold(m.TimeZone, "Local") || m.TimeZone == "localtime" {
		return nil, fault.BadInput("timeZone", "timeZone must be an IANA name, such as Asia/Shanghai")
	}
	if path.Clean(m.TimeZone) == m.TimeZone { // one file has endless other names
		zones.Store(m.TimeZone, zone)
	}
	return zone, nil
}
