// Package cards projects the content of a post or a person, which is the same for every viewer. A card holds
// only its own row's fields, so a copy at the right version can be served from any cache.
package cards

import (
	"context"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/projections"
)

// Key names a card at one version. The stamp tells two cards apart if a restore reuses a version.
type Key struct {
	ID      int64
	Version int64
	Stamp   int64 `bson:",omitempty"`
}

// CardKey lets generic code reach the embedded key.
func (k Key) CardKey() Key { return k }

// Card is a post's or a person's.
type Card interface {
	CardKey() Key
	// projected is false for a deleted person and an unpublished post, which get a tombstone.
	projected() bool
	// Bytes estimates the memory that the card holds.
	Bytes() int
}

// Source builds one kind of card from PostgreSQL.
type Source[C Card] struct {
	Kind  ident.Kind
	Topic event.Topic
	// shape rises when the card's fields change.
	shape int
	scan  func(ctx context.Context, conn pg.Conn, after int64, limit int) ([]int64, error)
	// Build is the one build function: for events, backfill and the read path's fallback.
	Build func(ctx context.Context, conn pg.Conn, ids []int64) ([]C, error)
	// WithFacts gives the same cards as Build. Its ROW has the card's fields, in their order.
	WithFacts facts.Bundle
}

// Into projects each card into a table, as the document that shape returns. nil makes a tombstone.
func (s Source[C]) Into(table docstore.Table, main *pg.DB, shape func(C) any) projections.Projection[int64] {
	return projections.Projection[int64]{
		Table: table, Topics: []event.Topic{s.Topic}, Affected: projections.ByAggregate(s.Kind), KeysOf: projections.ByID(s.Kind.Parse),
		Scan: func(ctx context.Context, after int64, limit int) ([]int64, error) {
			return s.scan(ctx, main.Conn, after, limit)
		},
		Build: func(ctx context.Context, ids []int64, put projections.Put) error {
			cards, err := s.Build(ctx, main.Conn, ids)
			if err != nil {
				return err
			}
			return put(xslices.Map(cards, func(card C) docstore.Doc { return s.Doc(card, shape) }))
		},
	}
}

// Doc is a card's document, or its tombstone.
func (s Source[C]) Doc(card C, shape func(C) any) docstore.Doc {
	doc := docstore.Doc{ID: s.Kind.Format(card.CardKey().ID), Version: card.CardKey().Version}
	if card.projected() {
		doc.Body = shape(card)
	}
	return doc
}
