package txn

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/guard"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/txn/db"
)

// A commit costs as much as several posts. So after one that was shared, but by fewer than plenty, the next waits for more.
const plenty, gatherFor = 8, 3 * time.Millisecond

// errAlone tells a write that its shared transaction was rolled back.
var errAlone = errors.New("this write needs a transaction of its own")

// Shared lets requests share a transaction, with its round trips, its locks and its wait for the disk. A lone write does not wait:
// those that arrive during one commit make up the next. They run one after another, so each sees those before it, except their rows for AtCommit.
// If one of them fails or waits for a lock, each is done again alone. The zero value is ready for use.
type Shared struct {
	mu sync.Mutex
	// waiting has an entry for each group that is committing.
	waiting map[string][]*write
	// alone holds the callers of each group whose writes are being done again.
	alone     map[string][]string
	turnEnded chan struct{}
}

// AsViewerIn is AsViewer for a write that may share its transaction with the others of a group, which all use one database.
func (s *Shared) AsViewerIn(group string) Runner {
	return func(ctx context.Context, database *pg.DB, work func(*Tx) error) error {
		if !auth.From(ctx).SignedIn() || ctx.Err() != nil || database.IsSkipped(ctx) { // it will fail, and may as well do so alone
			return AsViewer(ctx, database, work)
		}
		w := newWrite(ctx, unlessSuspended(work))
		w.ended, w.done = ctx.Err, make(chan error, 1)
		if s.join(group, w) {
			go s.commitAll(ctx, database, group)
		}
		if err := <-w.done; !errors.Is(err, errAlone) {
			return err
		}
		defer s.awaitTurnAlone(ctx, group, w.subject)()
		return AsViewer(ctx, database, work)
	}
}

// mostAlone bounds the connections that a group takes when its shared commit has failed.
const mostAlone = 4

// awaitTurnAlone gives each caller one turn at a time, so that one who waits for a lock holds up nobody else. It also returns when ctx ends.
func (s *Shared) awaitTurnAlone(ctx context.Context, group, subject string) (leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.alone[group]) == mostAlone || slices.Contains(s.alone[group], subject) {
		turnEnded := s.turnEnded
		s.mu.Unlock()
		select {
		case <-turnEnded:
		case <-ctx.Done():
		}
		if s.mu.Lock(); ctx.Err() != nil {
			return func() {}
		}
	}
	s.alone[group] = append(s.alone[group], subject)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.alone[group] = lo.Without(s.alone[group], subject); len(s.alone[group]) == 0 {
			delete(s.alone, group)
		}
		close(s.turnEnded)
		s.turnEnded = make(chan struct{})
	}
}

func (s *Shared) join(group string, w *write) (isFirst bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting, s.alone, s.turnEnded = map[string][]*write{}, map[string][]string{}, make(chan struct{})
	}
	others, isCommitting := s.waiting[group]
	s.waiting[group] = append(others, w)
	return !isCommitting
}

// take returns a group's waiting writes. If there are none, the next to join is the first again.
func (s *Shared) take(group string) []*write {
	s.mu.Lock()
	defer s.mu.Unlock()
	writes := s.waiting[group]
	if s.waiting[group] = nil; len(writes) == 0 {
		delete(s.waiting, group)
	}
	return writes
}

// commitAll counts its first round trips for the request that began it, and outlives that request.
func (s *Shared) commitAll(ctx context.Context, database *pg.DB, group string) {
	var timeOut error
	ctx = context.WithoutCancel(ctx)
	for writes := s.take(group); len(writes) > 0; writes = s.take(group) {
		outcome := timeOut // those who came during a time-out would otherwise wait twice as long
		if timeOut = nil; outcome == nil {
			if outcome = commitTogether(ctx, database, writes); errors.Is(outcome, guard.ErrTimedOut) {
				timeOut = outcome
			}
		}
		for _, w := range writes {
			w.done <- outcome
		}
		if ctx = context.Background(); len(writes) > 1 && len(writes) < plenty {
			time.Sleep(gatherFor)
		}
	}
}

// commitTogether returns errAlone only if it is certain that nothing was committed.
func commitTogether(ctx context.Context, database *pg.DB, writes []*write) error {
	triedCommit := false
	err := Run(ctx, database, func(tx *Tx) error {
		tx.isShared = true
		err := db.New(tx.Deferred()).GiveWayToLocks(ctx)
		if err == nil {
			err = fault.Catch(func() error { return tx.doAll(ctx, writes) })
		}
		triedCommit = err == nil
		return err
	})
	// A request that passes its own deadline also times out, which says nothing of the database.
	isSilent := errors.Is(err, guard.ErrTimedOut) && !slices.ContainsFunc(writes, func(w *write) bool { return w.ended() != nil })
	if pg.GaveUpOnLock(err) || pg.Refused(err) || !triedCommit && !isSilent {
		return errAlone
	}
	return err
}
