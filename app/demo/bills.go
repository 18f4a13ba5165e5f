package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
)

const (
	billCount  = 600
	billsInDay = 10
)

// The bills have fixed dates, so that the examples in the docs keep their answers.
var firstTrade = time.Date(2026, time.April, 1, 1, 0, 0, 0, time.UTC)

var (
	customers = []string{"张伟", "王芳", "李娜", "刘洋", "Ana Sousa", "Ben Okafor", "Omar Haddad", "Northwind Traders"}
	goods     = []struct {
		description string
		currency    billing.Currency
		price       int64
	}{
		{"明前龙井 250克", "CNY", 38800}, {"茉莉花茶 礼盒", "CNY", 12800}, {"普洱茶饼 2019", "CNY", 56000}, {"下午茶 双人套餐", "CNY", 16800},
		{"Green tea sampler", "USD", 2450}, {"Porcelain teapot", "USD", 6900}, {"抹茶セット", "JPY", 3200},
	}
)

func (w *world) trade(ctx context.Context) error {
	ctx = as(ctx, MerchantOwner)
	merchant, err := w.write.Merchants.Create(ident.Choose(ctx, 1), billing.Merchant{Name: "龙井茶馆 Longjing Tea House", TimeZone: "Asia/Shanghai"}, new("demo"))
	if err != nil {
		return err
	}
	bills := make([]billing.Input, billCount)
	for i := range bills {
		item := goods[w.random.IntN(len(goods))]
		kind, status, gross := billing.Kind("PAYMENT"), billing.Succeeded, item.price*int64(1+w.random.IntN(3))
		switch w.random.IntN(20) {
		case 0, 1:
			kind, gross = "REFUND", -gross
		case 2:
			status = "FAILED"
		}
		bills[i] = billing.Input{
			MerchantID: ident.Merchant.Format(merchant), TradeID: fmt.Sprintf("T%06d", i+1), OrderID: new(fmt.Sprintf("O%06d", i+1)),
			Revision: 1, Kind: kind, Status: status, Currency: string(item.currency),
			Gross: item.currency.Money(gross).Amount, Fee: new(item.currency.Money(gross * 6 / 1000).Amount),
			TradeTime:        firstTrade.AddDate(0, 0, i/billsInDay).Add(time.Duration(i%billsInDay*6+w.random.IntN(6)) * time.Minute),
			CounterpartyName: &customers[w.random.IntN(len(customers))], Description: &item.description,
		}
	}
	if err := payOut(bills[:billsInDay], &bills[billsInDay]); err != nil {
		return err
	}
	results, err := w.write.Bills.Record(ctx, bills)
	for _, result := range results {
		if result.Message != nil {
			return errors.New(*result.Message)
		}
	}
	if err != nil {
		return err
	}
	return w.reportTrades(ctx, merchant, bills)
}

// payOut turns a bill into the payout of some others' yuan.
func payOut(settled []billing.Input, payout *billing.Input) error {
	const yuan billing.Currency = "CNY"
	id, net := new("P0001"), int64(0)
	for i := range settled {
		bill, err := settled[i].Parse()
		if err != nil {
			return err
		}
		if bill.Currency == yuan && bill.Status == billing.Succeeded {
			settled[i].PayoutID, net = id, net+bill.Net()
		}
	}
	*payout = billing.Input{
		MerchantID: payout.MerchantID, TradeID: payout.TradeID, TradeTime: payout.TradeTime, Revision: 1, Kind: "PAYOUT", Status: billing.Succeeded,
		PayoutID: id, Currency: string(yuan), Gross: yuan.Money(-net).Amount, Description: new("提现"),
	}
	return nil
}

// reportTrades plays the upstream system, which agrees with all but the last few bills.
func (w *world) reportTrades(ctx context.Context, merchant billing.MerchantID, bills []billing.Input) error {
	trades := make([]billing.Trade, len(bills))
	for i, input := range bills {
		bill, err := input.Parse()
		if err != nil {
			return err
		}
		trades[i] = bill.AsTrade(billing.Stated{Kind: true, Discount: true, Fee: true})
	}
	last := len(trades) - 1
	trades[last].Gross += 100
	trades[last-2].TradeID = "T999999"
	if _, err := w.write.Reconciler.Deliver(ctx, func(yield func(billing.Trade, error) bool) {
		slices.Values(trades)(func(trade billing.Trade) bool { return yield(trade, nil) })
	}); err != nil {
		return err
	}
	return w.write.Reconciler.Cover(ctx, merchant, billing.Coverage{Span: billing.Span{From: firstTrade, To: firstTrade.AddDate(0, 3, 0)}, Provider: billing.AllProviders, Kinds: billing.Kinds})
}
