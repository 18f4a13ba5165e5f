package docstore

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"time"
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
	Version   int64
	Digest    uint64
	Tombstone bool
}

// Inspector is what an audit needs of a table.
type Inspector interface {
	// AsStored returns what Inspect would find once the document has been put.
	AsStored(Doc) (Stored, error)
	// Inspect returns the documents that exist, tombstones too. Each digest is computed from the stored content.
	Inspect(context.Context, []Ref) (map[Ref]Stored, error)
	// Finds reports whether a search for a document's own values finds it. One that has changed since counts as found.
	Finds(context.Context, Doc) (bool, error)
	Count(context.Context) (int64, error)
	// Walk visits, in batches, the documents that were put from a time until now. The zero time visits all.
	Walk(ctx context.Context, since time.Time, size int, visit func([]Ref) error) error
	// Remove deletes documents and leaves no tombstones. It skips any that have been replaced since.
	Remove(context.Context, []Stored) error
}

func digest(content []byte) uint64 {
	sum := sha256.Sum256(content)
	return binary.BigEndian.Uint64(sum[:])
}
