package docstore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// Index is a Table in Elasticsearch. It is written through one alias, because a
// write to a missing index would create one without its mappings, and read
// through another, which is its ready marker. A tombstone is an empty document.
type Index struct {
	engine     *Elastic
	layout     Layout
	definition Object
}

// Index takes the "settings" and "mappings" that the index is created with.
func (e *Elastic) Index(layout Layout, definition Object) *Index {
	return &Index{e, layout, definition}
}

func (x *Index) Layout() Layout { return x.layout }

func (x *Index) Store() string { return x.engine.guard.Store }

func (x *Index) fullName(ctx context.Context) string {
	return x.engine.prefix + x.Name(ctx)
}

// Name is that of the generation which the context selects.
func (x *Index) Name(ctx context.Context) string { return x.engine.pointers.table(ctx, x.layout) }

func (x *Index) Generations(ctx context.Context) ([]int, error) {
	var indexes map[string]struct{}
	err := x.engine.do(ctx, esapi.IndicesGetAliasRequest{Index: []string{x.engine.prefix + x.layout.Name + "_g*"}}, &indexes)
	return x.layout.numbersAmong(x.engine.prefix, slices.Collect(maps.Keys(indexes))), err
}

func (x *Index) writeAlias(ctx context.Context) string { return x.fullName(ctx) + "-write" }
func (x *Index) readyAlias(ctx context.Context) string { return x.fullName(ctx) + "-ready" }

func (x *Index) Drop(ctx context.Context) error {
	return x.engine.do(ctx, esapi.IndicesDeleteRequest{Index: []string{x.fullName(ctx)}, IgnoreUnavailable: new(true)}, nil)
}

func (x *Index) Create(ctx context.Context) error {
	definition := maps.Clone(x.definition)
	definition["aliases"] = Object{x.writeAlias(ctx): Object{}}
	definition["settings"], definition["mappings"] = x.settings(), x.mappings()
	body, err := jsonLines(definition)
	if err != nil {
		return err
	}
	err = x.engine.do(ctx, esapi.IndicesCreateRequest{Index: x.fullName(ctx), Body: body}, nil)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.Cause.Type == "resource_already_exists_exception" {
		return x.addMissingFields(ctx)
	}
	return err
}

func (x *Index) settings() Object {
	shards := x.engine.shards
	// Ordinary deletions are tombstones. Only a repair really deletes, and it needs the version forgotten.
	settings := Object{"number_of_shards": shards, "number_of_routing_shards": shards, "gc_deletes": "0s"}
	// Left unset, an index that nobody searches stops refreshing, and the next search waits past its time-out.
	settings["refresh_interval"] = "1s"
	if mappings, _ := x.definition["mappings"].(Object); mappings["_routing"] != nil {
		// A route is spread over several shards, so that the largest route does not overload one.
		settings["routing_partition_size"] = int(math.Sqrt(float64(shards)))
	}
	own, _ := x.definition["settings"].(Object)
	maps.Copy(settings, own)
	return settings
}

func (x *Index) MarkReady(ctx context.Context) error {
	// The documents must be searchable before the index is marked ready.
	if err := x.refresh(ctx); err != nil {
		return err
	}
	return x.engine.do(ctx, esapi.IndicesPutAliasRequest{Index: []string{x.fullName(ctx)}, Name: x.readyAlias(ctx)}, nil)
}

func (x *Index) refresh(ctx context.Context) error {
	return x.engine.do(ctx, esapi.IndicesRefreshRequest{Index: []string{x.fullName(ctx)}}, &refreshed{})
}

func (x *Index) Ready(ctx context.Context) (bool, error) {
	err := x.engine.do(ctx, esapi.IndicesGetAliasRequest{Index: []string{x.fullName(ctx)}, Name: []string{x.readyAlias(ctx)}}, nil)
	if isNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

func isNotFound(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.Status == http.StatusNotFound
}

type action struct {
	Ref
	Version     int64  `json:"version"`
	VersionType string `json:"version_type"`
}

func (x *Index) Put(ctx context.Context, docs []Doc) ([]Outcome, error) {
	var body bytes.Buffer
	lines := json.NewEncoder(&body)
	for _, doc := range docs {
		source, err := json.Marshal(doc.source())
		if err = cmp.Or(err, lines.Encode(struct {
			Index action `json:"index"`
		}{action{doc.Ref(), doc.Version, "external_gte"}})); err != nil {
			return nil, err
		}
		body.Write(withWrittenAt(source)) // the encoder would parse it again
		body.WriteByte('\n')
	}
	items, err := x.bulk(ctx, &body)
	outcomes := make([]Outcome, len(items))
	for i, item := range items {
		switch {
		case item.Status == http.StatusConflict:
			outcomes[i] = StaleIgnored
		case item.Status < http.StatusMultipleChoices:
			outcomes[i] = docs[i].accepted()
		default:
			return nil, x.engine.guard.Classify(fmt.Errorf("index %s: %w", docs[i].ID, &item))
		}
	}
	return outcomes, err
}

// bulk returns each action's own status, since the reply is a success even when they are not.
func (x *Index) bulk(ctx context.Context, body *bytes.Buffer) ([]refusal, error) {
	if body.Len() == 0 {
		return nil, nil
	}
	type item struct{ Index, Delete refusal }
	var reply struct{ Items []item }
	if err := x.engine.do(ctx, esapi.BulkRequest{
		Index: x.writeAlias(ctx), RequireAlias: new(true), Body: body, FilterPath: []string{"items.*.status", "items.*.error.type"},
	}, &reply); err != nil {
		return nil, err
	}
	return xslices.Map(reply.Items, func(i item) refusal { return cmp.Or(i.Index, i.Delete) }), nil
}

// Hits is the answer to a search.
type Hits[T any] struct {
	Total struct{ Value int }
	Hits  []Hit[T]
}

// Hit is one document found.
type Hit[T any] struct {
	ID      string  `json:"_id"`
	Version int64   `json:"_version"`
	Score   float64 `json:"_score"`
	Source  T       `json:"_source"`
	// Sort is passed back as search_after. It stays raw, since a float would round large integers.
	Sort []json.RawMessage `json:"sort"`
}

// Search runs a request on the shards of the routes, or on all. It answers in
// full or is UNAVAILABLE: by default the engine leaves a failed shard out.
func Search[T any](ctx context.Context, x *Index, request Object, routes ...string) (Hits[T], error) {
	var reply struct {
		completeness
		Hits Hits[T]
	}
	body, err := jsonLines(request)
	if err != nil {
		return Hits[T]{}, err
	}
	err = x.engine.do(ctx, esapi.SearchRequest{
		Index: []string{x.readyAlias(ctx)}, Routing: routes, Body: body,
		Version: new(true), AllowPartialSearchResults: new(false),
	}, &reply)
	if err != nil {
		return Hits[T]{}, err
	}
	return reply.Hits, nil
}
