package docstore

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/refract/refract/internal/each"
)

// Ref says where a document is.
type Ref struct {
	ID    string `json:"_id"`
	Route string `json:"routing,omitempty"`
}

func (d Doc) Ref() Ref { return Ref{d.ID, d.Route} }

// Stored is enough of a document to tell whether it is the right one.
type Stored struct {
	Ref
	Version int64
	Digest  uint64
}

// Inspector is what an audit needs of a table.
type Inspector interface {
	// AsStored tells what Inspect would find once a document has been put.
	AsStored(Doc) (Stored, error)
	// Inspect returns those of the documents that are there, tombstones too. Each digest is of the content itself.
	Inspect(context.Context, []Ref) (map[Ref]Stored, error)
	Count(context.Context) (int64, error)
	// Walk visits every document, in slices.
	Walk(ctx context.Context, size int, visit func([]Ref) error) error
	// Remove deletes documents without a trace, unless they have been replaced since.
	Remove(context.Context, []Stored) error
}

func digest(content []byte) uint64 {
	sum := sha256.Sum256(content)
	return binary.BigEndian.Uint64(sum[:])
}

func (d Doc) source() any {
	if d.Body == nil {
		return Object{}
	}
	return d.Body
}

func (x *Index) AsStored(doc Doc) (Stored, error) {
	source, err := json.Marshal(doc.source())
	return Stored{doc.Ref(), doc.Version, digest(source)}, err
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
	if err := x.engine.do(ctx, esapi.MgetRequest{Index: x.writeAlias(), Body: body}, &reply); err != nil {
		return nil, err
	}
	found := make(map[Ref]Stored, len(refs))
	for i, doc := range reply.Docs {
		if doc.Cause.Type != "" { // the reply is a success even when its items are not
			return nil, x.engine.guard.Classify(fmt.Errorf("get %s: %s", refs[i].ID, doc.Cause.Type))
		}
		if doc.Found {
			found[refs[i]] = Stored{refs[i], doc.Version, digest(doc.Source)}
		}
	}
	return found, nil
}

func (x *Index) Count(ctx context.Context) (int64, error) {
	if err := x.refresh(ctx); err != nil {
		return 0, err
	}
	found, err := Search[struct{}](ctx, x, Object{"size": 0, "track_total_hits": true})
	return int64(found.Total.Value), err
}

// Walk scrolls, since the two engines differ in their other ways through a whole index.
func (x *Index) Walk(ctx context.Context, size int, visit func([]Ref) error) error {
	const keepOpen = 2 * time.Minute
	type located struct {
		ID    string `json:"_id"`
		Route string `json:"_routing"`
	}
	var scroll string
	defer func() {
		if scroll != "" {
			_ = x.engine.do(context.WithoutCancel(ctx), esapi.ClearScrollRequest{ScrollID: []string{scroll}}, nil) // or it expires
		}
	}()
	var request esapi.Request = esapi.SearchRequest{
		Index: []string{x.readyAlias()}, Size: &size, Sort: []string{"_doc"}, Source: []string{"false"}, Scroll: keepOpen, AllowPartialSearchResults: new(false),
	}
	for {
		var reply struct {
			Scroll string `json:"_scroll_id"`
			Hits   struct{ Hits []located }
		}
		if err := x.engine.do(ctx, request, &reply); err != nil || len(reply.Hits.Hits) == 0 {
			return err
		}
		scroll, request = reply.Scroll, esapi.ScrollRequest{ScrollID: reply.Scroll, Scroll: keepOpen}
		if err := visit(each.To(reply.Hits.Hits, func(hit located) Ref { return Ref(hit) })); err != nil {
			return err
		}
	}
}

func (x *Index) Remove(ctx context.Context, docs []Stored) error {
	items, err := x.bulk(ctx, each.To(docs, func(doc Stored) any { return Object{"delete": action{doc.Ref, doc.Version, "external_gte"}} }))
	for i, item := range items {
		if item.Status >= http.StatusMultipleChoices && item.Status != http.StatusConflict && item.Status != http.StatusNotFound {
			return x.engine.guard.Classify(fmt.Errorf("delete %s: %w", docs[i].ID, &item))
		}
	}
	return err
}
