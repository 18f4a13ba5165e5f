package history

import "math/big"

// ledger holds a merchant's writes by trade.
type ledger map[string][]BillWrite

// bounds are the lowest and the highest revision that a read may find. A revision of zero is no bill.
func bounds(writes []BillWrite, read Span) (least, most Bill) {
	for _, write := range writes {
		if write.Acknowledged && write.End < read.Begin && write.Revision > least.Revision {
			least = write.Bill
		}
		if write.Begin <= read.End && write.Revision > most.Revision {
			most = write.Bill
		}
	}
	return least, most
}

// bills relies on each merchant having an indexed bill from the start.
func (j *judge) bills() {
	ledgers := map[string]ledger{}
	for _, write := range j.history.BillWrites {
		if ledgers[write.Merchant] == nil {
			ledgers[write.Merchant] = ledger{}
		}
		ledgers[write.Merchant][write.Trade] = append(ledgers[write.Merchant][write.Trade], write)
	}
	for _, read := range j.history.BillReads {
		j.billList(read, ledgers[read.Merchant])
	}
	for _, summary := range j.history.Summaries {
		j.summary(summary, ledgers[summary.Merchant])
	}
}

func (j *judge) billList(read BillRead, trades ledger) {
	if len(read.Bills) == 0 {
		j.broke("P5", read.Span, "the bills of %s were an empty list", read.Merchant)
	}
	shown := map[string]bool{}
	for _, bill := range read.Bills {
		sent := false
		for _, write := range trades[bill.Trade] {
			sent = sent || write.Bill == bill && write.Begin <= read.End
		}
		switch least, _ := bounds(trades[bill.Trade], read.Span); {
		case shown[bill.Trade]:
			j.broke("P7", read.Span, "%s lists the trade %s twice", read.Merchant, bill.Trade)
		case !sent:
			j.broke("P7", read.Span, "%s lists %v, which nobody sent", read.Merchant, bill)
		case bill.Revision < least.Revision && !read.Partial:
			j.broke("P2", read.Span, "%s lists %v after revision %d was acknowledged", read.Merchant, bill, least.Revision)
		}
		shown[bill.Trade] = true
	}
	for trade, writes := range trades {
		if least, _ := bounds(writes, read.Span); read.Final && least.Revision > 0 && !shown[trade] {
			j.broke("P4", read.Span, "%s does not list the trade %s", read.Merchant, trade)
		}
	}
}

type sum struct {
	count  int
	amount big.Rat
}

type sums map[string]*sum

func (s sums) of(currency string) *sum {
	if s[currency] == nil {
		s[currency] = &sum{}
	}
	return s[currency]
}

func (s sums) add(currency string, count int, amount string) {
	if exact, ok := new(big.Rat).SetString(amount); ok {
		total := s.of(currency)
		total.count += count
		total.amount.Add(&total.amount, exact)
	}
}

func (j *judge) summary(summary Summary, trades ledger) {
	least, most, shown := sums{}, sums{}, sums{}
	for _, writes := range trades {
		low, high := bounds(writes, summary.Span)
		if most.add(high.Currency, 1, high.Amount); !summary.Partial {
			least.add(low.Currency, 1, low.Amount)
		}
	}
	if summary.Listed != nil { // the full list says exactly which bills exist
		least, most = sums{}, sums{}
		for _, bill := range summary.Listed {
			least.add(bill.Currency, 1, bill.Amount)
			most.add(bill.Currency, 1, bill.Amount)
		}
	}
	for _, total := range summary.Totals {
		shown.add(total.Currency, total.Count, total.Amount)
		most.of(total.Currency)
	}
	for currency, high := range most {
		low, total := least.of(currency), shown.of(currency)
		if total.count < low.count || total.count > high.count || total.amount.Cmp(&low.amount) < 0 || total.amount.Cmp(&high.amount) > 0 {
			j.broke("P7", summary.Span, "%s sums %d bills to %s %s, not %d to %d bills and %s to %s", summary.Merchant,
				total.count, total.amount.FloatString(2), currency, low.count, high.count, low.amount.FloatString(2), high.amount.FloatString(2))
		}
	}
}
