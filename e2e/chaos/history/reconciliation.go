package history

import "slices"

// Side is a bill or an upstream trade, as it was last committed.
type Side struct{ Kind, Status, Gross string }

// Movement is all that the trade system has committed of one trade id. A side that it never sent is zero.
type Movement struct {
	Merchant, Hour, ID string
	Bill, Trade        Side
	// Covered says that its provider sends completeness markers.
	Covered bool
	// Transient is a kind of discrepancy that was true for a while, if any.
	Transient string
}

// Books is what a merchant's owner read of the reconciliation, once nothing was left to do.
type Books struct {
	Span
	Merchant string
	// Discrepancies holds each one's status by "trade kind", and Windows each one's by its hour.
	Discrepancies, Windows map[string]string
}

func (m Movement) differences() (kinds []string) {
	hasBill, hasTrade := m.Bill != Side{}, m.Trade != Side{}
	for kind, differs := range map[string]bool{
		"MISSING_BILL":    !hasBill,
		"MISSING_TRADE":   !hasTrade && m.Covered && m.Bill.Status != "FAILED",
		"AMOUNT_MISMATCH": hasBill && hasTrade && m.Bill.Gross != m.Trade.Gross,
		"KIND_MISMATCH":   hasBill && hasTrade && m.Bill.Kind != m.Trade.Kind,
		"STATUS_MISMATCH": hasBill && hasTrade && m.Bill.Status != m.Trade.Status,
	} {
		if differs {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// worseWindows lists window statuses from best to worst. The worst among a window's movements wins.
var worseWindows = []string{"", "MATCHED", "INCOMPLETE", "MISMATCHED"}

// books finds a false alarm also after it has cleared, since no discrepancy is ever deleted.
func (j *judge) books(read Books) {
	open, transient, windows := map[string]bool{}, map[string]bool{}, map[string]string{}
	for _, m := range j.history.Movements {
		if m.Merchant != read.Merchant {
			continue
		}
		status := "MATCHED"
		if transient[m.ID+" "+m.Transient] = true; !m.Covered {
			status = "INCOMPLETE"
		}
		for _, kind := range m.differences() {
			open[m.ID+" "+kind], status = true, "MISMATCHED"
		}
		if slices.Index(worseWindows, status) > slices.Index(worseWindows, windows[m.Hour]) {
			windows[m.Hour] = status
		}
	}
	for discrepancy, status := range read.Discrepancies {
		if !open[discrepancy] && (status == "OPEN" || !transient[discrepancy]) {
			j.broke("P7", read.Span, "%s has the false discrepancy %s, which is %s", read.Merchant, discrepancy, status)
		}
	}
	for discrepancy := range open {
		if read.Discrepancies[discrepancy] != "OPEN" {
			j.broke("P7", read.Span, "%s has no open discrepancy %s", read.Merchant, discrepancy)
		}
	}
	for hour, status := range windows {
		if read.Windows[hour] != status {
			j.broke("P7", read.Span, "the window of %s at %s is %q, not %s", read.Merchant, hour, read.Windows[hour], status)
		}
	}
	if len(read.Windows) > len(windows) {
		j.broke("P7", read.Span, "%s has a window of which nothing was committed", read.Merchant)
	}
}
