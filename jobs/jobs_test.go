package jobs_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/jobs"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"), goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}

// startWorker runs only the given jobs, on a pool of its own.
func startWorker(app *apptest.App, all ...jobs.Job) (stop func()) {
	main := app.Open(app.Settings).Main
	return app.Go(func(ctx context.Context) error { return jobs.Run(ctx, main, all) })
}

func awaitState(app *apptest.App, name, state string) {
	app.T.Helper()
	app.Eventually(name+" is "+state, func() bool {
		return app.Number(`SELECT count(*) FROM river_job WHERE kind = $1 AND state::text = $2`, name, state) == 1
	})
}

func TestAFailedJobIsRetriedPastRiversLimitAndItsErrorIsNotStored(t *testing.T) {
	app := apptest.Provide(t, apptest.Migrated)
	app.Exec(`SELECT enqueue_job('flaky', 7); SELECT enqueue_job('of_a_later_release', 1); UPDATE river_job SET max_attempts = 1, queue = 'flaky'`)
	var calls atomic.Int64
	startWorker(app, jobs.Queued("flaky", func(_ context.Context, id int64) (bool, error) {
		assert.EqualValues(t, 7, id)
		switch calls.Add(1) {
		case 1:
			return false, errors.New("a user's text")
		case 2:
			panic("a user's text")
		}
		return calls.Load() < 5, nil
	}))
	awaitState(app, "flaky", "completed")
	require.EqualValues(t, 5, calls.Load())
	require.Zero(t, app.Number(`SELECT count(*) FROM river_job j WHERE j::text LIKE '%a user%'`))
	require.Equal(t, []string{"available"}, app.Texts(`SELECT state::text FROM river_job WHERE kind = 'of_a_later_release'`))
}

func TestLongJobsLetAShortOneThrough(t *testing.T) {
	app := apptest.Provide(t, apptest.Migrated)
	app.Exec(`SELECT enqueue_job('sweep', id) FROM generate_series(1, 3) id`)
	startWorker(app, jobs.Queued("sweep", func(ctx context.Context, id int64) (bool, error) {
		_, err := app.Stores().Main.Exec(ctx, "SELECT pg_sleep(0.05)") // the work of one batch
		return id != 3, err
	}))
	awaitState(app, "sweep", "completed")
}

func TestARecurringJobKeepsItsScheduleAcrossWorkers(t *testing.T) {
	app := apptest.Provide(t, apptest.Migrated)
	var hourly, often atomic.Int64
	count := func(runs *atomic.Int64) jobs.Step {
		return func(context.Context) (bool, error) { runs.Add(1); return false, nil }
	}
	all := []jobs.Job{jobs.Recurring("hourly", time.Hour, count(&hourly)), jobs.Recurring("often", time.Millisecond, count(&often)), jobs.Heavy("heavy", time.Hour, count(&hourly))}
	stop := startWorker(app, all...)
	awaitState(app, "hourly", "scheduled")
	stop()

	before := often.Load()
	startWorker(app, all...)
	startWorker(app, all...)
	app.Eventually("the new workers have run for a while", func() bool { return often.Load() > before+4 })
	app.Exec(`UPDATE river_job SET state = 'running', scheduled_at = now(), attempted_at = now() - interval '1 minute' WHERE kind = 'heavy'`)
	awaitState(app, "heavy", "available")
	require.Equal(t, 1, app.Number(`SELECT count(*) FROM river_job WHERE kind = 'heavy' AND scheduled_at > now() + interval '1 minute'`), "it may have killed its worker")
	require.EqualValues(t, 1, hourly.Load())
	require.Equal(t, []string{"enqueue_lost_jobs", "heavy", "hourly", "often"}, app.Texts(`SELECT kind FROM river_job ORDER BY kind`))
}

func TestOnlyADeadWorkersJobIsTakenOver(t *testing.T) {
	app := apptest.Provide(t, apptest.Migrated, apptest.Impatient)
	var starts atomic.Int64
	job := jobs.Queued("long", func(ctx context.Context, id int64) (bool, error) {
		if id == 1 {
			starts.Add(1)
			<-ctx.Done()
		}
		return false, nil
	})
	app.Exec(`SELECT enqueue_job('long', 1)`)
	stop := startWorker(app, job)
	app.Eventually("the job runs", func() bool { return starts.Load() == 1 })
	app.Exec(`SELECT enqueue_job('long', 2); UPDATE river_job SET state = 'running', attempted_at = now() - interval '1 minute' WHERE kind = 'long'`)
	awaitState(app, "long", "completed")
	require.Zero(t, app.Number(`SELECT count(*) FROM river_job WHERE kind = 'long' AND metadata ? 'snoozes'`), "the live one was not fetched again")
	app.Exec(`UPDATE river_job SET state = 'available' WHERE args ->> 'id' = '1'`) // as a restore would
	app.Eventually("the second run is refused", func() bool {
		return app.Number(`SELECT count(*) FROM river_job WHERE kind = 'long' AND metadata ? 'snoozes'`) == 1
	})
	require.EqualValues(t, 1, starts.Load())

	stop()
	awaitState(app, "long", "available") // handed back at once

	stop = startWorker(app, job)
	app.Eventually("the job runs again", func() bool { return starts.Load() == 2 })
	app.Freeze("postgres")
	defer app.Restore("postgres")
	app.Eventually("the server is seen to hang", func() bool {
		return app.Number(`SELECT count(*) FROM river_job WHERE attempted_at < now() - interval '4 seconds' AND state = 'running'`) > 0
	})
	stop() // returns, though none of River's calls is answered
}

func TestAnErasureWhoseJobWasLostIsQueuedAgain(t *testing.T) {
	app := apptest.Start(t)
	ana := app.SignUp("ana")
	app.StopWorkers()
	ana.DeleteAccount()
	app.Exec(`UPDATE river_job SET state = 'completed', finalized_at = now() WHERE kind IN ('erase_account', 'sweep_search')`)
	app.StartWorkers()
	app.RunNow("enqueue_lost_jobs")
	app.Eventually("the account is erased and swept", func() bool {
		return app.Number(`SELECT (SELECT count(*) FROM erasures) + (SELECT count(*) FROM sweeps)`) == 0
	})
}
