// Package projections is the engine behind every read model. A projection says
// which keys an event affects, how to list all keys, and how to build documents
// from keys; the engine keeps its table filled and current.
package projections

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/refract/refract/internal/docstore"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
)

// Generation names a projection's table. A table with another shape gets another number.
func Generation(projection string) string { return projection + "_g1" }

// Projection describes one read model, whose entities have keys of type K.
type Projection[K comparable] struct {
	Table  docstore.Table
	Topics []event.Topic
	// Affected returns the keys to build again, or an event.ErrBad.
	Affected func(event.Event) ([]K, error)
	// Scan lists keys in order, starting after the zero K. An empty answer is the end.
	Scan func(ctx context.Context, after K, limit int) ([]K, error)
	// Build rereads the owner, and puts a document or a tombstone for each key that has a row.
	Build func(ctx context.Context, keys []K, put Put) error
	// Key undoes a document's id. A projection that has it is audited.
	Key func(id string) K
	// Cached optionally names the cache entries that a new document outdates.
	Cached func(K) []string
}

// Put writes documents through the version gate, and returns when they are in.
type Put func([]docstore.Doc) error

// ByAggregate is the Affected of a projection whose keys are its events' aggregates.
func ByAggregate(kind ident.Kind) func(event.Event) ([]int64, error) {
	return func(e event.Event) ([]int64, error) {
		id, err := e.Aggregate(kind)
		return []int64{id}, err
	}
}

// affected merges the repeats of an entity in a batch.
func (p Projection[K]) affected(events []event.Event) ([]K, error) {
	var keys []K
	seen := map[K]bool{}
	for _, e := range events {
		affected, err := p.Affected(e)
		if err != nil {
			return nil, err
		}
		for _, key := range affected {
			if !seen[key] {
				seen[key], keys = true, append(keys, key)
			}
		}
	}
	return keys, nil
}

func (p Projection[K]) put(ctx context.Context, docs []docstore.Doc) error {
	for chunk := range slices.Chunk(docs, sliceSize) {
		_, err := p.Table.Put(ctx, chunk)
		if errors.Is(err, docstore.ErrRejected) {
			return event.Bad("write %s: %w", p.Table.Name(), err)
		}
		if err != nil {
			return fmt.Errorf("write %s: %w", p.Table.Name(), err)
		}
	}
	return nil
}
