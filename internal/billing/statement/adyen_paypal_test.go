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

// outline shows what matters of each bill.
func outline(bills []billing.Bill) []string {
	return xslices.Map(bills, func(b billing.Bill) string {
		return fmt.Sprint(b.TradeID, " ", b.Kind, " ", b.Status, " ", b.Currency, " ", b.Gross, " ", b.Fee, " ", b.TradeTime().Format("01-02 15:04"))
	})
}

const adyenBatchFile = `Merchant Account,Psp Reference,Merchant Reference,Creation Date,TimeZone,Type,Modification Reference,Gross Currency,Gross Debit (GC),Gross Credit (GC),` +
	`Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC),Markup (NC),Scheme Fees (NC),Interchange (NC),Batch Number
Tea,P1,o1,2026-03-07 10:00:00,PST,Settled,M1,USD,,100,USD,,98.5,,.5,0.25,0.75,9
Tea,P2,o2,2026-03-09 10:00:00,PDT,Settled,M2,EUR,,10.00,USD,,10.40,0.30,,,,9
Tea,P1,o1,2026-03-09 11:00:00,CET,Refunded,M3,USD,20.00,,USD,20.00,,,,,,9
Tea,P2,o2,2026-03-09 12:00:00,UTC,Chargeback,M4,USD,5.00,,USD,7.00,,2.00,,,,9
Tea,P2,o2,2026-03-09 13:00:00,UTC,ChargebackReversed,M4,USD,,5.00,USD,,5.00,,,,,9
Tea,,,2026-03-10 01:00:00,UTC,Balancetransfer,Balancetransfer,,,,USD,,3.00,,,,,9
Tea,,,2026-03-10 02:00:00,UTC,Balancetransfer,Balancetransfer,,,,USD,1.00,,,,,,9
Tea,,,2026-03-10 02:00:00,UTC,Fee,Fees of March,EUR,,,USD,0.90,,,,,,9
Tea,,,2026-03-10 02:00:00,UTC,MerchantPayout,"TX1 batch 9, Tea",,,,USD,88.00,,,,,,9
`

func TestAdyen(t *testing.T) {
	bills := billsOf(t, adyenBatchFile, Options{})
	require.Equal(t, []string{
		"P1 PAYMENT SUCCEEDED USD 10000 150 03-07 18:00",
		"P2 PAYMENT SUCCEEDED USD 1070 30 03-09 17:00",
		"P1:M3 REFUND SUCCEEDED USD -2000 0 03-09 10:00",
		"P2:M4:CHARGEBACK CHARGEBACK SUCCEEDED USD -500 200 03-09 12:00",
		"P2:M4:CHARGEBACKREVERSED CHARGEBACK SUCCEEDED USD 500 0 03-09 13:00",
	}, outline(bills[:5]))
	assert.Zero(t, xslices.Reduce(bills, 0, func(sum int64, b billing.Bill) int64 { return sum + b.Net() }), "a batch's payout takes all that it holds")
	assert.Equal(t, []billing.Kind{"ADJUSTMENT", "ADJUSTMENT", "FEE", "PAYOUT"}, xslices.Map(bills[5:], func(b billing.Bill) billing.Kind { return b.Kind }))
	assert.NotEqual(t, bills[5].TradeID, bills[6].TradeID)
	assert.Regexp(t, `^MERCHANTPAYOUT:9:[0-9a-f]{12}$`, bills[8].TradeID)
	assert.Contains(t, summaryOf(t, adyenBatchFile, Options{}).Scope.EmptyBecause, "its rows are selected by payout")
	assert.Equal(t, []string{"9", "", "9", "P1"}, []string{bills[0].PayoutID, bills[0].PaymentID, bills[2].PayoutID, bills[2].PaymentID})

	inParts := billsOf(t, adyenBatchFile, Options{Columns: map[string]string{"trade_id": "Modification Reference"}})
	assert.Equal(t, []any{"M1", bills[2:]}, []any{inParts[0].TradeID, inParts[2:]})

	assertRefused(t, strings.Replace(adyenBatchFile, "98.5", "89.5", 1), Options{}, `line 2, column Gross Credit (GC): "100" is not the net with the fees, which is 91.00`)
	central := strings.Replace(adyenBatchFile, "PST", "CST", 1)
	assertRefused(t, central, Options{}, `"CST" is not one time zone`)
	assert.Equal(t, millis(t, "2026-03-07T16:00:00Z"), billsOf(t, central, Options{Zone: zoneNamed(t, "America/Chicago")})[0].TradeMillis)
	assert.Equal(t, millis(t, "2026-03-07T02:00:00Z"), billsOf(t, central, Options{Zone: zoneNamed(t, "Asia/Shanghai")})[0].TradeMillis)
}

