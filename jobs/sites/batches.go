package sites

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/jobs/sites/db"
	"github.com/refract/refract/writers"
	"github.com/refract/refract/writers/txn"
)

// entry is a record in a batch.
type entry struct {
	record
	at     Place
	digest uuid.UUID
	// termsDigest is kept with the note that it was imported.
	termsDigest int64
	// isUnchanged says that it was imported before, or that an earlier line of the batch is the same tie.
	isUnchanged bool
}

func (r *run) entriesAt(k kind, offsets []int64) ([]*entry, error) {
	entries := make([]*entry, len(offsets))
	for i, offset := range offsets {
		at, line, err := r.read(offset)
		if err != nil {
			return nil, err
		}
		record, err := k.read(line, r.hosts)
		if err != nil {
			return nil, err
		}
		entries[i] = &entry{record: record, at: at, digest: r.digest(k.name, record.identity...), termsDigest: r.termsOf(record)}
		if tie, isTie := record.row.(*writers.ImportedTie); isTie {
			tie.IsClaim = at.isOptional && !r.confirmed[entries[i].digest]
		}
	}
	return entries, nil
}

// resolve fills in the ids that a batch refers to, and returns the entries that are new. A key that willExist needs no id.
func (r *run) resolve(ctx context.Context, conn pg.Conn, k kind, entries []*entry, willExist func(uuid.UUID) bool) (fresh []*entry, err error) {
	var wanted []uuid.UUID
	for _, e := range entries {
		wanted = append(wanted, e.digest)
		for _, to := range e.references {
			if digest := r.digest(to.kind, to.key); !willExist(digest) {
				wanted = append(wanted, digest)
			}
		}
	}
	rows, err := db.New(conn).Imported(ctx, lo.Uniq(wanted))
	if err == nil {
		err = r.disputeThreads(ctx, conn, rows)
	}
	imported, seen := lo.KeyBy(rows, func(row db.ImportedRow) uuid.UUID { return row.Digest }), map[uuid.UUID]bool{}
	for _, e := range entries {
		outcome := e.row.Outcome()
		e.isUnchanged = lo.HasKey(imported, e.digest) || seen[e.digest]
		// Anew, since a transaction can run again.
		if *outcome = (writers.Imported{ID: imported[e.digest].ID, Refusal: r.dispute(k, e, imported[e.digest])}); e.isUnchanged {
			continue
		}
		for _, to := range e.references {
			digest := r.digest(to.kind, to.key)
			*to.into = imported[digest].ID
			// A block is the safer for being written.
			if outcome.Refusal == nil && (*to.into == 0 && !willExist(digest) || k.name != block && r.isDisputed(to)) {
				outcome.Refusal = fmt.Errorf("%s names the %s %q, which is missing, or depends on a bad line", to.field, to.kind, text.Start(string(to.key), 100))
			}
		}
		if outcome.Refusal == nil {
			fresh, seen[e.digest] = append(fresh, e), true
		}
	}
	return fresh, err
}

// check finds what can be known without writing.
func (r *run) check(ctx context.Context, k kind, entries []*entry) error {
	fresh, err := r.resolve(ctx, r.Main.Conn, k, entries, func(digest uuid.UUID) bool { return r.nodes[r.numbers[digest]].isAccepted })
	if err == nil && k.check != nil {
		err = k.check(ctx, r.Main.Conn, fresh)
	}
	for _, e := range entries {
		if !k.isTie() {
			r.nodes[r.numbers[e.digest]].isAccepted = e.row.Outcome().Refusal == nil
		}
	}
	return err
}

// write commits a batch with the note that it is done, so a run that is cut short resumes with the next.
func (r *run) write(ctx context.Context, k kind, entries []*entry) error {
	return txn.Run(ctx, r.Main, func(tx *txn.Tx) error {
		tx.IsImport = true
		fresh, err := r.resolve(ctx, tx.Conn, k, entries, func(uuid.UUID) bool { return false })
		if err != nil || len(fresh) == 0 {
			return err
		}
		if err := k.write(ctx, tx, fresh); err != nil {
			return err
		}
		var done db.NoteImportedParams
		for _, e := range fresh {
			if outcome := e.row.Outcome(); outcome.Refusal == nil || outcome.IsForGood {
				one, other := e.people(k)
				done.Digests, done.Ids, done.Terms = append(done.Digests, e.digest), append(done.Ids, outcome.ID), append(done.Terms, e.termsDigest)
				done.People, done.Others = append(done.People, one), append(done.Others, other)
			}
		}
		return db.New(tx.Deferred()).NoteImported(ctx, done)
	})
}

// people returns those whose erasure reaches the record's note, or zeros.
func (e *entry) people(k kind) (one, other int64) {
	if !k.isTie() {
		return lo.Ternary(k.name == person, e.row.Outcome().ID, 0), 0
	}
	actor, target := e.references[0], e.references[1]
	return *actor.into, lo.Ternary(target.kind == person, *target.into, 0)
}
