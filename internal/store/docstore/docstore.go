// Package docstore keeps versioned documents in MongoDB and Elasticsearch.
// Every write passes the version check: it applies only if the document is
// absent or no newer, so writers may repeat and overtake each other freely.
package docstore

import (
	"context"
	"errors"
)

// Doc is one document at one version of its aggregate.
type Doc struct {
	ID      string
	Version int64
	// Route, if set, keeps the documents that are read together on one shard.
	Route string
	// Body is nil for a tombstone. A plain delete would forget the version, and
	// let a late write bring the document back.
	Body any
}

// Outcome is what the version check did with a document.
type Outcome string

const (
	Applied        Outcome = "APPLIED"
	StaleIgnored   Outcome = "STALE_IGNORED"
	NotFoundDelete Outcome = "NOT_FOUND_DELETE"
)

func (d Doc) accepted() Outcome {
	if d.Body == nil {
		return NotFoundDelete
	}
	return Applied
}

// Table is a projection's MongoDB collections or Elasticsearch indexes. Each
// call goes to the generation that its context names, or else to the active one.
type Table interface {
	Inspector
	Layout() Layout
	// Store is the store's name in errors and drills.
	Store() string
	Drop(ctx context.Context) error
	// Generations returns the numbers of the generations that exist in the store.
	Generations(ctx context.Context) ([]int, error)
	// Create makes the table, not yet ready. If it exists, Create adds any missing indexes or fields.
	Create(ctx context.Context) error
	// Put writes through the version check, and returns an outcome for each document.
	Put(ctx context.Context, docs []Doc) ([]Outcome, error)
	// MarkReady records that the table is complete. The marker lives in the table,
	// so a wipe removes it too, and the table then counts as down, not as empty.
	MarkReady(ctx context.Context) error
	Ready(ctx context.Context) (bool, error)
	// Eras returns, for each database, the era that the table was last checked against. A restore or a failover begins a new era.
	Eras(ctx context.Context) (map[string]string, error)
	SetEras(ctx context.Context, eras map[string]string) error
}

// writtenAtField holds when a document was put, in milliseconds. It is not part of the body.
const writtenAtField = "writtenAt"

// ErrRejected marks a document that the store will never accept.
var ErrRejected = errors.New("rejected by the store")

var errNotReady = errors.New("the table is missing or still being backfilled")
