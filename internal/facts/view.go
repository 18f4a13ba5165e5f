// Package facts reads what the rule and the feed are decided by: small immutable values, each under a key.
//
// A caller writes a pure function of a View. The function runs, the facts that it missed are loaded in one
// batch, and it runs again from the start, until it misses none. [Load] takes them all from PostgreSQL.
// [Read] takes them from memory, behind a barrier that asks PostgreSQL what has changed.
package facts

import "github.com/refract/refract/internal/social/rule"

// View holds facts of one moment. A fact that is not loaded yet looks like one without a row,
// and the result of a function that has missed any is thrown away.
type View struct {
	// round is nil for Load.
	round *round
	// held are the facts that were loaded for this view. Memory may drop its copy, but these stay.
	held   map[key]any
	missed wants
	// fromMemory collects some keys to be checked against PostgreSQL. It is nil in most views.
	fromMemory wants
	bundles    []Bundle
	began      Moment
	latest     rule.Instant
}

func newView(r *round) *View {
	return &View{round: r, missed: wants{}, began: Moment{At: rule.Never}}
}

// Began is when the view first reached PostgreSQL. No fact in it is older.
func (v *View) Began() Moment { return v.began }

// Latest is the database's time when the decisive facts were read.
func (v *View) Latest() rule.Instant { return v.latest }

// IsSettled says that all which this run has read so far is loaded, and no older than Began. A function may keep what it has made of fresh facts.
func (v *View) IsSettled() bool { return v.began.At != rule.Never && !v.HasMissed() }

// HasMissed says that this run's result will be thrown away.
func (v *View) HasMissed() bool { return len(v.missed) > 0 }

func (v *View) reach(at Moment) {
	if v.latest = at.At; v.began.At == rule.Never {
		v.began = at
	}
}

func (v *View) lookUp(k key, name string) any {
	if fact, ok := v.held[k]; ok {
		return fact
	}
	if v.round != nil {
		if fact, ok := v.round.remembered(k); ok {
			if v.fromMemory != nil {
				v.fromMemory[k] = name
			}
			return fact
		}
	}
	v.missed[k] = name
	return nil
}

// advance moves the view to a later round, and drops the held facts that must not outlive a change.
func (v *View) advance(to *round) {
	v.round.dropChanged(to, v.held, key.isDecisive)
	v.round = to
	v.reach(to.Moment)
}

func (v *View) hold(wanted wants, loaded map[key]any) {
	if v.held == nil {
		v.held = make(map[key]any, 2*len(wanted))
	}
	for k := range wanted {
		if fact, ok := loaded[k]; ok {
			v.held[k] = fact
		}
	}
}
