package statement

import (
	"regexp"
	"strings"

	"github.com/refract/refract/internal/billing"
)

// alipayLayout is Alipay's trade details, 业务明细.
var alipayLayout = layout{
	format:   Alipay,
	encoding: "gb18030",
	zone:     chinaTime,
	currency: yuan,
	columns: [fieldCount][]string{
		tradeID:      {"支付宝交易号"},
		orderID:      {"商户订单号"},
		kind:         {"业务类型"},
		gross:        {"订单金额（元）"},
		fee:          {"服务费（元）"},
		tradeTime:    {"完成时间"},
		counterparty: {"对方账户"},
		description:  {"商品名称"},
		refundID:     {"退款批次号/请求号"},
		settled:      {"商家实收（元）"},
	},
	required:   []field{tradeID, kind, gross, tradeTime, settled},
	bareQuotes: true,
	unescape:   strings.TrimSpace,
	complete:   completeAlipay,
	totals: []total{
		{labels: []string{"交易合计"}, kind: "PAYMENT", of: rowCount},
		{labels: []string{"商家实收共"}, kind: "PAYMENT", of: settled},
		{labels: []string{"退款合计"}, kind: "REFUND", of: rowCount},
		{labels: []string{"商家实收退款共"}, kind: "REFUND", of: settled},
	},
	footer: alipayFooter,
}

// completeAlipay takes the fee's direction from the row's kind, since files disagree on its sign.
func completeAlipay(r *record, bill *billing.Bill) {
	switch r.word(kind) {
	case "交易":
		bill.Fee = abs(bill.Fee)
	case "退款":
		// The merchant chooses the refund's id, which is unique only within its trade.
		r.require(refundID)
		bill.TradeID += ":" + r.id(refundID)
		bill.Kind, bill.Gross, bill.Fee = "REFUND", -abs(bill.Gross), -abs(bill.Fee)
	default:
		r.fail(kind, "is neither 交易 nor 退款")
	}
}

var alipayTotal = regexp.MustCompile(`(\p{Han}+)[：:]?\s*(-?[\d.]+)[笔元]`)

// alipayFooter reads lines such as "#交易合计：5笔，商家实收共2237.00元".
func alipayFooter(_, cells []string) (map[string]string, bool) {
	comment := bare(cells[filledWidth(cells)-1])
	// A trade's remark can start with # too, but does not stand alone.
	if !strings.HasPrefix(comment, "#") || !isBlank(cells[:filledWidth(cells)-1]) {
		return nil, false
	}
	stated := map[string]string{}
	for _, match := range alipayTotal.FindAllStringSubmatch(comment, -1) {
		stated[match[1]] = match[2]
	}
	return stated, true
}
