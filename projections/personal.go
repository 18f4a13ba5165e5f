package projections

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/store/docstore"
)

// Personal is a projection of one list for each person, such as an inbox. PostgreSQL counts each list's revisions.
// A head document records the revision that the projection has reached, so a reader knows when to use PostgreSQL instead.
type Personal struct {
	Collection *docstore.Collection
	Topic      event.Topic
	Fallback   Fallback
	// Holders returns the people whose lists hold some items.
	Holders func(ctx context.Context, items []int64) ([]int64, error)
	Item    ident.Kind
	// Scan lists the people whose lists have ever changed.
	Scan func(ctx context.Context, after int64, limit int) ([]int64, error)
	// Revisions reads the lists' current revisions from PostgreSQL.
	Revisions func(ctx context.Context, users []int64) ([]Head, error)
	// Changed builds the items that last changed within some spans.
	Changed func(ctx context.Context, spans Spans) ([]docstore.Doc, error)
}

// Head is the revision that one person's list has reached.
type Head struct {
	UserID   int64 `bson:"headOf"`
	Revision int64 `bson:"revision"`
}

const headPrefix = "head:"

// ListRoute is the shard key of every document of a person's list, including tombstones and the head.
func ListRoute(user int64) string { return ident.User.Format(user) }

// ItemDoc is the document of one item of a person's list, or its tombstone once it has been removed.
func ItemDoc(id string, user, revision int64, removedAt *time.Time, item any) docstore.Doc {
	if removedAt != nil {
		item = nil
	}
	return docstore.Doc{ID: id, Route: ListRoute(user), Version: revision, Body: item}
}

func headRef(user int64) docstore.Ref {
	return docstore.Ref{ID: headPrefix + ident.User.Format(user), Route: ListRoute(user)}
}

// Projection is keyed by person, so the next event makes up for one that is lost or late.
func (p Personal) Projection() Runner {
	return Projection[int64]{
		Table: p.Collection, Topics: []event.Topic{p.Topic},
		Affected: ByAggregate(ident.User), Scan: p.Scan, Update: p.update, KeysOf: p.keysOf,
		Build: func(ctx context.Context, users []int64, put Put) error {
			return p.build(ctx, users, make([]int64, len(users)), put)
		},
	}
}

func (p Personal) keysOf(ctx context.Context, ids []string) ([]int64, error) {
	users, err := p.Holders(ctx, xslices.Map(ids, p.Item.Parse))
	return append(users, xslices.Map(ids, func(id string) int64 { return ident.User.Parse(strings.TrimPrefix(id, headPrefix)) })...), err
}

// Source says which store can serve a person's list at a revision. The caller reads the revision and is_checked from PostgreSQL in one
// statement. An unchecked head may count revisions that a restore has lost.
func (p Personal) Source(ctx context.Context, user, revision int64, checked bool) page.Source {
	if !checked {
		return page.Postgres
	}
	if reached, ready, _ := p.heads(ctx, []int64{user}); ready && reached[0] >= revision {
		return page.Projection
	}
	return page.Postgres
}

// FindInList checks afterwards that the collection is still ready, since it may have been wiped after Source chose it.
func FindInList[T any](ctx context.Context, p Personal, filter bson.M, at docstore.Keyset, limit int) ([]T, error) {
	items, err := docstore.FindAfter[T](ctx, p.Collection, filter, at, limit)
	if err != nil {
		return nil, err
	}
	if ready, err := p.Collection.Ready(ctx); !ready {
		return nil, cmp.Or(err, fault.Unavailable(p.Collection.Store(), errors.New("the list was wiped")))
	}
	return items, nil
}

// heads trusts no head until the collection is ready. One that was written just after a wipe would claim items that are gone.
func (p Personal) heads(ctx context.Context, users []int64) (reached []int64, ready bool, err error) {
	heads, ready, err := docstore.GetRouted[Head](ctx, p.Collection, xslices.Map(users, headRef)...)
	if !ready {
		return make([]int64, len(users)), false, err
	}
	byUser := lo.KeyBy(heads, func(head Head) int64 { return head.UserID })
	return xslices.Map(users, func(user int64) int64 { return byUser[user].Revision }), true, nil
}

func (p Personal) update(ctx context.Context, users []int64, put Put) error {
	since, _, err := p.heads(ctx, users)
	if err != nil {
		return err
	}
	return p.build(ctx, users, since, put)
}

// build reads the revisions before the items, and writes them after, so a head is never newer than the stored items.
func (p Personal) build(ctx context.Context, users, since []int64, put Put) error {
	revisions, err := p.Revisions(ctx, users)
	if err != nil {
		return err
	}
	for _, batch := range spansOf(users, since, revisions) {
		items, err := p.Changed(ctx, batch)
		if err != nil {
			return err
		}
		if err := put(items); err != nil {
			return err
		}
	}
	return put(xslices.Map(revisions, func(head Head) docstore.Doc {
		ref := headRef(head.UserID)
		return docstore.Doc{ID: ref.ID, Route: ref.Route, Version: head.Revision, Body: head}
	}))
}

// Spans lists ranges of people's revisions, as the arrays that a query takes.
type Spans struct{ Users, After, UpTo []int64 }

// spansOf cuts the revisions to be read into batches, so that neither memory nor a query's time
// grows with a list. A person's last span is open, to catch an item that changes again meanwhile.
func spansOf(users, since []int64, revisions []Head) (batches []Spans) {
	const batchRevisions = 2000
	heads, room := lo.KeyBy(revisions, func(head Head) int64 { return head.UserID }), int64(0)
	for i, user := range users {
		for after, last := since[i], heads[user].Revision; after < last; {
			if room == 0 {
				batches, room = append(batches, Spans{}), batchRevisions
			}
			upTo := min(after+room, last)
			if room -= upTo - after; upTo == last {
				upTo = math.MaxInt64
			}
			batch := &batches[len(batches)-1]
			batch.Users, batch.After, batch.UpTo = append(batch.Users, user), append(batch.After, after), append(batch.UpTo, upTo)
			after = upTo
		}
	}
	return batches
}
