package projections

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/store/restore"
	"github.com/refract/refract/relay"
)

const (
	// An index is delayed once it lacks a change of this age.
	delayedAfter = 3 * time.Second
	// lagSample is enough events to cover every partition.
	lagSample   = 32
	lagKnownFor = time.Second
)

// Lag reports whether an index is behind.
// It looks there for the latest changes that are due, so it notices a stall anywhere between the outbox and the index.
type Lag struct {
	Outbox *pg.DB
	Topic  event.Topic
	Index  *docstore.Index
	// Sample returns the id and version of a document that an event should produce.
	Sample func(event.Event) docstore.Doc
	// Behind is optional: see Projection.Behind.
	Behind func(ctx context.Context, upTo time.Time) (bool, error)

	mu        sync.Mutex
	checkedAt time.Time
	delayed   bool
}

// Delayed is also true if the check fails.
func (l *Lag) Delayed(ctx context.Context) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.checkedAt) > lagKnownFor {
		current, err := l.current(context.WithoutCancel(ctx))
		l.delayed, l.checkedAt = err != nil || !current, time.Now()
	}
	return l.delayed
}

func (l *Lag) current(ctx context.Context) (bool, error) {
	if record, err := (restore.Watch{DB: l.Outbox, Name: l.Index.Name(ctx)}).Read(ctx); err != nil || !record.Trusted() {
		return false, err
	}
	if l.Behind != nil {
		if behind, err := l.Behind(ctx, time.Now().Add(-delayedAfter)); err != nil || behind {
			return false, err
		}
	}
	events, err := relay.Latest(ctx, l.Outbox, l.Topic, delayedAfter, lagSample)
	if err != nil || len(events) == 0 {
		return true, err
	}
	docs := xslices.Map(events, l.Sample)
	found, err := l.Index.Inspect(ctx, xslices.Map(docs, docstore.Doc.Ref))
	return !slices.ContainsFunc(docs, func(doc docstore.Doc) bool {
		stored, isIn := found[doc.Ref()]
		return !isIn || stored.Version < doc.Version
	}), err
}
