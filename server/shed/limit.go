package shed

import (
	"slices"
	"time"

	"github.com/samber/lo"
)

const (
	// leastLimit is as low as a limit goes, so that a few slow operations do not stop a lane.
	leastLimit = 4
	// leastWindow is how many operations must end, at least, between two changes of a limit.
	leastWindow = 8
	// meanOver is about how many operations perTurn is taken over.
	meanOver = 256
)

// limit finds how many operations can run at once and still be quick. Past what the stores and the cores can take,
// more of them only make each one slower, until they time out.
type limit struct {
	current, most int
	// aim is the median time above which the limit falls.
	aim time.Duration
	// unloaded is the median time with little running. Work that is slow even then gets a higher aim.
	unloaded time.Duration
	// perTurn is the mean time from one turn to the next, while there is a queue.
	perTurn time.Duration
	seen    int

	// The rest is about the operations since the last change.
	window   []time.Duration
	peak     int
	hadQueue bool
}

// observe takes an operation's time, and how many ran beside it. Without a queue, as many as the limit could have.
func (l *limit) observe(took time.Duration, load Load) {
	sideBySide := lo.Ternary(load.Queued > 0, load.Running, l.current)
	l.seen = min(l.seen+1, meanOver)
	l.perTurn += (took/time.Duration(sideBySide) - l.perTurn) / time.Duration(l.seen)
	if l.window = append(l.window, took); len(l.window) < max(leastWindow, l.peak) {
		return
	}
	slices.Sort(l.window)
	median := max(1, l.window[len(l.window)/2])
	if l.peak <= leastLimit || median < l.unloaded {
		l.unloaded = median
	}
	switch aim := min(max(l.aim, 2*l.unloaded), 4*l.aim); {
	case median > aim && l.peak > leastLimit:
		l.current = max(leastLimit, int(float64(min(l.current, l.peak))*max(0.5, float64(aim)/float64(median))))
	case median <= aim && l.hadQueue:
		l.current += l.current/4 + 1
	}
	l.current = min(l.current, l.most)
	l.window, l.peak, l.hadQueue = l.window[:0], 0, false
}

// share is how many of the running operations one flow may have.
func (l *limit) share() int { return (l.current + 1) / 2 }
