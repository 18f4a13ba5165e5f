package bills

import (
	"context"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/store/docstore"
)

// Find returns the index's copies of the next bills after a position.
func (x *Index) Find(ctx context.Context, q billing.Query, after billing.Position, limit int) ([]billing.Bill, error) {
	key, direction := "tradeMillis", "asc"
	if q.Order.ByGross() {
		key = "gross"
	}
	if q.Order.Descending() {
		direction = "desc"
	}
	request := object{
		"query": matching(q), "size": limit, "track_total_hits": false,
		"sort": []object{{key: direction}, {"tradeId": direction}},
	}
	if after != q.Order.Start() {
		request["search_after"] = []any{after.Key, after.TradeID}
	}
	found, err := docstore.Search[billing.Bill](ctx, x.index, request, route(q.MerchantID))
	return xslices.Map(found.Hits, func(hit docstore.Hit[billing.Bill]) billing.Bill { return hit.Source }), err
}

// Count is exact, however many match.
func (x *Index) Count(ctx context.Context, q billing.Query) (int, error) {
	found, err := docstore.Search[struct{}](ctx, x.index, object{"query": matching(q), "size": 0, "track_total_hits": true}, route(q.MerchantID))
	return found.Total.Value, err
}

func matching(q billing.Query) object {
	f := q.Filter
	var clauses []object
	require := func(given bool, kind, field string, value any) {
		if given {
			clauses = append(clauses, object{kind: object{field: value}})
		}
	}
	require(true, "term", "merchant", q.MerchantID)
	require(true, "range", "tradeMillis", object{"gte": f.FromMillis, "lt": f.ToMillis})
	require(f.Currency != "", "term", "currency", f.Currency)
	require(f.Currency != "", "range", "gross", object{"gte": f.MinGross, "lte": f.MaxGross})
	require(f.Provider != "", "term", "provider", f.Provider)
	require(len(f.Statuses) > 0, "terms", "status", f.Statuses)
	require(len(f.Kinds) > 0, "terms", "kind", f.Kinds)
	require(f.TradeID != "", "terms", "tradeId", billing.Spellings(f.TradeID))
	require(f.OrderID != "", "terms", "orderId", billing.Spellings(f.OrderID))
	require(f.PayoutID != "", "terms", "payoutId", billing.Spellings(f.PayoutID))
	require(f.Counterparty != "", "match_phrase", "counterpartyFolded", characters(f.Counterparty))
	for _, part := range f.Parts {
		require(true, "match_phrase", "descriptionFolded", characters(part))
	}
	excluded := []object{{"term": object{"status": billing.Withdrawn}}}
	if p := f.Settlement; p != nil {
		require(true, "term", "payoutId", p.PayoutID)
		require(true, "term", "currency", p.Currency)
		if require(p.Provider != "", "term", "provider", p.Provider); p.Provider == "" {
			excluded = append(excluded, object{"exists": object{"field": "provider"}})
		}
	}
	return object{"bool": object{"filter": clauses, "must_not": excluded}}
}
