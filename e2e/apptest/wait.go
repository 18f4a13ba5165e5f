package apptest

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/loop"
)

const (
	// reportAfter is when a wait prints what it is waiting for.
	reportAfter = 15 * time.Second
	// longestWait ends even a wait that makes progress.
	longestWait = 3 * time.Minute
)

// patience is how long a wait may go without progress.
func (a *App) patience() time.Duration {
	build, _ := debug.ReadBuildInfo()
	if _, isTest := a.T.(*testing.T); !isTest || build == nil || slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 2 * time.Minute
	}
	return 45 * time.Second
}

// ReportWait prints what a test is waiting for, unless done is called soon. The test's own log would appear only at its end.
func ReportWait(t testing.TB, what string) (done func() bool) {
	return time.AfterFunc(reportAfter, func() { fmt.Fprintf(os.Stderr, "%s is still waiting until %s\n", t.Name(), what) }).Stop
}

// Eventually waits for a condition, which runs on the test's goroutine.
func (a *App) Eventually(what string, condition func() bool) {
	a.T.Helper()
	a.await(what, func() (bool, string) { return condition(), "" })
}

// await takes any change of the state for progress.
func (a *App) await(what string, check func() (done bool, state string)) {
	a.T.Helper()
	defer ReportWait(a.T, what)()
	began, patience := time.Now(), a.patience()
	changed, last := began, ""
	// The pauses grow, so that polling leaves the processor to the work that is waited for.
	for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, 300*time.Millisecond) {
		done, state := check()
		if done {
			return
		}
		if state != last {
			changed, last = time.Now(), state
		}
		require.True(a.T, time.Since(changed) < patience && time.Since(began) < longestWait, "gave up waiting until %s. %s", what, state)
		loop.Pause(a.T.Context(), pause)
	}
}
