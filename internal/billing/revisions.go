package billing

import (
	"cmp"
	"errors"
	"time"
)

// Over merges this delivery into the recorded bill. The higher revision wins. Within a revision, a delivery may add the provider and its
// discount, and a correction may change anything. The error says why the two conflict.
func (b Bill) Over(recorded Bill, isCorrection bool) (Bill, error) {
	if b.TradeMillis != recorded.TradeMillis {
		if !isCorrection {
			return recorded, OtherTime(recorded.TradeTime())
		}
		recorded.TradeMillis = b.TradeMillis
		recorded.Corrections++
	}
	if b.Revision > recorded.Revision {
		return b, nil
	}
	switch b.Corrections = recorded.Corrections; {
	case b.Revision < recorded.Revision || b == recorded:
		return recorded, nil
	case isCorrection || b.addsProviderTo(recorded):
		b.Corrections++
		return b, nil
	case recorded.addsProviderTo(b):
		return recorded, nil
	}
	return recorded, errors.New("this revision is already recorded with other content")
}

// addsProviderTo reports whether a bill only adds a provider to another, and perhaps the discount that the provider reports.
func (b Bill) addsProviderTo(other Bill) bool {
	if other.Provider != "" || b.Provider == "" {
		return false
	}
	other.Provider, other.Discount = b.Provider, cmp.Or(other.Discount, b.Discount)
	return b == other
}

// OtherTime refuses a delivery that would move a trade, which could then count in two months.
func OtherTime(recorded time.Time) error {
	return errors.New("tradeTime differs from the recorded " + recorded.UTC().Format(time.RFC3339Nano))
}
