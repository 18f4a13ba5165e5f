package jobs

import (
	"context"
	"sync"
	"time"

	"github.com/refract/refract/internal/store/pg"
)

const (
	beatEvery = 3 * time.Second
	// lease is how long a running job may go without a heartbeat before any worker queues it again.
	lease = 10 * time.Second
)

// heartbeats renews this worker's running jobs, and frees those of a worker that has died. River alone frees a job only
// once it has outlasted the longest time that it may run, which for an audit is hours.
type heartbeats struct {
	main *pg.DB
	// running maps the args of each job that runs here to the id of its row.
	running  sync.Map
	lastBeat time.Time
}

// renewAndFree is not sqlc's, since sqlc does not see River's tables. It resets attempt, a smallint that would overflow in the end.
// A heavy job waits before it is run again, in case it is what killed its worker.
const renewAndFree = `WITH running AS (SELECT id FROM river_job WHERE state = 'running' AND (id = ANY ($1) OR attempted_at < now() - $2::interval) FOR UPDATE SKIP LOCKED),
	renewed AS (UPDATE river_job SET attempted_at = now() WHERE id IN (SELECT id FROM running) AND id = ANY ($1))
	UPDATE river_job SET state = 'available', attempt = 0, scheduled_at = CASE queue WHEN $3 THEN now() + $4::interval ELSE scheduled_at END
	WHERE id IN (SELECT id FROM running) AND id <> ALL ($1) AND $5`

func (h *heartbeats) beat(ctx context.Context) (bool, error) {
	ours := []int64{}
	for _, id := range h.running.Range {
		ours = append(ours, id.(int64))
	}
	// After an outage nobody has been able to renew, so the others get one round to do so.
	mayFree := time.Since(h.lastBeat) < lease
	_, err := h.main.Exec(ctx, renewAndFree, ours, lease, heavyQueue, heavyRetry, mayFree)
	if err == nil {
		h.lastBeat = time.Now()
	}
	return false, err
}
