package history

import "testing"

func TestTheJudgeOfReconciliation(t *testing.T) {
	paid := Side{"PAYMENT", "SUCCEEDED", "1.00"}
	for name, plant := range map[string]func(Books){
		"":                           func(Books) {},
		"a missed discrepancy":       func(b Books) { delete(b.Discrepancies, "lone MISSING_TRADE") },
		"one that cleared by itself": func(b Books) { b.Discrepancies["lone MISSING_TRADE"] = "CLEARED" },
		"a false one":                func(b Books) { b.Discrepancies["other MISSING_TRADE"] = "OPEN" },
		"a false one that cleared":   func(b Books) { b.Discrepancies["slow MISSING_BILL"] = "CLEARED" },
		"a transient one that stays": func(b Books) { b.Discrepancies["slow STATUS_MISMATCH"] = "OPEN" },
		"a window that nobody knows": func(b Books) { b.Windows["2"] = "MATCHED" },
		"an aborted window":          func(b Books) { b.Windows["4"] = "INCOMPLETE" },
	} {
		books := Books{
			Merchant: "m", Discrepancies: map[string]string{"lone MISSING_TRADE": "OPEN", "slow STATUS_MISMATCH": "CLEARED"},
			Windows: map[string]string{"1": "MISMATCHED", "2": "INCOMPLETE", "3": "MATCHED"},
		}
		plant(books)
		found := Judge(&History{Books: []Books{books}, Movements: []Movement{
			{"m", "1", "lone", paid, Side{}, true, ""}, {"m", "2", "other", paid, Side{}, false, ""}, {"m", "3", "slow", paid, paid, true, "STATUS_MISMATCH"},
		}})
		if (len(found) == 0) != (name == "") {
			t.Errorf("with %q planted, the judge found %v", name, found)
		}
	}
}
