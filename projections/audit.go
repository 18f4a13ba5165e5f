package projections

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/refract/refract/internal/docstore"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/telemetry"
)

const (
	// inFlightFor is how long an audit waits for the events behind its suspects.
	inFlightFor  = 10 * time.Second
	mostSuspects = 10_000
	mostExamples = 10
)

var drifted = telemetry.Counter("drift_total", "Documents that an audit found wrong.", "projection", "kind")

// Drift is how a document is wrong.
type Drift string

const (
	Missing Drift = "missing"
	Extra   Drift = "extra"
	Changed Drift = "changed"
)

// Tally sums up one side. Two sides with the same documents have the same tally.
type Tally struct {
	Count  int64  `json:"count"`
	Digest Digest `json:"digest"`
}

type Digest uint64

func (d Digest) String() string               { return fmt.Sprintf("%016x", uint64(d)) }
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (t *Tally) add(doc docstore.Stored) { t.Count, t.Digest = t.Count+1, t.Digest+Digest(doc.Digest) }

// Findings is the outcome of an audit.
type Findings struct {
	Projection string        `json:"projection"`
	Owner      Tally         `json:"owner"`
	Table      Tally         `json:"table"`
	Drift      map[Drift]int `json:"drift"`
	// InFlight counts the documents that are behind while the pipeline is too, so that their events may yet come.
	InFlight int `json:"inFlight"`
	// Examples say of the first few which are wrong, and how.
	Examples []string `json:"examples"`
}

// Wrong counts the documents that have drifted.
func (f Findings) Wrong() int { return f.Drift[Missing] + f.Drift[Extra] + f.Drift[Changed] }

// Audit compares the table with its owner by content, and with mend puts what is wrong into the repair queue.
func (p Projection[K]) Audit(ctx context.Context, stores Stores, mend bool, report progress.Func) (*Findings, error) {
	if p.Key == nil {
		return nil, nil
	}
	a := &audit[K]{running: p.on(stores), mend: mend, Findings: Findings{
		Projection: p.Table.Name(), Drift: map[Drift]int{Missing: 0, Extra: 0, Changed: 0}, Examples: []string{},
	}}
	expected, err := a.inspector().Count(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.scan(ctx, func(keys []K) error {
		report("auditing "+p.Table.Name(), a.Owner.Count, expected)
		return a.compare(ctx, keys)
	}); err != nil {
		return nil, err
	}
	if err := a.judgeSuspects(ctx); err != nil {
		return nil, err
	}
	return &a.Findings, a.findExtras(ctx)
}

type audit[K comparable] struct {
	running[K]
	Findings
	mend bool
	// suspects are the documents that differed, as they should have been.
	suspects []docstore.Stored
	// stalled says that a wait for the pipeline ran out, so that another would too.
	stalled bool
}

func (a *audit[K]) compare(ctx context.Context, keys []K) error {
	wanted, err := a.wanted(ctx, keys)
	if err != nil {
		return err
	}
	found, err := a.inspector().Inspect(ctx, each.To(wanted, refOf))
	if err != nil {
		return err
	}
	for _, doc := range wanted {
		if found[doc.Ref] != doc {
			a.suspects = append(a.suspects, doc)
			continue
		}
		a.Owner.add(doc)
		a.Findings.Table.add(doc)
	}
	if len(a.suspects) < mostSuspects {
		return nil
	}
	return a.judgeSuspects(ctx)
}

// judgeSuspects looks again once the events that were in flight have landed.
func (a *audit[K]) judgeSuspects(ctx context.Context) error {
	if len(a.suspects) > 0 && !a.stalled {
		a.stalled = a.stores.Kafka.Await(ctx, inFlightFor, a.stores.Databases, a.Consumer(a.stores)) != nil
	}
	defer func() { a.suspects = nil }()
	for suspects := range slices.Chunk(a.suspects, sliceSize) {
		found, wanted, err := a.bothSides(ctx, each.To(suspects, refOf))
		if err != nil {
			return err
		}
		wrong := map[Drift][]docstore.Ref{}
		for _, suspect := range suspects {
			stored, isStored := found[suspect.Ref]
			now := wanted[suspect.Ref]
			if a.Owner.add(now); isStored {
				a.Findings.Table.add(stored)
			}
			switch behind := !isStored || stored.Version < now.Version; {
			case stored == now:
			case behind && (a.stalled || now.Version != suspect.Version):
				a.InFlight++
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

// findExtras walks the table only if it holds more than was found from the owner's side.
func (a *audit[K]) findExtras(ctx context.Context) error {
	if count, err := a.inspector().Count(ctx); err != nil || count <= a.Findings.Table.Count {
		return err
	}
	return a.inspector().Walk(ctx, sliceSize, func(refs []docstore.Ref) error {
		wanted, err := a.wanted(ctx, a.keysOf(refs))
		if err != nil {
			return err
		}
		owned := each.By(wanted, refOf)
		extras := each.Where(refs, func(ref docstore.Ref) bool { return owned[ref].Ref != ref })
		found, err := a.inspector().Inspect(ctx, extras)
		for _, doc := range found {
			a.Findings.Table.add(doc)
		}
		return cmp.Or(err, a.note(ctx, Extra, extras))
	})
}

func (a *audit[K]) note(ctx context.Context, kind Drift, refs []docstore.Ref) error {
	a.Drift[kind] += len(refs)
	drifted.WithLabelValues(a.Findings.Projection, string(kind)).Add(float64(len(refs)))
	for _, ref := range refs[:min(len(refs), mostExamples-len(a.Examples))] {
		a.Examples = append(a.Examples, fmt.Sprintf("%q is %s", ref.ID, kind))
	}
	if !a.mend || len(refs) == 0 {
		return nil
	}
	return a.enqueue(ctx, refs)
}

func refOf(doc docstore.Stored) docstore.Ref { return doc.Ref }

func (r running[K]) inspector() docstore.Inspector { return r.Table.(docstore.Inspector) }

func (r running[K]) keysOf(refs []docstore.Ref) []K {
	return each.To(refs, func(ref docstore.Ref) K { return r.Key(ref.ID) })
}

// wanted builds documents without putting them.
func (r running[K]) wanted(ctx context.Context, keys []K) (wanted []docstore.Stored, err error) {
	err = r.Build(ctx, keys, func(docs []docstore.Doc) error {
		for _, doc := range docs {
			stored, err := r.inspector().AsStored(doc)
			if wanted = append(wanted, stored); err != nil {
				return err
			}
		}
		return nil
	})
	return wanted, err
}

// bothSides reads the table first, so a document that is ahead of its owner is truly wrong.
func (r running[K]) bothSides(ctx context.Context, refs []docstore.Ref) (found, wanted map[docstore.Ref]docstore.Stored, err error) {
	if found, err = r.inspector().Inspect(ctx, refs); err != nil {
		return nil, nil, err
	}
	built, err := r.wanted(ctx, r.keysOf(refs))
	return found, each.By(built, refOf), err
}
