package bills

import (
	"context"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/projections"
)

// BillSource says where the bills of a page came from.
type BillSource string

const (
	SearchIndex BillSource = "SEARCH_INDEX"
	Database    BillSource = "DATABASE"
	Cache       BillSource = "CACHE"
)

type BillConnection struct {
	*page.Of[*Bill]
	// Partial says that a shard was down for this page or an earlier one.
	Partial   bool
	query     billing.Query
	source    page.Source
	usedCache bool
}

func (c *BillConnection) Source() BillSource {
	switch {
	case c.source == page.Projection:
		return SearchIndex
	case c.usedCache:
		return Cache
	}
	return Database
}

// candidate is a bill as its source has it, at its place in the order.
type candidate struct {
	billing.Position
	copy billing.Bill
}

// listing is one page being made. Once it has fallen back from a source, it does not return to it.
type listing struct {
	*Bills
	*BillConnection
	merchant *Merchant
	// outage is the error of a shard that was down during this page.
	outage error
}

// List returns a page of a merchant's bills, from the best source that is up.
func (b *Bills) List(ctx context.Context, merchant *Merchant, filter *billing.FilterInput, order billing.Order, request page.Request) (*BillConnection, error) {
	query, err := billing.NewQuery(merchant.ID, filter, order)
	if err != nil {
		return nil, err
	}
	return b.list(ctx, merchant, query, request)
}

func (b *Bills) list(ctx context.Context, merchant *Merchant, query billing.Query, request page.Request) (*BillConnection, error) {
	l := &listing{Bills: b, BillConnection: &BillConnection{source: page.Projection, query: query}, merchant: merchant}
	eras, checked, err := b.index.Eras(ctx, merchant.ID)
	if err != nil {
		return nil, err
	}
	if !checked || !query.RecordedAfter.IsZero() {
		l.source = page.Postgres
	}
	l.Of, err = page.ListOf[candidate, *Bill]{
		Scope: b.cursors.Scope("bills", merchant.viewer, query), Carry: &l.Partial, Fetch: l.fetch, Admit: l.admit,
	}.Fill(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case l.outage == nil:
		b.recent.remember(ctx, merchant.ID, eras, xslices.Map(l.Edges, func(edge *page.Edge[*Bill]) billing.Bill { return edge.Node.Bill }))
	case len(l.Edges) == 0:
		return nil, l.outage
	}
	return l.BillConnection, nil
}

func (l *listing) fetch(ctx context.Context, after *candidate, limit int) ([]candidate, error) {
	order := l.query.Order
	from := lo.FromPtrOr(after, candidate{Position: order.Start()}).Position
	found, err := projections.Read(ctx, l.fallback, &l.source,
		func() ([]billing.Bill, error) { return l.index.Find(ctx, l.query, from, limit) },
		func() ([]billing.Bill, error) { return l.fromShards(ctx, from, limit) })
	return xslices.Map(found, func(bill billing.Bill) candidate { return candidate{order.PositionOf(bill), bill} }), err
}

// fromShards takes cached bills in place of those of a shard that is down.
func (l *listing) fromShards(ctx context.Context, after billing.Position, limit int) ([]billing.Bill, error) {
	q := l.query
	found, err := l.shards.Find(ctx, q, after, limit)
	if !found.Partial() {
		return found.Rows, err
	}
	l.usedCache, l.Partial, l.outage = true, true, err
	cached := lo.Filter(l.recent.load(ctx, q.MerchantID).Bills, func(bill billing.Bill, _ int) bool {
		return found.Lacks(bill) && q.RecordedAfter.IsZero() && q.Filter.Matches(bill) && q.Order.Compare(after, q.Order.PositionOf(bill)) < 0
	})
	return q.Order.First(append(found.Rows, cached...), limit), nil
}

// admit checks the index's hits against the shards. If a shard is down, the index's copy is used.
func (l *listing) admit(ctx context.Context, candidates []candidate) ([]page.On[*Bill], error) {
	if l.source != page.Projection {
		return xslices.Map(candidates, func(c candidate) page.On[*Bill] { return page.Admit(shown(c.copy, l.merchant), "") }), nil
	}
	stored, err := l.shards.BillsAt(ctx, xslices.Map(candidates, func(c candidate) shard.Claim {
		return shard.Claim{Key: billing.Key{MerchantID: l.merchant.ID, TradeID: c.TradeID}, TradeMillis: c.copy.TradeMillis}
	}))
	if stored.Partial() {
		l.Partial, l.outage = true, err
	} else if err != nil {
		return nil, err
	}
	current := lo.KeyBy(stored.Rows, billing.Bill.Identity)
	return xslices.Map(candidates, func(c candidate) page.On[*Bill] {
		bill, exists := current[c.copy.Key]
		if stored.Lacks(c.copy) {
			bill, exists = c.copy, true
		}
		// The index chose the bill by its content, which a later revision may have changed.
		if !exists || !l.query.Filter.Matches(bill) || l.query.Order.PositionOf(bill) != c.Position {
			return page.On[*Bill]{Reason: page.Stale}
		}
		return page.Admit(shown(bill, l.merchant), "")
	}), nil
}

// TotalCount comes from the page's source, so it lags as that does. It is nil when the data is partial.
func (b *Bills) TotalCount(ctx context.Context, connection *BillConnection) (*int, error) {
	if connection.Partial {
		return nil, nil
	}
	count, err := projections.Read(ctx, b.fallback, new(connection.source),
		func() (int, error) { return b.index.Count(ctx, connection.query) },
		func() (int, error) { return b.shards.Count(ctx, connection.query) })
	return &count, err
}

// IndexDelayed is false for a page that did not use the index. While a shard is down the lag is unknown, which counts as delayed.
func (b *Bills) IndexDelayed(ctx context.Context, connection *BillConnection) (bool, error) {
	if connection.source != page.Projection || connection.Partial {
		return connection.source == page.Projection, nil
	}
	return b.index.Delayed(ctx, connection.query.MerchantID)
}
