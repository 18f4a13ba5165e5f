package docstore

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/samber/lo"
)

func (d Doc) source() any {
	if d.Body == nil {
		return Object{}
	}
	return d.Body
}

func (x *Index) AsStored(doc Doc) (Stored, error) {
	source, err := json.Marshal(doc.source())
	return Stored{doc.Ref(), doc.Version, digest(source), doc.Body == nil}, err
}

func (x *Index) Inspect(ctx context.Context, refs []Ref) (map[Ref]Stored, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	body, err := jsonLines(Object{"docs": refs})
	if err != nil {
		return nil, err
	}
	var reply struct {
		Docs []struct {
			Hit[json.RawMessage]
			refusal
			Found bool
		}
	}
	if err := x.engine.do(ctx, esapi.MgetRequest{Index: x.writeAlias(ctx), Body: body}, &reply); err != nil {
		return nil, err
	}
	found := make(map[Ref]Stored, len(refs))
	for i, doc := range reply.Docs {
		if doc.Cause.Type != "" { // the reply is a success even when its items are not
			return nil, x.engine.guard.Classify(fmt.Errorf("get %s: %s", refs[i].ID, doc.Cause.Type))
		}
		if doc.Found {
			body := withoutWrittenAt(doc.Source)
			found[refs[i]] = Stored{refs[i], doc.Version, digest(body), string(body) == "{}"}
		}
	}
	return found, nil
}

func (x *Index) Finds(ctx context.Context, doc Doc) (bool, error) {
	source, err := json.Marshal(doc.source())
	if err != nil {
		return false, err
	}
	var values map[string]json.RawMessage
	if err := json.Unmarshal(source, &values); err != nil {
		return false, err
	}
	var clauses []Object
	for field := range x.definition["mappings"].(Object)["properties"].(Object) {
		several := []json.RawMessage{values[field]}
		_ = json.Unmarshal(values[field], &several) // it stays as it is, unless the field is a list
		for _, value := range lo.Filter(several, func(value json.RawMessage, _ int) bool { return len(value) > 0 && len(value) < 1000 }) {
			clauses = append(clauses, Object{"match_phrase": Object{field: Object{"query": value, "zero_terms_query": "all"}}})
		}
	}
	found, err := Search[struct{}](ctx, x, Object{"_source": false, "query": Object{"bool": Object{
		"filter": Object{"ids": Object{"values": []string{doc.ID}}},
		"should": Object{"constant_score": Object{"filter": Object{"bool": Object{"filter": clauses}}}},
	}}})
	return !slices.ContainsFunc(found.Hits, func(hit Hit[struct{}]) bool { return hit.Version == doc.Version && hit.Score == 0 }), err
}

func (x *Index) Count(ctx context.Context) (int64, error) {
	if err := x.refresh(ctx); err != nil {
		return 0, err
	}
	found, err := Search[struct{}](ctx, x, Object{"size": 0, "track_total_hits": true})
	return int64(found.Total.Value), err
}

// Walk uses a scroll, since the other ways to read a whole index differ between Elasticsearch and OpenSearch.
func (x *Index) Walk(ctx context.Context, since time.Time, size int, visit func([]Ref) error) error {
	const keepOpen = 2 * time.Minute
	type located struct {
		ID    string `json:"_id"`
		Route string `json:"_routing"`
	}
	query := Object{"match_all": Object{}}
	if !since.IsZero() {
		query = Object{"range": Object{writtenAtField: Object{"gte": since.UnixMilli()}}}
	}
	body, err := jsonLines(Object{"query": query})
	if err = cmp.Or(err, x.refresh(ctx)); err != nil {
		return err
	}
	var scroll string
	defer func() {
		if scroll != "" {
			_ = x.engine.do(context.WithoutCancel(ctx), esapi.ClearScrollRequest{ScrollID: []string{scroll}}, nil) // or it expires
		}
	}()
	var request esapi.Request = esapi.SearchRequest{
		Index: []string{x.readyAlias(ctx)}, Body: body, Size: &size,
		Sort: []string{"_doc"}, Source: []string{"false"}, Scroll: keepOpen, AllowPartialSearchResults: new(false),
	}
	for {
		var reply struct {
			completeness
			Scroll string `json:"_scroll_id"`
			Hits   struct{ Hits []located }
		}
		err := x.engine.do(ctx, request, &reply)
		if scroll = cmp.Or(reply.Scroll, scroll); err != nil || len(reply.Hits.Hits) == 0 {
			return err
		}
		request = esapi.ScrollRequest{ScrollID: scroll, Scroll: keepOpen}
		if err := visit(xslices.Map(reply.Hits.Hits, func(hit located) Ref { return Ref(hit) })); err != nil {
			return err
		}
	}
}

func (x *Index) Remove(ctx context.Context, docs []Stored) error {
	body, err := jsonLines(xslices.Map(docs, func(doc Stored) any { return Object{"delete": action{doc.Ref, doc.Version, "external_gte"}} })...)
	if err != nil {
		return err
	}
	items, err := x.bulk(ctx, body)
	for i, item := range items {
		if item.Status >= http.StatusMultipleChoices && item.Status != http.StatusConflict && item.Status != http.StatusNotFound {
			return x.engine.guard.Classify(fmt.Errorf("delete %s: %w", docs[i].ID, &item))
		}
	}
	return err
}
