package statement

import (
	"slices"
	"strings"

	"github.com/refract/refract/internal/billing"
)

const (
	wechatMarker = "`"
	wechatCount  = "总交易单数"
	// wechatRefundTime is a column that only a REFUND file has.
	wechatRefundTime = "退款申请时间"
)

// This is WeChat Pay's trade bill: ALL, SUCCESS and REFUND, and their older forms.
var _ = register(layout{
	format:   "wechat",
	title:    "WeChat Pay's merchant trade bill (交易账单)",
	provider: "wechat",
	encoding: "utf-8",
	zone:     chinaTime,
	columns: [fieldCount][]string{
		tradeID:       {"微信订单号"},
		orderID:       {"商户订单号"},
		kind:          {"交易状态"},
		status:        {"退款状态"},
		gross:         {"订单金额", "总金额"},
		fee:           {"手续费"},
		currency:      {"货币种类"},
		tradeTime:     {wechatRefundTime, "交易时间"}, // in a REFUND file, the second can be the payment's
		description:   {"商品名称"},
		refundID:      {"微信退款单号"},
		refundGross:   {"申请退款金额", "退款金额"},
		settled:       {"应结订单金额", "总金额"},
		refundSettled: {"退款金额"},
	},
	required:   []field{tradeID, kind, gross, fee, currency, tradeTime, settled},
	bareQuotes: true,
	marker:     wechatMarker,
	unescape:   func(cell string) string { return wechatEscapes.Replace(strings.TrimSpace(cell)) },
	complete:   completeWeChat,
	kinds:      wechatKinds,
	totals: []total{
		{labels: []string{wechatCount}, of: rowCount},
		{labels: []string{"应结订单总金额", "总交易额"}, of: settled},
		{labels: []string{"手续费总金额"}, of: fee},
		{labels: []string{"退款总金额", "总退款金额"}, of: refundSettled, optional: true},
		{labels: []string{"订单总金额"}, of: gross, optional: true},
		{labels: []string{"申请退款总金额"}, of: refundGross, optional: true},
	},
	footer: wechatFooter,
})

var wechatEscapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\'`, `'`, `\,`, `,`, "\\`", "`")

// WeChat lists a refund once, when it accepts it and takes the money, and never updates its status.
// So a refund counts unless it has already been called off. One that is ABNORMAL (once CHANGE)
// could not reach the payer's card: WeChat holds the money until the merchant says where it goes.
var wechatRefundStatuses = map[string]billing.Status{
	"":            billing.Succeeded,
	"SUCCESS":     billing.Succeeded,
	"PROCESSING":  billing.Succeeded,
	"CHANGE":      billing.Succeeded,
	"ABNORMAL":    billing.Succeeded,
	"FAIL":        "FAILED",
	"CLOSED":      "CANCELED",
	"REFUNDCLOSE": "CANCELED",
}

func completeWeChat(r *record, bill *billing.Bill) {
	switch r.word(kind) {
	case "SUCCESS":
		r.settle(bill, directionOf(bill.Gross), gross, settled)
		return
	case "REFUND":
		r.require(refundID, refundGross)
		if bill.TradeID = r.id(refundID); bill.TradeID == "0" {
			r.fail(refundID, "is no refund's id")
		}
		r.settle(bill, moneyOut, refundGross, refundSettled)
	case "REVOKED":
		bill.TradeID += ":REVOKED"
		if r.amount(refundGross) != 0 {
			r.settle(bill, moneyOut, refundGross, refundSettled)
		} else {
			r.settle(bill, moneyOut, gross, settled)
		}
	default:
		r.fail(kind, "is not SUCCESS, REFUND or REVOKED")
	}
	bill.Kind, bill.Status = "REFUND", wechatRefundStatuses[r.word(status)]
	if bill.Status == "" {
		r.fail(status, "is not a known status of a refund")
	}
}

// wechatKinds tells a SUCCESS, a REFUND and an ALL file apart by their columns.
func wechatKinds(h *header, _ map[billing.Kind]bool) ([]billing.Kind, string) {
	switch {
	case !h.holds(refundID):
		return []billing.Kind{"PAYMENT"}, ""
	case h.name[tradeTime] == wechatRefundTime || hasColumn(h.ignored, wechatRefundTime):
		return []billing.Kind{"REFUND"}, ""
	}
	return []billing.Kind{"PAYMENT", "REFUND"}, ""
}

// wechatFooter reads a row of labels, and the row of figures under it.
func wechatFooter(above, cells []string) (map[string]string, bool) {
	isCount := func(cell string) bool { return bare(cell) == wechatCount }
	if !slices.ContainsFunc(above, isCount) {
		return nil, slices.ContainsFunc(cells, isCount)
	}
	stated := map[string]string{}
	for i, label := range above {
		stated[bare(label)] = strings.TrimPrefix(bare(cellAt(cells, i)), wechatMarker)
	}
	return stated, true
}
