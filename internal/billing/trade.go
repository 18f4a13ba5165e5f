package billing

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refract/refract/internal/ident"
)

// Trade is the upstream system's record of one movement of money. Two equal trades compare equal with ==.
// One that an import replaces is stored as JSON.
type Trade struct {
	Key
	Provider             string
	Kind                 Kind
	Status               Status
	Currency             Currency
	Gross, Discount, Fee int64
	Stated               Stated
	TradeMillis          int64
	// Duplicate says that its file or fetch listed it more than once.
	Duplicate bool
	// ImportID is the import that delivered it, or 0.
	ImportID int64
}

func (t Trade) TradeTime() time.Time { return time.UnixMilli(t.TradeMillis).UTC() }

// Stated says which of its optional values a source gave. The others are defaults, and are not compared.
type Stated struct{ Kind, Discount, Fee bool }

// AsTrade keeps what is compared.
func (b Bill) AsTrade(stated Stated) Trade {
	trade := Trade{
		Key: b.Key, Provider: b.Provider, Status: b.Status, Currency: b.Currency,
		Gross: b.Gross, Discount: b.Discount, Fee: b.Fee, Stated: stated, TradeMillis: b.TradeMillis, ImportID: b.ImportID,
	}
	if stated.Kind {
		trade.Kind = b.Kind
	}
	return trade
}

type DiscrepancyKind string

const (
	MissingBill       DiscrepancyKind = "MISSING_BILL"
	MissingTrade      DiscrepancyKind = "MISSING_TRADE"
	AmountMismatch    DiscrepancyKind = "AMOUNT_MISMATCH"
	CurrencyMismatch  DiscrepancyKind = "CURRENCY_MISMATCH"
	FeeMismatch       DiscrepancyKind = "FEE_MISMATCH"
	StatusMismatch    DiscrepancyKind = "STATUS_MISMATCH"
	Duplicate         DiscrepancyKind = "DUPLICATE"
	KindMismatch      DiscrepancyKind = "KIND_MISMATCH"
	DiscountMismatch  DiscrepancyKind = "DISCOUNT_MISMATCH"
	UnexplainedPayout DiscrepancyKind = "UNEXPLAINED_PAYOUT"
)

// DiscrepancyKinds only grows at its end, since ids hold a kind's place in it.
var DiscrepancyKinds = []DiscrepancyKind{
	MissingBill, MissingTrade, AmountMismatch, CurrencyMismatch, FeeMismatch, StatusMismatch, Duplicate, KindMismatch, DiscountMismatch, UnexplainedPayout,
}

type DiscrepancyStatus string

const (
	Open     DiscrepancyStatus = "OPEN"
	Cleared  DiscrepancyStatus = "CLEARED"
	Resolved DiscrepancyStatus = "RESOLVED"
)

// DiscrepancyKey identifies one way in which a trade's two sides differ.
type DiscrepancyKey struct {
	Key
	Kind DiscrepancyKind `json:"kind"`
}

func (k DiscrepancyKey) GlobalID() string {
	return ident.Discrepancy.Join(fmt.Sprintf("%d_%s", slices.Index(DiscrepancyKinds, k.Kind), k.encode()))
}

// ParseDiscrepancyKey undoes GlobalID. A malformed id gives the zero key.
func ParseDiscrepancyKey(id string) DiscrepancyKey {
	_, rest := ident.Split(id)
	_, encoded, _ := strings.Cut(rest, "_")
	for _, kind := range DiscrepancyKinds {
		if key := (DiscrepancyKey{decodeKey(encoded), kind}); key.GlobalID() == id {
			return key
		}
	}
	return DiscrepancyKey{}
}

// Pair is the two sides of one trade id. One of them may be nil, and after an undo both.
type Pair struct {
	Key
	Bill  *Bill
	Trade *Trade
	// Unexplained is set if the bill is a payout that its bills do not add up to.
	Unexplained Decimal
}

// Time is the bill's where there is one, so that two clocks a second apart do not split a pair.
func (p Pair) Time() time.Time {
	switch {
	case p.Bill != nil:
		return p.Bill.TradeTime()
	case p.Trade != nil:
		return p.Trade.TradeTime()
	}
	return time.Unix(0, 0)
}

func (p Pair) Window() Window { return WindowAt(p.MerchantID, p.Time()) }

// Differences lists the ways in which the sides differ. Amounts in two currencies are not compared,
// and nothing is missing where no money moved.
func (p Pair) Differences() (kinds []DiscrepancyKind) {
	note := func(kind DiscrepancyKind, differs bool) {
		if differs {
			kinds = append(kinds, kind)
		}
	}
	bill, trade := p.Bill, p.Trade
	note(MissingBill, bill == nil && trade != nil && !trade.Status.IsVoid())
	note(MissingTrade, trade == nil && bill != nil && !bill.Status.IsVoid())
	note(UnexplainedPayout, p.Unexplained != "")
	note(Duplicate, trade != nil && trade.Duplicate)
	if bill != nil && trade != nil {
		sameCurrency := bill.Currency == trade.Currency
		note(CurrencyMismatch, !sameCurrency)
		note(AmountMismatch, sameCurrency && bill.Gross != trade.Gross)
		note(FeeMismatch, sameCurrency && trade.Stated.Fee && bill.Fee != trade.Fee)
		note(DiscountMismatch, sameCurrency && trade.Stated.Discount && bill.Discount != trade.Discount)
		note(KindMismatch, trade.Stated.Kind && bill.Kind != trade.Kind)
		note(StatusMismatch, bill.Status != trade.Status)
	}
	return kinds
}

// Figures is a text that changes whenever a value behind one kind of difference does. It is stored, so its format cannot change.
func (p Pair) Figures(kind DiscrepancyKind) (figures string) {
	if kind == UnexplainedPayout {
		return string(p.Unexplained)
	}
	if b := p.Bill; b != nil {
		figures += fmt.Sprintf("bill %s %s %d %d;", b.Status, b.Currency, b.Gross, b.Fee)
	}
	if t := p.Trade; t != nil {
		figures += fmt.Sprintf("trade %s %s %d %d;", t.Status, t.Currency, t.Gross, t.Fee)
	}
	if b, t := p.Bill, p.Trade; b != nil && t != nil && (kind == KindMismatch || kind == DiscountMismatch) {
		figures += fmt.Sprintf("%s %d, %s %d;", b.Kind, b.Discount, t.Kind, t.Discount)
	}
	return figures
}
