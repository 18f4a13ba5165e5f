package facts

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/facts/db"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/pg"
)

// mostChanges is how many rows of the log a round reads. With more it forgets everything, which is cheaper.
const mostChanges = 10_000

// outdated lists, for each kind of row in the log, the facts that it outdates. The triggers are made by log_facts, in the migrations.
var outdated = map[string]func(id, other int64) []key{
	"POST":          func(id, _ int64) []key { return []key{post.key(id, 0), replying.key(id, 0)} },
	"MUTES":         func(id, _ int64) []key { return []key{mutes.key(id, 0)} },
	"POST_COUNTS":   func(id, _ int64) []key { return []key{postCounts.key(id, 0)} },
	"REPOSTS":       func(id, _ int64) []key { return []key{reposts.key(id, 0)} },
	"PERSON":        func(id, _ int64) []key { return []key{person.key(id, 0)} },
	"PERSON_COUNTS": func(id, _ int64) []key { return []key{personCounts.key(id, 0)} },
	"COMMUNITY":     func(id, _ int64) []key { return []key{community.key(id, 0)} },
	"NAME": func(high, low int64) []key {
		return []key{{int64(subject), 0, high, low}, {int64(handle), 0, high, low}}
	},
	"TIE": func(viewer, other int64) []key {
		return []key{relations.key(viewer, 0), allRelations.key(viewer, 0), tie.key(viewer, other)}
	},
	"MEMBERSHIP": func(viewer, community int64) []key {
		return []key{relations.key(viewer, 0), allRelations.key(viewer, 0), membership.key(viewer, community), ban.key(viewer, community)}
	},
	"PERSON_TIMELINE":    personTimelines.keys,
	"OWN_TIMELINE":       ownTimelines.keys,
	"COMMUNITY_TIMELINE": communityTimelines.keys,
}

// answer is what PostgreSQL says in one round trip and one snapshot.
type answer struct {
	Moment
	// era changes with any sign of a restart, a failover or a restore.
	era           string
	prunedThrough Snapshot
	changed       []key
	isAllChanged  bool
	facts         map[key]any
}

// selectMoment also sets how the statements after it are planned: once, since planning costs more than running them,
// and on indexes, so that a plan which was made while a table was small stays good.
// A dump adds dump_is_loaded last, after the rows and the triggers.
const selectMoment = `
	SELECT now(), pg_current_snapshot(), pg_is_in_recovery(), era || ' ' || pg_relation_filenode('fact_changes'),
		coalesce((SELECT oid::text FROM pg_constraint WHERE conrelid = 'restore_checks'::regclass AND conname = 'dump_is_loaded'), ''),
		coalesce((SELECT h.pruned::text FROM fact_horizon h WHERE h.era = current.era), ''),
		set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)
	FROM (SELECT current_era() AS era OFFSET 0) current`

// selectChanges reads the rows of the transactions that have ended since a snapshot. Following the highest id would skip a late commit.
// It never asks for a transaction that is still running, so a long one does not slow it.
const (
	selectChanges = `
		SELECT kind, id, other FROM fact_changes WHERE xid >= pg_snapshot_xmax($1) AND xid < pg_snapshot_xmax(pg_current_snapshot())`
	// orLateCommits is left out if no transaction was running then, as is usual.
	orLateCommits = `
		UNION ALL SELECT kind, id, other FROM fact_changes
		WHERE xid = ANY (ARRAY(SELECT xid FROM pg_snapshot_xip($1) xid WHERE pg_visible_in_snapshot(xid, pg_current_snapshot())))`
)

var (
	errStandby     = errors.New("a standby may lack a change that was acknowledged")
	errBeingLoaded = errors.New("a dump is still being loaded")
)

// ask loads some facts, and the changes since a snapshot unless that is empty.
func ask(ctx context.Context, database *pg.DB, since Snapshot, wanted wants) (*answer, error) {
	a, groups := &answer{facts: make(map[key]any, len(wanted))}, wanted.byKind()
	var isStandby bool
	var loadedDump string
	err := database.SnapshotAtOnce(ctx, func(batch *pgx.Batch) {
		batch.Queue(selectMoment).QueryRow(func(row pgx.Row) error {
			return row.Scan(&a.At, &a.Snapshot, &isStandby, &a.era, &loadedDump, &a.prunedThrough, nil, nil, nil)
		})
		if _, running := since.parts(); since != "" {
			batch.Queue(selectChanges+lo.Ternary(len(running) > 0, orLateCommits, "")+" LIMIT $2", string(since), mostChanges).Query(a.readChanges)
		}
		for _, g := range groups {
			batch.Queue(g.statement, g.arguments...).QueryRow(func(row pgx.Row) error { return row.Scan(g) })
		}
	})
	switch {
	case err != nil:
		return nil, err
	case isStandby:
		return nil, fault.ReadOnly.Of(database.Name(), errStandby)
	case loadedDump == "":
		return nil, fault.Unavailable(database.Name(), errBeingLoaded)
	}
	a.era += " " + loadedDump
	collect(groups, a.facts)
	return a, nil
}

// readChanges takes a kind that it does not know, such as EVERYTHING, for a change to all facts.
func (a *answer) readChanges(rows pgx.Rows) error {
	var kind string
	var id, other int64
	read, err := pgx.ForEachRow(rows, []any{&kind, &id, &other}, func() error {
		if keys, ok := outdated[kind]; ok {
			a.changed = append(a.changed, keys(id, other)...)
		} else {
			a.isAllChanged = true
		}
		return nil
	})
	a.isAllChanged = a.isAllChanged || read.RowsAffected() == mostChanges
	return err
}

// Prune is a job's step. It removes the rows of the log that a snapshot from some minutes ago could see.
// That snapshot is stored first, so that a server which has not read that far learns of it.
func Prune(ctx context.Context, database *pg.DB) (more bool, err error) {
	if err := db.New(database).AdvanceHorizon(ctx); err != nil {
		return false, err
	}
	removed, err := db.New(database).PruneChanges(ctx)
	return removed > 0, err
}
