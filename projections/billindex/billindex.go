// Package billindex projects bills into Elasticsearch, routed by merchant. A
// document holds the whole bill, so that it can stand in while its shard is down.
package billindex

import (
	"context"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/docstore"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/shard"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/billindex/db"
)

type object = docstore.Object

var (
	exact  = object{"type": "keyword"}
	number = object{"type": "long"}
	// Each character is a token, so a phrase query finds any part of the text, in any script.
	anyPart = object{"type": "text", "analyzer": "characters", "index_phrases": true, "norms": false}
)

var definition = object{
	"settings": object{"analysis": object{
		"tokenizer": object{"characters": object{"type": "ngram", "min_gram": 1, "max_gram": 1}},
		"analyzer":  object{"characters": object{"tokenizer": "characters"}},
	}},
	"mappings": object{"dynamic": false, "_routing": object{"required": true}, "properties": object{
		"merchant": exact, "tradeId": exact, "orderId": exact, "kind": exact, "status": exact, "currency": exact,
		"gross": number, "tradeMillis": number, "counterpartyFolded": anyPart, "descriptionFolded": anyPart,
	}},
}

type document struct {
	billing.Bill
	CounterpartyFolded string `json:"counterpartyFolded"`
	DescriptionFolded  string `json:"descriptionFolded"`
}

// Index is the index of all bills.
type Index struct {
	index  *docstore.Index
	shards *shard.Router
}

func New(stores projections.Stores) *Index {
	return &Index{stores.Elastic.Index(projections.Generation("bills"), definition), stores.Shards}
}

func (x *Index) Projection() projections.Runner {
	return projections.Projection[billing.Key]{
		Table: x.index, Topics: []event.Topic{event.Bills}, Affected: affected, Scan: x.scan, Build: x.build,
	}
}

func affected(e event.Event) ([]billing.Key, error) {
	merchant, err := e.Aggregate(ident.Merchant)
	if err != nil {
		return nil, err
	}
	var data event.Trades
	if err := e.Decode(&data); err != nil {
		return nil, err
	}
	keys := make([]billing.Key, len(data.Trades))
	for i, trade := range data.Trades {
		if err := billing.CheckID("tradeId", trade.ID); err != nil {
			return nil, event.Bad("%w", err)
		}
		keys[i] = billing.Key{MerchantID: merchant, TradeID: trade.ID}
	}
	return keys, nil
}

// scan goes shard by shard.
func (x *Index) scan(ctx context.Context, after billing.Key, limit int) ([]billing.Key, error) {
	routes, err := x.shards.Routes(ctx)
	if err != nil {
		return nil, err
	}
	first := 0
	if after.MerchantID != 0 {
		first = shard.Of(after.MerchantID)
	}
	for number := first; routes[number] != nil; number, after = number+1, (billing.Key{}) {
		rows, err := db.New(routes[number]).KeysAfter(ctx, db.KeysAfterParams{Shard: number, MerchantID: after.MerchantID, TradeID: after.TradeID, Most: limit})
		if err != nil || len(rows) > 0 {
			return each.To(rows, func(row db.KeysAfterRow) billing.Key { return billing.Key(row) }), err
		}
	}
	return nil, nil
}

func (x *Index) build(ctx context.Context, keys []billing.Key, put projections.Put) error {
	bills, err := x.shards.Read(ctx, keys)
	if err != nil {
		return err
	}
	return put(each.To(bills, func(bill billing.Bill) docstore.Doc {
		return docstore.Doc{
			ID: bill.GlobalID(), Version: int64(bill.Revision), Route: route(bill.MerchantID),
			Body: document{bill, text.Fold(bill.Counterparty), text.Fold(bill.Description)},
		}
	}))
}

func route(merchant billing.MerchantID) string { return ident.Merchant.Format(merchant) }
