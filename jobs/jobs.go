// Package jobs runs background work on River, a job queue in the main database. Its folders hold the work itself.
package jobs

import (
	"context"
	"errors"
	"time"
)

// Job is one kind of background work. It can be cut off at any point, and another worker takes over from one that only
// seems dead. So each step must be safe to repeat, even on two workers at once.
type Job struct {
	// name is the job's kind in river_job, whose rows outlast a release.
	name, queue string
	// every is zero unless the job recurs.
	every, retryAfter time.Duration
	// slots is how many of its queue's jobs a worker runs side by side.
	slots int
	step  func(ctx context.Context, id int64) (more bool, err error)
}

// Step does one batch, and reports whether there may be more. A failed step is retried for ever.
type Step func(context.Context) (more bool, err error)

// Recurring repeats a step until it finds no more, and then pauses. The schedule is stored, so a restart does not change it.
func Recurring(name string, every time.Duration, step Step) Job {
	return Job{name: name, queue: recurringQueue, every: every, step: func(ctx context.Context, _ int64) (bool, error) { return step(ctx) }}
}

// Heavy is Recurring for work that reads a whole table. A worker runs one such job at a time, the first run
// is not at once, and a failed run is retried after five minutes.
func Heavy(name string, every time.Duration, step Step) Job {
	job := Recurring(name, every, step)
	job.queue, job.retryAfter = heavyQueue, heavyRetry
	return job
}

// Queued runs once for each id that the SQL function enqueue_job is given, until its step finds no more.
// Each name has a queue of its own, so that one store's outage holds up no other work.
func Queued(name string, step func(ctx context.Context, id int64) (more bool, err error)) Job {
	return Job{name: name, queue: name, slots: queuedAtOnce, step: step}
}

// AtOnce is for queued work that mostly waits for others.
func (j Job) AtOnce(slots int) Job {
	j.slots = slots
	return j
}

// Later is what a step returns to go on after a pause. It is no failure.
type Later time.Duration

func (l Later) Error() string { return "to go on in " + time.Duration(l).String() }

// All joins steps that each depend on another database. One that fails does not stop the rest.
func All(steps ...Step) Step {
	return func(ctx context.Context) (anyMore bool, failures error) {
		for _, step := range steps {
			more, err := step(ctx)
			anyMore, failures = anyMore || more && err == nil, errors.Join(failures, err)
		}
		if anyMore {
			return true, nil // the failure comes up again once the others are done
		}
		return false, failures
	}
}
