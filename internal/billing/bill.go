package billing

import (
	"cmp"
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/text"
)

type Kind string

// Kinds are in the order that summaries list them.
var Kinds = []Kind{"PAYMENT", "REFUND", "CHARGEBACK", "FEE", "PAYOUT", "ADJUSTMENT"}

type Status string

const (
	Succeeded Status = "SUCCEEDED"
	// Withdrawn marks the row of a bill or a trade that no longer exists. The API neither takes nor shows it.
	Withdrawn Status = "WITHDRAWN"
)

var statuses = []Status{"PENDING", Succeeded, "FAILED", "CANCELED"}

// IsVoid says that no money moved, and none will.
func (s Status) IsVoid() bool { return s == "FAILED" || s == "CANCELED" }

const (
	maxIDBytes      = 128
	maxProvider     = 40
	maxCounterparty = 200
	maxDescription  = 1000
)

// Key identifies a bill. It names no shard, so it stays valid across a move.
type Key struct {
	MerchantID MerchantID `json:"merchant"`
	TradeID    string     `json:"tradeId"`
}

func (k Key) GlobalID() string { return ident.Bill.Join(k.encode()) }

// ParseKey undoes GlobalID. A malformed id gives the zero Key, which no bill has.
func ParseKey(id string) Key {
	_, encoded := ident.Split(id)
	if key := decodeKey(encoded); key.GlobalID() == id {
		return key
	}
	return Key{}
}

// encode turns a trade id, which can hold any character, into text that is safe inside an API id.
func (k Key) encode() string {
	return strconv.FormatInt(k.MerchantID, 10) + "_" + base64.RawURLEncoding.EncodeToString([]byte(k.TradeID))
}

func decodeKey(encoded string) Key {
	merchant, trade, _ := strings.Cut(encoded, "_")
	id, _ := base64.RawURLEncoding.DecodeString(trade)
	if CheckID("id", string(id)) != nil {
		return Key{}
	}
	return Key{ident.Merchant.Parse(ident.Merchant.Join(merchant)), string(id)}
}

// Identity returns the key of a type that embeds one, as in xslices.Map(bills, Bill.Identity).
func (k Key) Identity() Key { return k }

func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.MerchantID, other.MerchantID), cmp.Compare(k.TradeID, other.TradeID))
}

// Bill is one revision of one movement of money. Two equal bills compare equal
// with ==. Its JSON form is how the search index keeps it.
type Bill struct {
	Key
	Revision int      `json:"revision"`
	OrderID  string   `json:"orderId"`
	Kind     Kind     `json:"kind"`
	Status   Status   `json:"status"`
	Currency Currency `json:"currency"`
	// Provider is who moved the money, in lower case. It is empty if the sender did not say.
	Provider string `json:"provider,omitempty"`
	// Gross, Discount and Fee are in minor units, signed as the merchant sees them.
	Gross    int64 `json:"gross"`
	Discount int64 `json:"discount,omitempty"`
	Fee      int64 `json:"fee"`
	// TradeMillis is in milliseconds since 1970.
	TradeMillis  int64  `json:"tradeMillis"`
	Counterparty string `json:"counterparty"`
	Description  string `json:"description"`
	// PayoutID names the payout that settles it, or that it is. PaymentID is what a refund or a chargeback knows its payment by.
	PayoutID  string `json:"payoutId,omitempty"`
	PaymentID string `json:"paymentId,omitempty"`
	// AvailableMillis is when it leaves the pending balance, or 0 if it was never in it.
	AvailableMillis int64 `json:"availableMillis,omitempty"`
	// Corrections counts the changes that did not raise the revision. Only a recorded bill has any.
	Corrections int `json:"corrections,omitempty"`
	// ImportID is the import that delivered it, or 0.
	ImportID int64 `json:"-"`
}

// Version rises with every change, even with an undo that lowers the revision.
func (b Bill) Version() int64 { return int64(b.Corrections)<<31 | int64(b.Revision) }

func (b Bill) IsWithdrawn() bool { return b.Status == Withdrawn }

// AvailableAt is nil if the sender did not say.
func (b Bill) AvailableAt() *time.Time {
	if b.AvailableMillis == 0 {
		return nil
	}
	return new(time.UnixMilli(b.AvailableMillis).UTC())
}

func (b Bill) TradeTime() time.Time { return time.UnixMilli(b.TradeMillis).UTC() }

// Net is what the provider settles.
func (b Bill) Net() int64 { return b.Gross - b.Discount - b.Fee }

