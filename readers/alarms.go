package readers

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/refract/refract/internal/cache"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/projections/inbox"
)

// pollInboxesEvery bounds a delta's delay when Redis loses its wake-up.
const pollInboxesEvery = 2 * time.Second

// Alarms wakes this process's inbox streams. They share one Redis subscription
// and one slow poll, so a stream that is waiting holds no connection.
type Alarms struct {
	cache  *cache.Cache
	lists  *inbox.Lists
	mu     sync.Mutex
	byUser map[social.UserID][]*alarm
}

func NewAlarms(cache *cache.Cache, lists *inbox.Lists) *Alarms {
	return &Alarms{cache: cache, lists: lists, byUser: map[social.UserID][]*alarm{}}
}

// Run rings alarms until ctx ends.
func (a *Alarms) Run(ctx context.Context) {
	var work sync.WaitGroup
	defer work.Wait()
	work.Go(func() { loop.Poll(ctx, "poll inboxes", pollInboxesEvery, a.poll) })
	a.cache.Listen(ctx, cache.InboxWakeUps, func(user string) { a.ring(ident.User.Parse(user), math.MaxInt64) })
}

func (a *Alarms) poll(ctx context.Context) (bool, error) {
	a.mu.Lock()
	users := slices.Collect(maps.Keys(a.byUser))
	a.mu.Unlock()
	if len(users) == 0 {
		return false, nil
	}
	heads, err := a.lists.Revisions(ctx, users)
	for _, head := range heads {
		a.ring(head.UserID, head.Revision)
	}
	return false, err
}

// ring wakes those of a person's streams that are behind a revision.
func (a *Alarms) ring(user social.UserID, revision int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, alarm := range a.byUser[user] {
		if alarm.reached.Load() < revision {
			select {
			case alarm.bell <- struct{}{}:
			default: // it is ringing already
			}
		}
	}
}

// alarm belongs to one stream.
type alarm struct {
	bell    chan struct{}
	reached atomic.Int64
	clear   func()
}

func (a *Alarms) set(user social.UserID) *alarm {
	own := &alarm{bell: make(chan struct{}, 1)}
	own.clear = func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.byUser[user] = slices.DeleteFunc(a.byUser[user], func(other *alarm) bool { return other == own }); len(a.byUser[user]) == 0 {
			delete(a.byUser, user)
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.byUser[user] = append(a.byUser[user], own)
	return own
}

// wait returns when the inbox may have passed a revision, or false when ctx ends.
func (a *alarm) wait(ctx context.Context, revision int64) bool {
	a.reached.Store(revision)
	select {
	case <-a.bell:
		return true
	case <-ctx.Done():
		return false
	}
}
