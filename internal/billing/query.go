package billing

import (
	"math"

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

// Position is a place in an order. It names no store, so paging can pass from one to another.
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
}

func NewQuery(merchant MerchantID, input *FilterInput, order Order) (Query, error) {
	filter, err := input.Parse()
	if err == nil && order.ByGross() && filter.Currency == "" {
		err = fault.BadInput("orderBy", "ordering by gross needs the currency filter")
	}
	return Query{merchant, filter, order}, err
}
