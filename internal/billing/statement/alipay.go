package statement

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/refract/refract/internal/billing"
)

// alipayLayout is Alipay's trade details, 业务明细.
var alipayLayout = register(layout{
	format:   "alipay",
	title:    "Alipay's merchant trade details (业务明细)",
	provider: "alipay",
	encoding: "gb18030",
	zone:     chinaTime,
	currency: yuan,
	columns: [fieldCount][]string{
		tradeID:      {"支付宝交易号"},
		orderID:      {"商户订单号"},
		kind:         {"业务类型"},
		gross:        {"订单金额（元）"},
		fee:          {"服务费（元）"},
		net:          {"实收净额（元）"},
		tradeTime:    {"完成时间"},
		counterparty: {"对方账户"},
		description:  {"商品名称"},
		refundID:     {"退款批次号/请求号", "退款批次号"},
		settled:      {"商家实收（元）"},
		profitShare:  {"分润（元）"},
	},
	required:   []field{tradeID, kind, gross, tradeTime, settled},
	bareQuotes: true,
	unescape:   strings.TrimSpace,
	complete:   completeAlipay,
	kinds:      always("PAYMENT", "REFUND"),
	period:     alipayPeriod,
	totals: []total{
		{labels: []string{"交易合计"}, kind: "PAYMENT", of: rowCount},
		{labels: []string{"商家实收共"}, kind: "PAYMENT", of: settled},
		{labels: []string{"退款合计"}, kind: "REFUND", of: rowCount},
		{labels: []string{"商家实收退款共"}, kind: "REFUND", of: settled},
	},
	footer: alipayFooter,
})

func completeAlipay(r *record, bill *billing.Bill) {
	way := moneyIn
	switch r.word(kind) {
	case "交易":
		r.settle(bill, directionOf(bill.Gross), gross, settled)
	case "退款":
		// The merchant chooses the refund's id, which is unique only within its trade.
		r.require(refundID)
		bill.TradeID += ":" + r.id(refundID)
		way, bill.Kind, r.unsigned = moneyOut, "REFUND", bill.Gross > 0
		r.settle(bill, way, gross, settled)
	default:
		r.fail(kind, "is neither 交易 nor 退款")
	}
	// Deductions are usually negative, but files differ.
	// So the fee's sign comes from the kind, and the sign that the fee was written with shows how to read the profit share, which is a deduction too.
	share := -r.amount(profitShare)
	if bill.Fee != 0 && !way.opposes(bill.Fee) {
		share = -share
	}
	bill.Fee = way.sign(bill.Fee) + share
}

var alipayDates = regexp.MustCompile(`起始日期[: ]*\[?([^\]]*?)\]? *终止日期[: ]*\[?([^\]]*)`)

// alipayPeriod reads "#起始日期：[2026年01月31日 00:00:00]   终止日期：[2026年02月01日 00:00:00]".
func alipayPeriod(titles []string, zone *time.Location) (billing.Span, error) {
	for _, title := range titles {
		if !strings.Contains(title, "起始日期") {
			continue
		}
		bounds := alipayDates.FindStringSubmatch(width.Fold.String(bare(title)))
		clock := clock{zone, newDates(yearFirst, nil)}
		from, fromErr := clock.parse(cellAt(bounds, 1))
		to, toErr := clock.parse(cellAt(bounds, 2))
		// An end at 23:59:59 includes that second.
		if to.Second() == 59 {
			to = to.Add(time.Second)
		}
		if cmp.Or(fromErr, toErr, billing.CheckTime("", from), billing.CheckTime("", to)) != nil || !from.Before(to) {
			return billing.Span{}, fmt.Errorf("the period above the header, %q, is not a start and a later end: use the original file", bare(title))
		}
		return billing.Span{From: from, To: to}, nil
	}
	return billing.Span{}, nil
}

var alipayTotal = regexp.MustCompile(`(\p{Han}+)[：:]?\s*(-?[\d.]+)[笔元]`)

// alipayFooter reads lines such as "#交易合计：5笔，商家实收共2237.00元".
func alipayFooter(_, cells []string) (map[string]string, bool) {
	comment := bare(cells[filledWidth(cells)-1])
	// A trade's remark can start with # too, but its row has other cells.
	if !strings.HasPrefix(comment, "#") || !isBlank(cells[:filledWidth(cells)-1]) {
		return nil, false
	}
	stated := map[string]string{}
	for _, match := range alipayTotal.FindAllStringSubmatch(comment, -1) {
		stated[match[1]] = match[2]
	}
	return stated, true
}

// isAlipaySummary looks for the title 支付宝业务汇总, in GBK or UTF-8.
func isAlipaySummary(head []byte) bool {
	title := bytes.TrimLeft(bytes.TrimPrefix(head, []byte(byteOrderMark)), `"#`)
	return bytes.HasPrefix(title, []byte("\xd6\xa7\xb8\xb6\xb1\xa6\xd2\xb5\xce\xf1\xbb\xe3\xd7\xdc")) || bytes.HasPrefix(title, []byte("支付宝业务汇总"))
}
