package facts

import (
	"slices"
	"sync"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
)

// bytesOfANewest is the most that one person takes in the table, with the map's spare room.
const bytesOfANewest = 40

// newestTimes holds when each person last posted or reposted. It repeats the heads of their timelines in a table that is small enough
// for the processor's cache, since a merge asks about thousands of people and then reads the timelines of a few. Only the loop writes it.
type newestTimes struct {
	mu       sync.RWMutex
	byPerson map[social.UserID]rule.Instant
	most     int
}

func newNewestTimes(budget uint64) *newestTimes {
	return &newestTimes{byPerson: map[social.UserID]rule.Instant{}, most: int(budget / bytesOfANewest)}
}

func (n *newestTimes) evict(changed []key) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, k := range changed {
		if k.kind == int64(personTimelines.head) {
			delete(n.byPerson, k.id)
		}
	}
}

// install starts a full table again, which only makes merges read more heads.
func (n *newestTimes) install(loaded map[key]any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for k, fact := range loaded {
		if k.kind == int64(personTimelines.head) {
			if len(n.byPerson) >= n.most {
				clear(n.byPerson)
			}
			n.byPerson[k.id] = fact.(*timeline).newest()
		}
	}
}

func (t timeline) newest() rule.Instant {
	if len(t) == 0 {
		return rule.Always
	}
	return t[0].At
}

// NewestOf returns, for each person, a time that none of their activity is later than. It is Never if that is not known.
func (v *View) NewestOf(people []social.UserID) []rule.Instant {
	if v.round == nil {
		return slices.Repeat([]rule.Instant{rule.Never}, len(people))
	}
	n := v.round.newest
	n.mu.RLock()
	defer n.mu.RUnlock()
	return xslices.Map(people, func(id social.UserID) rule.Instant { return lo.ValueOr(n.byPerson, id, rule.Never) })
}
