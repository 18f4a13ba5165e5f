package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	mathrand "math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/store/pg"
)

const (
	recurringQueue, heavyQueue = "recurring", "heavy"
	// queuedAtOnce is how many jobs of one queued kind a worker usually runs side by side.
	queuedAtOnce = 2
	pollEvery    = 500 * time.Millisecond
	// turn is how long a queued job runs before it goes to the back of its queue, so that long ones do not starve short ones.
	turn = 2 * time.Second
	// failurePause is spent in the job's slot. Otherwise a long queue would be retried at full speed during an outage.
	failurePause = time.Second
	heavyRetry   = 5 * time.Minute
	// stopGrace is how long a worker that stops may take to hand its jobs back.
	stopGrace = 3 * time.Second
)

// args names the row that a queued job is about. Never put a user's text here: erasure does not reach it.
type args struct {
	kind string
	ID   int64 `json:"id,omitempty"`
}

func (a args) Kind() string { return a.kind }

// Run works on jobs until ctx ends and they have stopped.
func Run(ctx context.Context, main *pg.DB, all []Job) error {
	config := &river.Config{
		ID:       rand.Text()[:8], // short, since each row keeps its last 100 workers
		Logger:   slog.New(quieter{slog.Default().Handler()}),
		PollOnly: true, // LISTEN does not work behind a pooler
		// A job of another release stays in its queue for a worker that knows it.
		FetchOnlyKnownKinds: true,
		FetchPollInterval:   pollEvery,
		FetchCooldown:       5 * time.Millisecond,
		// Every call to a store has a time-out of its own, and heartbeats find the dead workers.
		JobTimeout:                  -1,
		CompletedJobRetentionPeriod: 10 * time.Minute,
		Workers:                     river.NewWorkers(),
		Queues:                      map[string]river.QueueConfig{},
	}
	all = append(all, Recurring("enqueue_lost_jobs", time.Minute, func(ctx context.Context) (bool, error) {
		_, err := main.Exec(ctx, "SELECT enqueue_lost_jobs()")
		return false, err
	}))
	beats := &heartbeats{main: main}
	for _, job := range all {
		river.AddWorkerArgs(config.Workers, args{kind: job.name}, &worker{Job: job, beats: beats})
		config.Queues[job.queue] = river.QueueConfig{MaxWorkers: slotsOf(job, len(all))}
		if job.every > 0 {
			config.PeriodicJobs = append(config.PeriodicJobs, job.keepQueued())
		}
	}
	lingering, done := loop.Linger(ctx, stopGrace)
	defer done()
	client, err := river.NewClient(newDriver(lingering, main), config)
	if err != nil {
		return err
	}
	var beating sync.WaitGroup
	defer beating.Wait()
	beating.Go(func() { loop.Poll(ctx, "renew the jobs' leases", beatEvery, beats.beat) })
	if loop.Retry(ctx, "start the jobs", client.Start) == nil {
		<-client.Stopped()
	}
	return nil
}

func slotsOf(job Job, jobs int) int {
	switch job.queue {
	case recurringQueue:
		return jobs // none waits for another
	case heavyQueue:
		return 1
	}
	return job.slots
}

// keepQueued adds a recurring job's one row, unless it exists. That row never completes: it snoozes between runs.
// A periodic job for each run would stop whenever River has no leader, and would forget its schedule with each new one.
func (j Job) keepQueued() *river.PeriodicJob {
	return river.NewPeriodicJob(river.PeriodicInterval(time.Minute), func() (river.JobArgs, *river.InsertOpts) {
		options := &river.InsertOpts{Queue: j.queue, UniqueOpts: river.UniqueOpts{ByState: []rivertype.JobState{
			rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable, rivertype.JobStateRunning, rivertype.JobStateScheduled,
		}}}
		if j.queue == heavyQueue {
			options.ScheduledAt = time.Now().Add(j.every/2 + mathrand.N(j.every/2)) // so that they do not all fall due together
		}
		return args{kind: j.name}, options
	}, &river.PeriodicJobOpts{RunOnStart: true})
}

type worker struct {
	river.WorkerDefaults[args]
	Job
	beats    *heartbeats
	failures atomic.Int64
}

// Work snoozes after a failure, and does not return it. River would discard the job after enough
// attempts, and would store each error, which may quote a user's text.
func (w *worker) Work(ctx context.Context, row *river.Job[args]) error {
	// A restore can queue a job again while it still runs here, and a step is not safe to call from two goroutines.
	key := args{w.name, row.Args.ID}
	if _, isRunning := w.beats.running.LoadOrStore(key, row.ID); isRunning {
		return river.JobSnooze(failurePause)
	}
	defer w.beats.running.Delete(key)
	for began := time.Now(); w.every > 0 || time.Since(began) < turn; {
		var more bool
		err := fault.Catch(func() (err error) {
			more, err = w.step(ctx, row.Args.ID)
			return err
		})
		if ctx.Err() != nil {
			break
		}
		if pause, isLater := errors.AsType[Later](err); isLater {
			return river.JobSnooze(max(0, time.Duration(pause)))
		}
		w.log(ctx, err)
		switch {
		case err != nil:
			loop.Pause(ctx, failurePause)
			return river.JobSnooze(w.retryAfter)
		case more:
		case w.every > 0:
			return river.JobSnooze(w.every)
		default:
			return nil
		}
	}
	return river.JobSnooze(0)
}

// log reports the first failure and the recovery, so that an outage does not flood the log.
func (w *worker) log(ctx context.Context, err error) {
	if err != nil {
		if w.failures.Add(1) == 1 {
			slog.WarnContext(ctx, "failing, will keep trying", "work", w.name, "error", err)
		}
	} else if failures := w.failures.Swap(0); failures > 0 {
		slog.InfoContext(ctx, "recovered", "work", w.name, "failures", failures)
	}
}

// quieter lowers River's lines by one level. It logs each failed poll as an error, and its routine as information.
type quieter struct{ slog.Handler }

const oneLevel = slog.LevelError - slog.LevelWarn

func (q quieter) Enabled(ctx context.Context, level slog.Level) bool {
	return q.Handler.Enabled(ctx, level-oneLevel)
}

func (q quieter) Handle(ctx context.Context, line slog.Record) error {
	line.Level -= oneLevel
	return q.Handler.Handle(ctx, line)
}
