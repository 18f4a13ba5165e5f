package projections

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/docstore"
)

const (
	// inFlightFor is how long an audit waits for pending events, before it calls a difference drift.
	inFlightFor  = 10 * time.Second
	mostSuspects = 10_000
	mostSearches = 20
)

// AuditOptions says what an audit does besides comparing.
type AuditOptions struct {
	// Repair puts what is wrong into the repair queue.
	Repair bool
	limit  int64
	// isOfNewTable also looks for the first few documents by their own fields, which proves the table's mappings.
	isOfNewTable bool
}

type audit[K comparable] struct {
	running[K]
	AuditOptions
	findings Findings
	// suspects holds the expected form of each document that differed.
	suspects []docstore.Stored
	searched int
	// reached is the last key that was compared, and turn counts the table's audits.
	reached K
	turn    int64
}

// audit compares a table's content with PostgreSQL's.
func (r running[K]) audit(ctx context.Context, options AuditOptions, report progress.Func) (Findings, error) {
	ctx = r.on(ctx)
	if ready, err := r.Ready(ctx); err != nil || !ready {
		return Findings{}, cmp.Or(err, errors.New("it is missing or still being backfilled"))
	}
	size, err := r.Table.Count(ctx)
	if err != nil {
		return Findings{}, err
	}
	a := &audit[K]{running: r, AuditOptions: options, findings: newFindings(r.Name(), max(1, (size+options.limit-1)/options.limit))}
	if err := a.resume(ctx); err != nil {
		return Findings{}, err
	}
	if err := a.scanPart(ctx, func(keys []K) error {
		report("comparing "+r.Name(), a.findings.Source.Count, min(size, options.limit))
		return r.Build(ctx, keys, func(docs []docstore.Doc) error { return a.compare(ctx, docs) })
	}); err != nil {
		return Findings{}, err
	}
	if err := a.recheckSuspects(ctx); err != nil {
		return Findings{}, err
	}
	if err := a.findExtras(ctx); err != nil {
		return Findings{}, err
	}
	a.turn++
	return a.findings, a.advance(ctx)
}

