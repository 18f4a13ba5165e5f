package projections

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/store/restore"
)

// After a restore or a failover, a table can hold commits that PostgreSQL has lost, at versions that it will use again.
// So in each new era of a database, a worker compares the documents written since the table was last confirmed.
// After a plain restart those are few. Readers do not rely on the table meanwhile.

const (
	// advanceEvery is how often a worker records that a table is still trusted, which shortens the next check.
	advanceEvery = 10 * time.Second
	// quickWrite is how long a check waits for writes from the previous era. A slower write queues its own repair: see afterSlowWrite.
	quickWrite = time.Second
)

func (r running[K]) watches() []restore.Watch {
	if r.isOnDemand() {
		return nil
	}
	return xslices.Map(r.stores.outboxesOf(r.Topics), func(database *pg.DB) restore.Watch { return restore.Watch{DB: database, Name: r.Name()} })
}

// Checked reports whether the table has been compared with each of its databases in that database's current era.
func (r running[K]) Checked(ctx context.Context) (bool, error) {
	for _, watch := range r.watches() {
		if record, err := watch.Read(ctx); err != nil || !record.Trusted() {
			return false, err
		}
	}
	return true, nil
}

// startWatches marks a new, empty table as checked.
func (r running[K]) startWatches(ctx context.Context) error {
	for _, watch := range r.watches() {
		if err := watch.Start(ctx); err != nil {
			return err
		}
		record, err := watch.Read(ctx)
		if err != nil {
			return err
		}
		eras, err := r.Table.Eras(ctx)
		if err == nil && eras[watch.DB.Name()] == "" {
			err = r.noteEra(ctx, watch, record.Era)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r running[K]) eraIn(ctx context.Context, watch restore.Watch) (string, error) {
	eras, err := r.Table.Eras(r.on(ctx))
	return eras[watch.DB.Name()], err
}

func (r running[K]) noteEra(ctx context.Context, watch restore.Watch, era string) error {
	eras, err := r.Table.Eras(r.on(ctx))
	if err != nil {
		return err
	}
	eras[watch.DB.Name()] = era
	return r.Table.SetEras(r.on(ctx), eras)
}

// watcher returns the step that keeps a table checked against one database.
func (e Engine) watcher(c Copy, watch restore.Watch) func(context.Context) (bool, error) {
	var last restore.Record
	var advancedAt time.Time
	return func(ctx context.Context) (bool, error) {
		record, err := watch.Read(ctx)
		// A restored snapshot of a running machine keeps its era, and shows only in the record going back in time.
		wentBack := record.Trusted() && record.Era == last.Era && record.Through.Before(last.Through)
		if err != nil || record.Trusted() && !wentBack && time.Since(advancedAt) < advanceEvery {
			return false, err
		}
		if ready, err := c.Ready(ctx); err != nil || !ready {
			return false, err
		}
		noted, err := c.eraIn(ctx, watch)
		if err != nil {
			return false, err
		}
		if record.Trusted() && !wentBack && noted == record.Era {
			last, advancedAt = record, time.Now()
			return false, watch.Advance(ctx, advancedAt)
		}
		_, err = e.Main.Exclusively(ctx, "check "+c.Name(), func() error { return e.recheck(ctx, c, watch, wentBack) })
		if err == nil {
			last = restore.Record{}
		}
		return false, err
	}
}

func (e Engine) recheck(ctx context.Context, c Copy, watch restore.Watch, wentBack bool) error {
	record, err := watch.Read(ctx)
	if err != nil {
		return err
	}
	noted, err := c.eraIn(ctx, watch)
	if err != nil || record.Trusted() && noted == record.Era && !wentBack { // another worker has just done it
		return err
	}
	since := record.InDoubtSince()
	if noted != record.Era && noted != record.CurrentEra {
		// The table was built in an era that this copy of the database does not know, so any document may differ.
		since = time.Time{}
	}
	began := time.Now()
	if err := watch.Doubt(ctx); err != nil {
		return err
	}
	if !loop.Pause(ctx, quickWrite) {
		return ctx.Err()
	}
	repaired, err := c.repairSince(ctx, since)
	if err == nil {
		_, err = e.RepairAll(ctx, c, progress.Silent)
	}
	if err == nil {
		err = e.dropStrays(ctx, c.Layout.Name)
	}
	if err == nil {
		err = c.noteEra(ctx, watch, record.CurrentEra)
	}
	if err != nil {
		return fmt.Errorf("check %s against %s: %w", c.Name(), watch.DB.Name(), err)
	}
	slog.InfoContext(ctx, "checked a table after PostgreSQL restarted, failed over or was restored",
		"table", c.Name(), "database", watch.DB.Name(), "inFull", since.IsZero(), "rewritten", repaired)
	return watch.Confirm(ctx, record.CurrentEra, began)
}

// repairSince repairs what differs among the entities that were written since a time, or with the zero time among all.
func (r running[K]) repairSince(ctx context.Context, since time.Time) (repaired int, err error) {
	ctx = r.on(ctx)
	repair := func(keys []K, held []docstore.Ref) error {
		wrong, err := r.differing(ctx, keys, held)
		if repaired += len(wrong); err != nil || len(wrong) == 0 {
			return err
		}
		stillWrong, err := r.repair(ctx, wrong)
		if err != nil {
			return err
		}
		return r.enqueue(ctx, lo.Filter(wrong, func(ref docstore.Ref, _ int) bool { return stillWrong[ref] }))
	}
	// A table of an earlier release lacks the index on the time of writing.
	if err := r.Table.Create(ctx); err != nil {
		return 0, err
	}
	if err := r.Table.Walk(ctx, since, sliceSize, func(held []docstore.Ref) error {
		keys, err := r.keysOf(ctx, held)
		if err != nil {
			return err
		}
		return repair(keys, held)
	}); err != nil || !since.IsZero() {
		return repaired, err
	}
	err = r.scan(ctx, *new(K), func(keys []K) error { return repair(keys, nil) })
	return repaired, err
}

// differing returns the documents of some keys that are wrong or missing, and those among held that should not exist.
func (r running[K]) differing(ctx context.Context, keys []K, held []docstore.Ref) (wrong []docstore.Ref, err error) {
	unexpected := lo.KeyBy(held, func(ref docstore.Ref) docstore.Ref { return ref })
	err = r.Build(ctx, keys, func(docs []docstore.Doc) error {
		return r.inspect(ctx, docs, func(doc docstore.Doc, _ docstore.Stored, matches bool) error {
			if delete(unexpected, doc.Ref()); !matches {
				wrong = append(wrong, doc.Ref())
			}
			return nil
		})
	})
	return slices.AppendSeq(wrong, maps.Keys(unexpected)), err
}

// afterSlowWrite queues documents for repair if a check has begun since they were built, and so may have missed them.
func (r running[K]) afterSlowWrite(ctx context.Context, builtAt time.Time, docs []docstore.Doc) error {
	if time.Since(builtAt) < quickWrite || !slices.ContainsFunc(r.watches(), func(watch restore.Watch) bool {
		record, err := watch.Read(ctx)
		return err == nil && record.BeganAt.After(builtAt)
	}) {
		return nil
	}
	return r.enqueue(ctx, xslices.Map(docs, docstore.Doc.Ref))
}
