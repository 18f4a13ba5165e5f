package telemetry

import (
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	lineBurst = 5
	lineEvery = 10 * time.Second
)

// keyAttributes are throttled separately within one message. Each has few values.
var keyAttributes = []string{"work", "store", "consumer", "table", "command"}

// throttle keeps an outage, which every request and stream meets, from flooding the log.
type throttle struct {
	mu    sync.Mutex
	lines map[string]*allowance
}

type allowance struct {
	*rate.Limiter
	suppressed int
}

// admit also returns how many such lines were dropped since the last. Debug lines are never throttled.
func (t *throttle) admit(line slog.Record) (admitted bool, suppressed int) {
	if line.Level < slog.LevelInfo {
		return true, 0
	}
	key := line.Message
	for attr := range line.Attrs {
		if slices.Contains(keyAttributes, attr.Key) {
			key += " " + attr.Value.String()
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines[key] == nil {
		t.lines[key] = &allowance{Limiter: rate.NewLimiter(rate.Every(lineEvery), lineBurst)}
	}
	a := t.lines[key]
	if !a.AllowN(line.Time, 1) {
		a.suppressed++
		return false, 0
	}
	suppressed, a.suppressed = a.suppressed, 0
	return true, suppressed
}
