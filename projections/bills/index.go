// Package bills projects bills into Elasticsearch, routed by merchant. A
// document holds the whole bill, so that it can be served while its shard is down. A withdrawn one keeps its version, and matches nothing.
package bills

import (
	"context"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/projections"
)

type object = docstore.Object

var (
	// Only what a page is sorted by needs doc values.
	exact  = object{"type": "keyword", "doc_values": false}
	number = object{"type": "long"}
	// Each character is a token, so a phrase query finds any part of the text, in any script.
	anyPart = object{"type": "text", "analyzer": "whitespace", "index_phrases": true, "norms": false}
)

var definition = object{
	"settings": object{
		// Stored in the usual order, the newest first, so that such a search stops when its page is full.
		"sort": object{"field": []string{"tradeMillis", "tradeId"}, "order": []string{"desc", "desc"}},
	},
	"mappings": object{"dynamic": false, "_routing": object{"required": true}, "properties": object{
		"merchant": exact, "tradeId": object{"type": "keyword"}, "orderId": exact, "kind": exact, "status": exact, "currency": exact, "provider": exact, "payoutId": exact,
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
	lags   map[string]*projections.Lag
}

func New(stores projections.Stores) *Index {
	index := stores.Elastic.Index(docstore.Layout{Name: "bills", Shape: 5}, definition)
	return &Index{index, stores.Shards, lagsOf(stores.Shards.Databases, index)}
}

func (x *Index) Projection() projections.Runner {
	return projections.Projection[billing.Key]{
		Table: x.index, Topics: []event.Topic{event.Bills}, Affected: affected, Scan: x.shards.KeysAfter, Build: x.build, KeysOf: projections.ByID(billing.ParseKey),
		IsBulky: true,
	}
}

func affected(e event.Event) ([]billing.Key, error) {
	merchant, data, err := e.Recorded()
	return data.Keys(merchant), err
}

func (x *Index) build(ctx context.Context, keys []billing.Key, put projections.Put) error {
	bills, outage := x.shards.Bills(ctx, keys)
	if outage != nil && !bills.Partial() {
		return outage
	}
	if err := put(xslices.Map(bills.Rows, func(bill billing.Bill) docstore.Doc {
		return docstore.Doc{
			ID: bill.GlobalID(), Version: bill.Version(), Route: route(bill.MerchantID),
			Body: document{bill, characters(text.Fold(bill.Counterparty)), characters(text.Fold(bill.Description))},
		}
	})); err != nil || outage == nil {
		return err
	}
	built := lo.KeyBy(bills.Rows, billing.Bill.Identity)
	return &projections.Postponed{Cause: outage, Refs: xslices.Map(
		lo.Filter(keys, func(key billing.Key, _ int) bool { return built[key].Key != key }),
		func(key billing.Key) docstore.Ref {
			return docstore.Ref{ID: key.GlobalID(), Route: route(key.MerchantID)}
		})}
}

// characters puts a space after each, and spells out those that the engine would split at.
func characters(folded string) string {
	spaced := make([]byte, 0, 2*len(folded))
	for _, r := range folded {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			spaced = strconv.AppendInt(append(spaced, '_'), int64(r), 36)
		} else {
			spaced = utf8.AppendRune(spaced, r)
		}
		spaced = append(spaced, ' ')
	}
	return string(spaced)
}

func route(merchant billing.MerchantID) string { return ident.Merchant.Format(merchant) }
