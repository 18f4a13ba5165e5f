package billing

import (
	"cmp"
	"errors"
	"time"
)

// Over merges this delivery into the recorded bill. The higher revision wins. Within a revision, a delivery may add what
// the bill lacks of its provider and its settlement, and a correction may change anything. The error says why the two conflict.
func (b Bill) Over(recorded Bill, isCorrection bool) (Bill, error) {
	if recorded.IsWithdrawn() {
		b.Corrections = max(b.Corrections, recorded.Corrections+1)
		return b, nil
	}
	if b.TradeMillis != recorded.TradeMillis {
		if !isCorrection {
			return recorded, OtherTime(recorded.TradeTime())
		}
		recorded.TradeMillis, recorded.ImportID = b.TradeMillis, b.ImportID
		recorded.Corrections++
	}
	switch b.Corrections = recorded.Corrections; {
	case b.Revision > recorded.Revision:
		return b, nil
	case b.Revision < recorded.Revision:
		return recorded, nil
	case !isCorrection:
		if b = b.completedBy(recorded); b.Content() != recorded.completedBy(b).Content() {
			return recorded, errors.New("this revision is already recorded with other content")
		}
	}
	if b.Content() == recorded.Content() {
		return recorded, nil
	}
	b.Corrections++
	return b, nil
}

// Content is the bill without what says how it came to be recorded.
func (b Bill) Content() Bill {
	b.Corrections, b.ImportID = 0, 0
	return b
}

// completedBy takes from another delivery what a sender may learn only later. A provider brings the discount that it reports.
func (b Bill) completedBy(other Bill) Bill {
	if b.Provider == "" && other.Provider != "" {
		b.Provider, b.Discount = other.Provider, cmp.Or(b.Discount, other.Discount)
	}
	b.PayoutID, b.PaymentID = cmp.Or(b.PayoutID, other.PayoutID), cmp.Or(b.PaymentID, other.PaymentID)
	b.AvailableMillis = cmp.Or(b.AvailableMillis, other.AvailableMillis)
	return b
}

// Withdrawal is what stays of a bill that an import takes away.
func (b Bill) Withdrawal(importID int64) Bill {
	return Bill{Key: b.Key, Status: Withdrawn, Currency: b.Currency, TradeMillis: b.TradeMillis, Corrections: b.Corrections + 1, ImportID: importID}
}

// Replay returns the bill that some of its versions add up to, the oldest first. One that contradicts those before it was a correction.
func Replay(versions []Bill) Bill {
	bill := versions[0]
	for _, version := range versions[1:] {
		merged, err := version.Over(bill, false)
		if err != nil {
			merged, _ = version.Over(bill, true) // a correction never conflicts
		}
		bill = merged
	}
	bill.Corrections = 0
	return bill
}

// OtherTime refuses a delivery that would move a trade, which could then count in two months.
func OtherTime(recorded time.Time) error {
	return errors.New("tradeTime differs from the recorded " + recorded.UTC().Format(time.RFC3339Nano))
}
