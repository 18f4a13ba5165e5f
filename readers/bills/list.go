package bills

import (
	"context"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/optional"
	"github.com/refract/refract/internal/page"
)

// BillSource says who found the bills of a page.
type BillSource string

const SearchIndex BillSource = "SEARCH_INDEX"

type BillConnection struct {
	*page.Of[*Bill]
	Source BillSource
	// Partial says that a shard was down for this page or an earlier one.
	Partial bool
	query   billing.Query
}

// candidate is the index's copy of a bill, at its place in the order.
type candidate struct {
	billing.Position
	copy billing.Bill
}

// List returns a page of a merchant's bills.
func (b *Bills) List(ctx context.Context, merchant *Merchant, filter *billing.FilterInput, order billing.Order, request page.Request) (*BillConnection, error) {
	query, err := billing.NewQuery(merchant.ID, filter, order)
	if err != nil {
		return nil, err
	}
	result := &BillConnection{Source: SearchIndex, query: query}
	result.Of, err = page.ListOf[candidate, *Bill]{
		Scope: b.cursors.Scope("bills", merchant.viewer, query), Carry: &result.Partial,
		Fetch: func(ctx context.Context, after *candidate, limit int) ([]candidate, error) {
			found, err := b.index.Find(ctx, query, optional.Or(after, candidate{Position: order.Start()}).Position, limit)
			return each.To(found, func(bill billing.Bill) candidate { return candidate{order.PositionOf(bill), bill} }), err
		},
		Admit: func(ctx context.Context, candidates []candidate) ([]page.On[*Bill], error) {
			owned, err := b.shards.Read(ctx, each.To(candidates, func(c candidate) billing.Key { return c.copy.Key }))
			if fault.Is(err, fault.CodeUnavailable) {
				owned, result.Partial = each.To(candidates, func(c candidate) billing.Bill { return c.copy }), true
			} else if err != nil {
				return nil, err
			}
			current := each.By(owned, func(bill billing.Bill) string { return bill.TradeID })
			return each.To(candidates, func(c candidate) page.On[*Bill] {
				// The index chose the bill by its content, which a later revision may have changed.
				bill, exists := current[c.TradeID]
				if !exists || !query.Filter.Matches(bill) || order.PositionOf(bill) != c.Position {
					return page.On[*Bill]{Reason: page.Stale}
				}
				return page.Admit(&Bill{bill, merchant}, "")
			}), nil
		},
	}.Fill(ctx, request)
	if err != nil {
		return nil, err
	}
	return result, nil
}

// TotalCount lags as the index does. It is nil when the data is partial.
func (b *Bills) TotalCount(ctx context.Context, connection *BillConnection) (*int, error) {
	if connection.Partial {
		return nil, nil
	}
	count, err := b.index.Count(ctx, connection.query)
	return &count, err
}
