package billing

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichDeliveryOfABillStands(t *testing.T) {
	plain := Bill{Revision: 1, Gross: 10000, Fee: 54, TradeMillis: 1000}
	with := func(bill Bill, change func(*Bill)) Bill { change(&bill); return bill }
	named := with(plain, func(b *Bill) { b.Provider, b.Discount = "wechat", 1000 })
	corrected := func(bill Bill, times int) Bill { bill.Corrections = times; return bill }
	settled := func(bill Bill) Bill { bill.PayoutID, bill.AvailableMillis = "po_1", 5000; return bill }
	cheaper, moved, revised := with(plain, func(b *Bill) { b.Fee = 0 }), with(plain, func(b *Bill) { b.TradeMillis = 2000 }), with(plain, func(b *Bill) { b.Revision = 2 })
	for name, c := range map[string]struct {
		recorded, delivered Bill
		isCorrection        bool
		stands              Bill
		refusal             string
	}{
		"a repeat":                     {recorded: corrected(named, 1), delivered: named, stands: corrected(named, 1)},
		"the provider is added":        {recorded: plain, delivered: named, stands: corrected(named, 1)},
		"and not taken away":           {recorded: corrected(named, 1), delivered: plain, stands: corrected(named, 1)},
		"to a bill with a discount":    {recorded: with(named, func(b *Bill) { b.Provider = "" }), delivered: named, stands: corrected(named, 1)},
		"unless it was wrong":          {recorded: named, delivered: plain, isCorrection: true, stands: corrected(plain, 1)},
		"a discount without one":       {recorded: plain, delivered: with(plain, func(b *Bill) { b.Discount = 1 }), refusal: "other content"},
		"another provider":             {recorded: named, delivered: with(named, func(b *Bill) { b.Provider = "alipay" }), refusal: "other content"},
		"a provider and another fee":   {recorded: cheaper, delivered: named, refusal: "other content"},
		"a correction":                 {recorded: corrected(cheaper, 1), delivered: plain, isCorrection: true, stands: corrected(plain, 2)},
		"another time":                 {recorded: plain, delivered: moved, refusal: "tradeTime differs"},
		"a corrected time":             {recorded: plain, delivered: moved, isCorrection: true, stands: corrected(moved, 1)},
		"a later revision":             {recorded: corrected(named, 3), delivered: revised, stands: corrected(revised, 3)},
		"a payout is added":            {recorded: named, delivered: settled(plain), stands: corrected(settled(named), 1)},
		"and stays":                    {recorded: settled(plain), delivered: plain, stands: settled(plain)},
		"another payout":               {recorded: settled(plain), delivered: with(plain, func(b *Bill) { b.PayoutID = "po_2" }), refusal: "other content"},
		"a repeat by an import":        {recorded: plain, delivered: with(plain, func(b *Bill) { b.ImportID = 7 }), stands: plain},
		"after an undo":                {recorded: revised.Withdrawal(7), delivered: moved, stands: corrected(moved, 2)},
		"which no correction reverses": {recorded: revised, delivered: cheaper, isCorrection: true, stands: revised},
	} {
		stands, err := c.delivered.Over(c.recorded, c.isCorrection)
		if c.refusal != "" {
			assert.ErrorContains(t, err, c.refusal, name)
		} else if assert.NoError(t, err, name) {
			assert.Equal(t, c.stands, stands, name)
			assert.Equal(t, stands != c.recorded, stands.Version() > c.recorded.Version(), name)
		}
	}
}

func TestWhichSourcesCoverABill(t *testing.T) {
	payments := []Kind{"PAYMENT"}
	alipay, silentWeChat := Source{Complete: payments, Currencies: []Currency{"CNY"}}, Source{Currencies: []Currency{"CNY"}}
	for name, c := range map[string]struct {
		sources Sources
		bill    Bill
		covered bool
	}{
		"nobody":                      {Sources{}, Bill{Kind: "PAYMENT"}, false},
		"its provider":                {Sources{"alipay": alipay, "wechat": silentWeChat}, Bill{Provider: "alipay", Kind: "PAYMENT"}, true},
		"for another kind":            {Sources{"alipay": alipay}, Bill{Provider: "alipay", Kind: "REFUND"}, false},
		"another provider":            {Sources{"alipay": alipay}, Bill{Provider: "wechat", Kind: "PAYMENT", Currency: "CNY"}, false},
		"a source for all":            {Sources{AllProviders: {Complete: payments}}, Bill{Provider: "wechat", Kind: "PAYMENT"}, true},
		"the only one that it can be": {Sources{"alipay": alipay, "stripe": {Complete: nil, Currencies: []Currency{"USD"}}}, Bill{Kind: "PAYMENT", Currency: "CNY"}, true},
		"a file that names none":      {Sources{"": {Complete: payments, Currencies: []Currency{AnyCurrency}}}, Bill{Kind: "PAYMENT", Currency: "CNY"}, true},
		"and a bill that does":        {Sources{"": {Complete: payments, Currencies: []Currency{AnyCurrency}}}, Bill{Provider: "alipay", Kind: "PAYMENT"}, false},
		"one of two":                  {Sources{"alipay": alipay, "wechat": silentWeChat}, Bill{Kind: "PAYMENT", Currency: "CNY"}, false},
		"both of two":                 {Sources{"alipay": alipay, "wechat": alipay}, Bill{Kind: "PAYMENT", Currency: "CNY"}, true},
		"one without its currency":    {Sources{"alipay": alipay}, Bill{Kind: "PAYMENT", Currency: "USD"}, false},
	} {
		assert.Equal(t, c.covered, c.sources.Cover(Pair{Bill: &c.bill}), name)
	}
}
