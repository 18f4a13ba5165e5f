package apptest

// RunNow brings some jobs' next run forward. It does not wait for the run.
func (a *App) RunNow(names ...string) {
	a.T.Helper()
	for _, name := range names {
		a.Eventually(name+" waits in its queue", func() bool {
			return a.Number(`WITH due AS (
				UPDATE river_job SET state = 'available', scheduled_at = now() WHERE kind = $1 AND state IN ('available', 'scheduled') RETURNING 1
			) SELECT count(*) FROM due`, name) > 0
		})
	}
}

// AwaitFirstJobRuns waits until each recurring job has run once. Their first runs come a few seconds after the workers start.
func (a *App) AwaitFirstJobRuns() {
	a.T.Helper()
	a.Eventually("each recurring job has run once", func() bool {
		return a.Number(`SELECT coalesce(bool_and(metadata ? 'snoozes'), false)::int FROM river_job WHERE queue = 'recurring'`) == 1
	})
}
