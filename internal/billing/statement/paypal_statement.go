package statement

import (
	"strings"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/text"
)

// This is the statement that people download from PayPal, in English, German, French, Spanish, Italian, Dutch or Portuguese.
var _ = register(layout{
	format:       "paypal",
	title:        "PayPal's statement",
	provider:     "paypal",
	encoding:     "utf-8",
	namesRegions: true,
	columns: [fieldCount][]string{
		tradeID: {"Transaction ID", "Transaktionscode", "Numéro de transaction", "Id. de transacción", "Codice transazione", "Transactiereferentie", "ID da transação"},
		orderID: {
			"Invoice ID", "Rechnungsnummer", "Identifiant de facture", "Numéro de facture", "Id. de factura", "Número de factura",
			"Numero fattura", "Factuurreferentie", "Factuurnummer", "ID da fatura",
		},
		description:  {"Description", "Beschreibung", "Descripción", "Descrizione", "Omschrijving", "Descrição"},
		gross:        {"Gross", "Brutto", "Avant commission", "Brut", "Bruto", "Lordo"},
		fee:          {"Fee", "Entgelt", "Gebühr", "Commission", "Frais", "Comisión", "Tarifa", "Tariffa", "Kosten"},
		net:          {"Net", "Netto", "Neto", "Líquido"},
		currency:     {"Currency", "Währung", "Devise", "Divisa", "Valuta", "Moeda"},
		tradeTime:    {"Date", "Datum", "Fecha", "Data"},
		clockTime:    {"Time", "Uhrzeit", "Heure", "Hora", "Ora", "Orario", "Tijd"},
		zoneName:     {"Time Zone", "Zeitzone", "Fuseau horaire", "Zona horaria", "Fuso orario", "Tijdzone", "Fuso horário"},
		paymentID:    {"Reference Txn ID", "Zugehöriger Transaktionscode", "Numéro de la transaction de référence", "Id. de referencia de trans."},
		counterparty: {"Name", "Nom", "Nombre", "Nome", "Naam"},
	},
	required: []field{tradeID, description, gross, net, currency, tradeTime, clockTime, zoneName},
	unescape: strings.TrimSpace,
	complete: completePayPalStatement,
	kinds:    always(billing.Kinds...),
})

func completePayPalStatement(r *record, bill *billing.Bill) {
	bill.Fee = -bill.Fee
	r.deriveFee(bill)
	folded := text.Fold(bill.Description)
	for _, meaning := range paypalDescriptions {
		for _, word := range meaning.words {
			if strings.Contains(folded, word) {
				if bill.Kind, r.stated.Kind = meaning.kind, true; bill.Kind == "PAYMENT" && bill.Gross < 0 { // the merchant has paid someone
					bill.Kind, r.stated.Kind = "ADJUSTMENT", false
				}
				return
			}
		}
	}
	if bill.Gross < 0 {
		bill.Kind = "REFUND"
	}
	r.note("the description %s is not known, so its sign makes it a %s", show(bill.Description), bill.Kind)
}

// paypalDescriptions has parts of words, folded. The first that fits decides: a "Chargeback Fee" is a fee, and a "Payment Refund" a refund.
var paypalDescriptions = []struct {
	kind  billing.Kind
	words []string
}{
	{"FEE", strings.Fields(`fee gebuhr entgelt frais comisi tarif kosten`)},
	{"ADJUSTMENT", strings.Fields(`conver umrechnung omrekening hold release deposit einbehaltung freigabe bankgutschrift retenc retenu suspen blocage
		liberac sblocc blocco rilascio vrijgave blokk`)},
	{"CHARGEBACK", strings.Fields(`chargeback ruckbuchung retrofacturation contracargo`)},
	{"REFUND", strings.Fields(`refund ruckzahlung remboursement reembolso rimborso terugbetaling`)},
	{"PAYOUT", strings.Fields(`withdrawal abbuchung retrait retirada retiro prelievo opname saque`)},
	{"PAYMENT", strings.Fields(`payment zahlung paiement pago pagamento betaling donation`)},
}