const paypalSettlement = `"RH",2026/02/03 02:00:00 -0800,"A","ACCOUNT",011
"FH",01
"SH",2026/02/02 00:00:00 -0800,2026/02/02 23:59:59 -0800,"ACCOUNT"
"CH",Transaction ID,Invoice ID,Transaction Event Code,Transaction Initiation Date,Transaction Completion Date,Transaction Debit or Credit,` +
	`Gross Transaction Amount,Gross Transaction Currency,Fee Debit or Credit,Fee Amount,Fee Currency,Transactional Status
"SB",A1,o1,T0006,2026/02/02 01:00:00 -0800,2026/02/02 01:00:00 -0800,CR,12000,EUR,DR,380,EUR
"SB",A2,o1,T1107,2026/02/02 02:00:00 -0800,2026/02/02 02:00:00 -0800,DR,2000,EUR,CR,58,EUR,S
"SB",A3,,T0400,2026/02/02 03:00:00 -0800,2026/02/02 03:00:00 -0800,DR,5000,EUR,,,
"SB",A4,,T0000,2026/02/02 04:00:00 -0800,2026/02/02 04:00:00 -0800,DR,700,EUR,,,
"SB",A5,o2,T0006,2026/02/02 05:00:00 -0800,,CR,300000,JPY,DR,4000,JPY,D
"SB",A6,o3,T1302,2026/02/02 06:00:00 -0800,2026/02/02 06:00:00 -0800,CR,100,JPY,,,,V
"SF","EUR",12000,7700,58,380
"SC",6
"RF","EUR",12000,7700,58,380
"RF","JPY",300100,0,0,4000
"RC",6
"FF",6
`

func TestPayPalsReport(t *testing.T) {
	assert.Equal(t, []string{
		"A1 PAYMENT SUCCEEDED EUR 12000 380 02-02 09:00",
		"A2 REFUND SUCCEEDED EUR -2000 -58 02-02 10:00",
		"A3 PAYOUT SUCCEEDED EUR -5000 0 02-02 11:00",
		"A4 ADJUSTMENT SUCCEEDED EUR -700 0 02-02 12:00",
		"A5 PAYMENT FAILED JPY 3000 40 02-02 13:00",
		"A6 ADJUSTMENT CANCELED JPY 1 0 02-02 14:00",
	}, outline(billsOf(t, paypalSettlement, Options{})))
	day := summaryOf(t, paypalSettlement, Options{}).Scope.Coverage[0].Span
	assert.Equal(t, []any{millis(t, "2026-02-02T08:00:00Z"), 24 * time.Hour}, []any{day.From.UnixMilli(), day.To.Sub(day.From)})

	for damage, want := range map[[2]string]string{
		{"DR,5000", "DR,500"}:      `total gross debits: "7700" is stated, but the rows come to 3200`,
		{`"RC",6`, `"RC",7`}:       `total count: "7" is stated, but the rows come to 6`,
		{"CR,12000", "CR,120.00"}:  "is not a count of hundredths",
		{"CR,300000", "CR,300050"}: "has more decimals than JPY has",
		{"DR,380,EUR", ",380,EUR"}: "column Fee Debit or Credit: the value is missing",
		{"380,EUR", "380,USD"}:     "is not the currency of the gross",
	} {
		assertRefused(t, strings.Replace(paypalSettlement, damage[0], damage[1], 1), Options{}, want)
	}
	quietDay, _, _ := strings.Cut(paypalSettlement, `"SB"`)
	assert.Equal(t, []billing.Coverage{{Span: day, Provider: "paypal", Kinds: billing.Kinds, Currencies: []billing.Currency{"EUR"}}},
		summaryOf(t, quietDay+"RF,EUR,0,0\n", Options{}).Scope.Coverage)
	assert.NotEmpty(t, summaryOf(t, quietDay+"RF,0\n", Options{}).Scope.EmptyBecause)
	cut, _, _ := strings.Cut(paypalSettlement, `"SF"`)
	assertRefused(t, cut, Options{}, "it seems to be cut off")
}

