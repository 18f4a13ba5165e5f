package facts

import (
	"context"
	"log/slog"
	"maps"
	"reflect"

	"github.com/refract/refract/internal/store/memory"
	"github.com/refract/refract/internal/telemetry"
)

// cause is why a round empties the memory.
type cause string

const (
	newEra    cause = "new_era"
	pruned    cause = "log_pruned"
	tooMany   cause = "too_many_changes"
	misfitted cause = "wrong_fact"
)

var (
	rounds    = telemetry.Counter("fact_rounds_total", "Rounds of the read barrier that PostgreSQL answered.")
	waits     = telemetry.Counter("fact_round_waiters_total", "Reads that those rounds served.")
	forgotten = telemetry.Zeroed(telemetry.Counter("facts_forgotten_total", "Times that a server emptied its memory of facts, by the cause.", "cause"),
		telemetry.Values(newEra, pruned, tooMany, misfitted))
	held    = telemetry.Gauge("facts_bytes", "The memory that a server's facts take, by their own estimate.")
	checked = telemetry.Zeroed(telemetry.Counter("facts_checked_total", "Facts in memory that were compared with PostgreSQL: same or wrong.", "outcome"),
		telemetry.Values("same", "wrong"))
)

// round is the database at one snapshot. Rounds form a chain, by which a slow read learns what has changed since its own.
type round struct {
	Moment
	number uint64
	era    string
	// memory and newest are replaced to forget everything.
	newest  *newestTimes
	memory  memory.Cache[key, remembered]
	changed []key
	next    *round
}

// remembered is a fact, and the number of the round that loaded it. It has held ever since, or it would have been evicted.
type remembered struct {
	fact  any
	since uint64
}

// forget gives a round an empty memory.
func (r *round) forget(budget uint64) *round {
	const bytesOfAnEntry = 140
	r.newest = newNewestTimes(budget / 5)
	r.memory = memory.New(budget-budget/5, func(k key, r remembered) int { return bytesOfAnEntry + kinds[k.kind].bytes(r.fact) })
	return r
}

// remembered needs no lock, though later rounds go on meanwhile: it passes over the decisive facts that they have loaded.
func (r *round) remembered(k key) (fact any, ok bool) {
	if kinds[k.kind].use == once {
		return nil, false
	}
	found, ok := r.memory.GetIfPresent(k)
	return found.fact, ok && (found.since <= r.number || !k.isDecisive())
}

// dropChanged removes from some facts those that have changed after this round, up to a later one, if they match.
func (r *round) dropChanged(upTo *round, facts map[key]any, matches func(key) bool) {
	if r.memory != upTo.memory {
		maps.DeleteFunc(facts, func(k key, _ any) bool { return matches(k) })
		return
	}
	for r != upTo {
		r = r.next
		for _, k := range r.changed {
			if matches(k) {
				delete(facts, k)
			}
		}
	}
}

// runRound brings the memory up to a new snapshot, and adds what was wanted.
func (b *Barrier) runRound(waiters []*waiter, wanted wants) outcome {
	last := b.latest.Load()
	got, err := ask(context.Background(), b.db, last.Snapshot, wanted)
	if err != nil {
		return outcome{err: err}
	}
	rounds.WithLabelValues().Inc()
	waits.WithLabelValues().Add(float64(len(waiters)))
	r := &round{Moment: got.Moment, number: last.number + 1, era: got.era, memory: last.memory, newest: last.newest, changed: got.changed}
	for _, k := range r.changed {
		r.memory.Invalidate(k)
	}
	if why := last.reasonToForget(got); why != "" {
		r.forget(b.budget)
		if last.number > 0 {
			forgotten.WithLabelValues(string(why)).Inc()
		}
		if last.number > 0 && why == newEra {
			b.db.Pool().Reset() // a loaded dump would make each connection's prepared statements fail
		}
	}
	last.next = r
	r.newest.evict(r.changed)
	r.install(got.facts)
	for _, w := range waiters {
		if w.aside != nil {
			if w.aside.era != r.era {
				clear(w.aside.facts)
			}
			w.since.dropChanged(r, w.aside.facts, func(key) bool { return true })
			r.install(w.aside.facts)
		}
	}
	b.latest.Store(r)
	return outcome{round: r, loaded: got.facts}
}

func (r *round) install(facts map[key]any) {
	for k, fact := range facts {
		if kinds[k.kind].use != once {
			r.memory.SetIfAbsent(k, remembered{fact, r.number})
		}
	}
	r.newest.install(facts)
}

// reasonToForget is empty if the log has named every change since this round, and those have been evicted.
func (r *round) reasonToForget(next *answer) cause {
	switch {
	case next.era != r.era || !next.Snapshot.covers(r.Snapshot):
		return newEra
	case !r.Snapshot.covers(next.prunedThrough):
		return pruned
	case next.isAllChanged:
		return tooMany
	case !r.agreesWith(next.facts):
		return misfitted
	}
	return ""
}

// agreesWith compares the facts that were loaded although they are in memory. They differ only if a change has escaped the triggers.
func (r *round) agreesWith(facts map[key]any) bool {
	for k, fact := range facts {
		switch known, ok := r.memory.GetIfPresent(k); {
		case !ok:
		case reflect.DeepEqual(known.fact, fact):
			checked.WithLabelValues("same").Inc()
		default:
			checked.WithLabelValues("wrong").Inc()
			slog.Error("a fact in memory differs from PostgreSQL: a change has escaped the log_facts triggers", "kind", kinds[k.kind].name, "id", k.id)
			return false
		}
	}
	return true
}
