package billing

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/refract/refract/internal/fault"
)

// Order is by a sort key, then by trade id bytewise, both in one direction.
type Order string

const (
	TradeTimeDesc Order = "TRADE_TIME_DESC"
	TradeTimeAsc  Order = "TRADE_TIME_ASC"
	GrossDesc     Order = "GROSS_DESC"
	GrossAsc      Order = "GROSS_ASC"
)

func (o Order) ByGross() bool { return o == GrossDesc || o == GrossAsc }

func (o Order) Descending() bool { return o == TradeTimeDesc || o == GrossDesc }

// Position is a bill's place in a sort order. It names no store, so a cursor works on both the index and the shards.
type Position struct {
	Key     int64  `json:"k"`
	TradeID string `json:"t"`
}

func (o Order) PositionOf(b Bill) Position {
	if o.ByGross() {
		return Position{b.Gross, b.TradeID}
	}
	return Position{b.TradeMillis, b.TradeID}
}

// Compare is negative when a comes before b.
func (o Order) Compare(a, b Position) int {
	if o.Descending() {
		a, b = b, a
	}
	return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.TradeID, b.TradeID))
}

// First sorts bills, and keeps at most limit of them.
func (o Order) First(bills []Bill, limit int) []Bill {
	slices.SortFunc(bills, func(a, b Bill) int { return o.Compare(o.PositionOf(a), o.PositionOf(b)) })
	return bills[:min(limit, len(bills))]
}

// Start lies before every bill.
func (o Order) Start() Position {
	switch o {
	case GrossDesc:
		return Position{Key: math.MaxInt64}
	case GrossAsc:
		return Position{Key: math.MinInt64}
	case TradeTimeDesc:
		return Position{Key: EndOfTime}
	default:
		return Position{Key: -1}
	}
}

// Query chooses and orders one merchant's bills.
type Query struct {
	MerchantID MerchantID
	Filter     Filter
	Order      Order
	// RecordedAfter keeps the bills that have changed since then. Only the shards know that.
	RecordedAfter time.Time `json:",omitzero"`
	// Within, unless it is zero, is known to hold every match. It spares the shards a scan, and is no part of a cursor.
	Within Span `json:"-"`
}

func NewQuery(merchant MerchantID, input *FilterInput, order Order) (Query, error) {
	filter, err := input.Parse()
	if err == nil && order.ByGross() && filter.Currency == "" {
		err = fault.BadInput("orderBy", "ordering by gross needs the currency filter")
	}
	return Query{MerchantID: merchant, Filter: filter, Order: order}, err
}