func TestPayPalsStatementInEachLanguage(t *testing.T) {
	for header, words := range map[string][4]string{
		"Date;Time;Time Zone;Description;Currency;Gross ;Fee ;Net;Transaction ID":                            {"Express Checkout Payment", "Payment Refund", "General Withdrawal - Bank Account", "General Currency Conversion"},
		"Datum;Uhrzeit;Zeitzone;Beschreibung;Währung;Brutto;Entgelt;Netto;Transaktionscode":                  {"Handyzahlung", "Rückzahlung", "Allgemeine Abbuchung", "Allgemeine Währungsumrechnung"},
		"Date;Heure;Fuseau horaire;Description;Devise;Avant commission;Commission;Net;Numéro de transaction": {"Paiement standard", "Remboursement de paiement", "Retrait", "Conversion de devise"},
		"Fecha;Hora;Zona horaria;Descripción;Divisa;Bruto;Comisión;Neto;Id. de transacción":                  {"Pago exprés", "Reembolso del pago", "Retirada general", "Conversión de divisas"},
		"Data;Ora;Fuso orario;Descrizione;Valuta;Lordo;Tariffa;Netto;Codice transazione":                     {"Pagamento generico", "Rimborso di pagamento", "Prelievo", "Conversione di valuta"},
		"Datum;Tijd;Tijdzone;Omschrijving;Valuta;Bruto;Kosten;Net;Transactiereferentie":                      {"Algemene betaling", "Terugbetaling", "Algemene opname", "Algemene valutaomrekening"},
		"Data;Hora;Fuso horário;Descrição;Moeda;Bruto;Tarifa;Líquido;ID da transação":                        {"Pagamento geral", "Reembolso de pagamento", "Saque geral", "Retenção de pagamento"},
	} {
		file := header + fmt.Sprintf(`
2/7/2026;10:00:00;Europe/Berlin;%s;EUR;1.200,00;-35,10;1.164,90;A1
13/7/2026;10:00:00;CET;%s;EUR;-200,00;5,00;-195,00;A2
13/7/2026;11:00:00;PDT;%s;EUR;-900,00;0,00;-900,00;A3
13/7/2026;12:00:00;UTC;%s;USD;4,00;0,00;4,00;A4
13/7/2026;13:00:00;UTC;Surprise;USD;-1,00;0,00;-1,00;A5
`, words[0], words[1], words[2], words[3])
		assert.Equal(t, []string{
			"A1 PAYMENT SUCCEEDED EUR 120000 3510 07-02 08:00",
			"A2 REFUND SUCCEEDED EUR -20000 -500 07-13 08:00",
			"A3 PAYOUT SUCCEEDED EUR -90000 0 07-13 18:00",
			"A4 ADJUSTMENT SUCCEEDED USD 400 0 07-13 12:00",
			"A5 REFUND SUCCEEDED USD -100 0 07-13 13:00",
		}, outline(billsOf(t, file, Options{})), header)
		assert.Equal(t, []string{`the description "Surprise" is not known, so its sign makes it a REFUND`}, summaryOf(t, file, Options{}).Notes)
		assertRefused(t, strings.Replace(file, "1.164,90", "1.235,10", 1), Options{}, "is not gross less fee")
	}
}

func TestACurrencySignDoesNotSettleTheDecimalMark(t *testing.T) {
	const file = "trade_id;gross;currency;trade_time\nT1;1,250 €;EUR;2026-01-01\n"
	assertRefused(t, file, Options{}, "may have decimals or thousands")
	assert.EqualValues(t, 125000, billsOf(t, file+"T2;€3.20;EUR;2026-01-01\n", Options{})[0].Gross)
}
