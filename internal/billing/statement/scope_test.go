package statement

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/billing"
)

// summaryOf reads a file without a fault, for a merchant in UTC.
func summaryOf(t *testing.T, file string, options Options) Summary {
	t.Helper()
	options.Merchant = merchant
	reader, err := Open(strings.NewReader(file), nil, options)
	require.NoError(t, err)
	for _, err := range reader.Rows() {
		require.NoError(t, err)
	}
	return reader.Summary()
}

func alipayFor(period string) string {
	return byteOrderMark + strings.Replace(alipayDetails, "#账号：[2088]", "#账号：[2088]\n#"+period, 1)
}

func TestWhatAFileCovers(t *testing.T) {
	const (
		everyKind = "[PAYMENT REFUND CHARGEBACK FEE PAYOUT ADJUSTMENT]"
		noPayouts = "[PAYMENT REFUND CHARGEBACK FEE ADJUSTMENT]"
		chinaDay  = " [CNY] 01-30T16 01-31T16"
		providers = "provider," + shortHeader
	)
	utc, newYork := Options{Zone: time.UTC}, Options{Zone: zoneNamed(t, "America/New_York")}
	noTrades := byteOrderMark + "#起始日期：[2026年01月31日 00:00:00]   终止日期：[2026年02月01日 00:00:00]\n" +
		"支付宝交易号,业务类型,完成时间,订单金额（元）,商家实收（元）\n#交易合计：0笔，商家实收共0.00元\n#退款合计：0笔，商家实收退款共0.00元\n"
	for name, c := range map[string]struct {
		file    string
		options Options
		want    []string
	}{
		"WeChat ALL":          {file: wechatAll, want: []string{"wechat [PAYMENT REFUND]" + chinaDay}},
		"WeChat SUCCESS":      {file: wechatSuccess, want: []string{"wechat [PAYMENT]" + chinaDay}},
		"WeChat REFUND":       {file: wechatRefund, want: []string{"wechat [REFUND]" + chinaDay}},
		"Alipay":              {file: byteOrderMark + alipayDetails, want: []string{"alipay [PAYMENT REFUND]" + chinaDay}},
		"Alipay without rows": {file: noTrades, want: []string{"alipay [PAYMENT REFUND]" + chinaDay}},
		"Alipay's month": {file: alipayFor("起始日期：[2026年01月01日 00:00:00]   终止日期：[2026年01月31日 23:59:59]"),
			want: []string{"alipay [PAYMENT REFUND] [CNY] 12-31T16 01-31T16"}},
		"Stripe":             {stripeReport, newYork, []string{"stripe " + noPayouts + " [JPY USD] 01-31T05 02-01T05"}},
		"Stripe's payouts":   {stripePayouts, utc, []string{"stripe [PAYOUT] [USD] 01-31T00 02-01T00"}},
		"only payouts":       {strings.Replace(stripePayouts, "effective_at", "created", 1), utc, []string{"stripe [PAYOUT] [USD] 01-31T00 02-01T00"}},
		"selected by payout": {file: stripeByPayout},
		"selected by date": {stripeByPayout, Options{Zone: time.UTC, IgnoredColumns: []string{"automatic_payout_id"}},
			[]string{"stripe " + noPayouts + " [JPY USD] 01-31T00 02-01T00"}},
		"CSV without rows": {file: shortHeader},
		"CSV with a gap": {file: shortHeader + "T1,1,USD,2026-01-05\nT2,1,EUR,2026-01-02\nT3,1,USD,2026-01-01\n",
			want: []string{" " + everyKind + " [EUR USD] 01-01T00 01-03T00", " " + everyKind + " [EUR USD] 01-05T00 01-06T00"}},
		"CSV with providers": {file: providers + "B,T1,1,USD,2026-01-01\na,T2,1,EUR,2026-01-02\n,T3,1,JPY,2026-01-01\n",
			want: []string{"a " + everyKind + " [EUR] 01-01T00 01-03T00", "b " + everyKind + " [USD] 01-01T00 01-03T00"}},
		"CSV of a named provider": {shortHeader + "T1,1,USD,2026-01-01\n", Options{Provider: "Acme"}, []string{"acme " + everyKind + " [USD] 01-01T00 01-02T00"}},
	} {
		t.Run(name, func(t *testing.T) {
			scope := summaryOf(t, c.file, c.options).Scope
			require.NoError(t, scope.Err)
			assert.Equal(t, c.want == nil, scope.EmptyBecause != "")
			assert.ElementsMatch(t, c.want, xslices.Map(scope.Coverage, func(c billing.Coverage) string {
				return fmt.Sprintf("%s %v %v %s %s", c.Provider, c.Kinds, c.Currencies, c.From.UTC().Format("01-02T15"), c.To.UTC().Format("01-02T15"))
			}))
		})
	}
	assert.Contains(t, summaryOf(t, stripeByPayout, Options{}).Scope.EmptyBecause, "--complete-from")
}

func TestAFileOfEndlessProvidersCoversNothing(t *testing.T) {
	file := "provider," + shortHeader
	for n := range mostProviders + 1 {
		file += fmt.Sprintf("p%d,T%[1]d,1,USD,2026-01-01\n", n)
	}
	assert.ErrorContains(t, summaryOf(t, file, Options{}).Scope.Err, "more than 100 providers")
}

func TestTimesInUTCDoNotTellAReportsDays(t *testing.T) {
	scope := summaryOf(t, stripeReport, Options{}).Scope
	assert.ErrorContains(t, scope.Err, "--time-zone")
	assert.Empty(t, scope.Coverage)
}

func TestAPeriodThatCannotBeReadIsRefused(t *testing.T) {
	for _, period := range []string{"起始日期：[]", "起始日期：[2026年02月01日 00:00:00] 终止日期：[2026年01月31日 00:00:00]"} {
		assertRefused(t, alipayFor(period), Options{}, "is not a start and a later end")
	}
}