// Input is a bill as its sender wrote it.
type Input struct {
	MerchantID       string     `json:"merchantId"`
	TradeID          string     `json:"tradeId"`
	Revision         int        `json:"revision"`
	OrderID          *string    `json:"orderId"`
	Kind             Kind       `json:"kind"`
	Status           Status     `json:"status"`
	Provider         *string    `json:"provider"`
	Gross            Decimal    `json:"gross"`
	Discount         *Decimal   `json:"discount"`
	Fee              *Decimal   `json:"fee"`
	Currency         string     `json:"currency"`
	TradeTime        time.Time  `json:"tradeTime"`
	CounterpartyName *string    `json:"counterpartyName"`
	Description      *string    `json:"description"`
	PayoutID         *string    `json:"payoutId"`
	PaymentID        *string    `json:"paymentId"`
	AvailableAt      *time.Time `json:"availableAt"`
}

// Parse checks an input. The error says what is wrong with it.
func (in Input) Parse() (bill Bill, err error) {
	bill = Bill{
		Key: Key{ident.Merchant.Parse(in.MerchantID), in.TradeID}, Revision: in.Revision, Kind: in.Kind, Status: in.Status,
		TradeMillis: in.TradeTime.UnixMilli(), OrderID: lo.FromPtrOr(in.OrderID, ""),
		Counterparty: lo.FromPtrOr(in.CounterpartyName, ""), Description: lo.FromPtrOr(in.Description, ""),
		PayoutID: lo.FromPtr(in.PayoutID), PaymentID: lo.FromPtr(in.PaymentID),
	}
	switch {
	case in.Revision < 0 || in.Revision > math.MaxInt32:
		return bill, fault.BadInput("revision", "revision must be from 0 to %d", math.MaxInt32)
	case !slices.Contains(Kinds, in.Kind):
		return bill, fault.BadInput("kind", "kind must be one of %v", Kinds)
	case !slices.Contains(statuses, in.Status):
		return bill, fault.BadInput("status", "status must be one of %v", statuses)
	}
	if bill.Currency, err = ParseCurrency("currency", in.Currency); err != nil {
		return bill, err
	}
	if bill.Gross, err = bill.Currency.ParseAmount("gross", in.Gross); err != nil {
		return bill, err
	}
	if bill.Discount, err = bill.Currency.ParseAmount("discount", lo.FromPtrOr(in.Discount, "0")); err != nil {
		return bill, err
	}
	if bill.Fee, err = bill.Currency.ParseAmount("fee", lo.FromPtrOr(in.Fee, "0")); err != nil {
		return bill, err
	}
	if bill.Provider, err = ParseProvider("provider", lo.FromPtrOr(in.Provider, "")); err != nil {
		return bill, err
	}
	if in.AvailableAt != nil {
		bill.AvailableMillis, err = in.AvailableAt.UnixMilli(), CheckTime("availableAt", *in.AvailableAt)
	}
	return bill, cmp.Or(CheckID("tradeId", bill.TradeID), CheckTime("tradeTime", in.TradeTime), err,
		checkOptionalID("orderId", bill.OrderID), checkOptionalID("payoutId", bill.PayoutID), checkOptionalID("paymentId", bill.PaymentID),
		text.Check("counterpartyName", bill.Counterparty, maxCounterparty), text.Check("description", bill.Description, maxDescription))
}

// CheckID checks a trade's or an order's id. Unlike a name, it may hold invisible characters: another
// system chose it, and refusing it would lose the bill. Stored ids and events pass through here too.
func CheckID(field, id string) error {
	switch {
	case len(id) > maxIDBytes:
		return fault.BadInput(field, "%s is longer than %d bytes", field, maxIDBytes)
	case strings.TrimSpace(id) == "":
		return fault.BadInput(field, "%s is empty", field)
	case strings.ContainsFunc(id, unicode.IsControl):
		return fault.BadInput(field, "%s holds a line break or another control character", field)
	}
	return text.Check(field, id, maxIDBytes)
}

func checkOptionalID(field, id string) error {
	if id == "" {
		return nil
	}
	return CheckID(field, id)
}

// ParseProvider takes a provider's name in any case. An empty one means that it is not known.
func ParseProvider(field, name string) (string, error) {
	if name = strings.ToLower(strings.TrimSpace(name)); name == "" {
		return "", nil
	}
	return name, text.CheckName(field, name, maxProvider)
}

// CheckTime checks the time of a trade.
func CheckTime(field string, t time.Time) error {
	if year := t.UTC().Year(); year < 1970 || year > 2999 {
		return fault.BadInput(field, "%s must lie in the years 1970 to 2999", field)
	}
	return nil
}