// inspect calls visit with each document's expected form, and whether the table holds exactly that.
func (r running[K]) inspect(ctx context.Context, docs []docstore.Doc, visit func(doc docstore.Doc, wanted docstore.Stored, matches bool) error) error {
	found, err := r.Table.Inspect(ctx, xslices.Map(docs, docstore.Doc.Ref))
	if err != nil {
		return err
	}
	for _, doc := range docs {
		wanted, err := r.Table.AsStored(doc)
		if err == nil {
			err = visit(doc, wanted, found[doc.Ref()] == wanted)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *audit[K]) compare(ctx context.Context, docs []docstore.Doc) error {
	if err := a.inspect(ctx, docs, func(doc docstore.Doc, wanted docstore.Stored, matches bool) error {
		if !matches {
			a.suspects = append(a.suspects, wanted)
			return nil
		}
		a.findings.Source.add(wanted)
		a.findings.Table.add(wanted)
		return a.searchFor(ctx, doc)
	}); err != nil {
		return err
	}
	if len(a.suspects) < mostSuspects {
		return nil
	}
	return a.recheckSuspects(ctx)
}

func (a *audit[K]) searchFor(ctx context.Context, doc docstore.Doc) error {
	if !a.isOfNewTable || doc.Body == nil || a.searched == mostSearches {
		return nil
	}
	a.searched++
	found, err := a.Table.Finds(ctx, doc)
	if err == nil && !found {
		a.findings.Drift[Changed]++
		a.findings.Examples = append(a.findings.Examples, fmt.Sprintf("%q is not found by its own fields", doc.ID))
	}
	return err
}

// recheckSuspects compares them again, once the pending events have been applied.
func (a *audit[K]) recheckSuspects(ctx context.Context) error {
	f := &a.findings
	if len(a.suspects) > 0 && !f.Stalled {
		f.Stalled = a.await(ctx, inFlightFor) != nil
	}
	defer func() { a.suspects = nil }()
	for suspects := range slices.Chunk(a.suspects, sliceSize) {
		found, expected, err := a.Versions(ctx, xslices.Map(suspects, refOf)...)
		if err != nil {
			return err
		}
		wrong := map[Drift][]docstore.Ref{}
		for _, suspect := range suspects {
			stored, isStored := found[suspect.Ref]
			wanted, isExpected := expected[suspect.Ref]
			if !isExpected {
				continue
			}
			if f.Source.add(wanted); isStored {
				f.Table.add(stored)
			}
			switch behind := !isStored || stored.Version < wanted.Version; {
			case stored == wanted:
			case behind && (f.Stalled || wanted.Version != suspect.Version):
				f.InFlight++
			case isStored:
				wrong[Changed] = append(wrong[Changed], suspect.Ref)
			default:
				wrong[Missing] = append(wrong[Missing], suspect.Ref)
			}
		}
		if err := cmp.Or(a.note(ctx, Missing, wrong[Missing]), a.note(ctx, Changed, wrong[Changed])); err != nil {
			return err
		}
	}
	return nil
}

// findExtras walks the table only if it holds more documents than were matched. A tombstone without a row is no drift.
func (a *audit[K]) findExtras(ctx context.Context) error {
	if count, err := a.Table.Count(ctx); err != nil || count <= a.findings.Table.Count {
		return err
	}
	var due []docstore.Ref
	if err := a.Table.Walk(ctx, time.Time{}, sliceSize, func(refs []docstore.Ref) (err error) {
		if due = append(due, lo.Filter(refs, a.hasItsTurn)...); len(due) >= sliceSize {
			err, due = a.noteExtras(ctx, due), nil
		}
		return err
	}); err != nil || len(due) == 0 {
		return err
	}
	return a.noteExtras(ctx, due)
}

func (a *audit[K]) noteExtras(ctx context.Context, refs []docstore.Ref) error {
	found, expected, err := a.Versions(ctx, refs...)
	if err != nil {
		return err
	}
	var extras []docstore.Ref
	for ref, stored := range found {
		if _, isExpected := expected[ref]; !isExpected && !stored.Tombstone {
			extras = append(extras, ref)
			a.findings.Table.add(stored)
		}
	}
	return a.note(ctx, Extra, extras)
}

func (a *audit[K]) note(ctx context.Context, kind Drift, refs []docstore.Ref) error {
	if a.findings.note(kind, refs); !a.Repair || len(refs) == 0 {
		return nil
	}
	return a.enqueue(ctx, refs)
}

func refOf(doc docstore.Stored) docstore.Ref { return doc.Ref }

func (r running[K]) keysOf(ctx context.Context, refs []docstore.Ref) ([]K, error) {
	keys, err := r.KeysOf(ctx, xslices.Map(refs, func(ref docstore.Ref) string { return ref.ID }))
	return lo.Uniq(keys), err
}

// Versions reads the table before PostgreSQL, so a document with a higher version than its row is certainly wrong.
func (r running[K]) Versions(ctx context.Context, refs ...docstore.Ref) (found, expected map[docstore.Ref]docstore.Stored, err error) {
	ctx = r.on(ctx)
	if found, err = r.Table.Inspect(ctx, refs); err != nil {
		return nil, nil, err
	}
	keys, err := r.keysOf(ctx, refs)
	if err != nil {
		return nil, nil, err
	}
	asked, expected := lo.KeyBy(refs, func(ref docstore.Ref) docstore.Ref { return ref }), map[docstore.Ref]docstore.Stored{}
	err = r.Build(ctx, keys, func(docs []docstore.Doc) (err error) {
		for _, doc := range lo.Filter(docs, func(doc docstore.Doc, _ int) bool { return asked[doc.Ref()] == doc.Ref() }) {
			if expected[doc.Ref()], err = r.Table.AsStored(doc); err != nil {
				return err
			}
		}
		return nil
	})
	return found, expected, err
}
