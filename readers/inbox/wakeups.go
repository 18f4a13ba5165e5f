package inbox

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/readers/inbox/db"
)

// pollInboxesEvery bounds how late a change arrives if Redis loses its wake-up.
const pollInboxesEvery = 2 * time.Second

// Wakeups tells this process's inbox streams when to read. They share one Redis subscription and one slow poll, so an idle stream holds no connection.
type Wakeups struct {
	cache  *cache.Cache
	main   *pg.DB
	mu     sync.Mutex
	byUser map[social.UserID][]*listener
}

func NewWakeups(cache *cache.Cache, main *pg.DB) *Wakeups {
	return &Wakeups{cache: cache, main: main, byUser: map[social.UserID][]*listener{}}
}

// Run wakes streams until ctx ends.
func (w *Wakeups) Run(ctx context.Context) {
	var work sync.WaitGroup
	defer work.Wait()
	work.Go(func() { loop.Poll(ctx, "poll inboxes", pollInboxesEvery, w.poll) })
	w.cache.Listen(ctx, cache.InboxWakeUps, func(user string) { w.wake(ident.User.Parse(user), position{Revision: -1}) })
}

func (w *Wakeups) poll(ctx context.Context) (bool, error) {
	w.mu.Lock()
	users := slices.Collect(maps.Keys(w.byUser))
	w.mu.Unlock()
	if len(users) == 0 {
		return false, nil
	}
	heads, err := db.New(w.main).InboxPositions(ctx, users)
	for _, head := range heads {
		w.wake(head.UserID, position{head.Revision, head.Stamp})
	}
	return false, err
}

// wake wakes a person's streams unless they are at the position. It tests for equality, since after a restore a stream can be ahead.
func (w *Wakeups) wake(user social.UserID, at position) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, listener := range w.byUser[user] {
		if reached := listener.reached.Load(); reached == nil || *reached != at {
			listener.wake()
		}
	}
}

// listener runs one stream's catchUp on demand, so that an idle stream needs no goroutine.
type listener struct {
	// catchUp returns the position that it reached. Only one runs at a time.
	catchUp func() position
	reached atomic.Pointer[position]
	pending atomic.Int64
}

func (l *listener) wake() {
	if l.pending.Add(1) > 1 {
		return // the running goroutine will repeat
	}
	go func() {
		for handled := l.pending.Load(); handled > 0; handled = l.pending.Add(-handled) {
			l.reached.Store(new(l.catchUp()))
		}
	}()
}

// listen calls catchUp now, and whenever a person's inbox may have changed, until ctx ends.
// It registers before the first call, so that no change is missed.
func (w *Wakeups) listen(ctx context.Context, user social.UserID, catchUp func() position) {
	own := &listener{catchUp: catchUp}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byUser[user] = append(w.byUser[user], own)
	own.wake()
	context.AfterFunc(ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.byUser[user] = slices.DeleteFunc(w.byUser[user], func(other *listener) bool { return other == own }); len(w.byUser[user]) == 0 {
			delete(w.byUser, user)
		}
	})
}
