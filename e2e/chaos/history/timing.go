package history

import (
	"slices"
	"time"
)

// Promptly is P5's limit for an answer. It is also the time that a delta is allowed on its way.
const Promptly = 2 * time.Second

func (s Span) overlaps(other Span) bool { return s.Begin <= other.End && s.End >= other.Begin }

// WaitsInOutages returns how long each request took that met one store's outage, and no other fault.
func WaitsInOutages(h *History) (waits []time.Duration) {
	for _, wait := range h.Waits {
		meets := func(oneStoreDown bool) bool {
			return slices.ContainsFunc(h.Episodes, func(e Episode) bool { return e.OneStoreDown == oneStoreDown && e.overlaps(wait) })
		}
		if meets(true) && !meets(false) {
			waits = append(waits, wait.End-wait.Begin)
		}
	}
	return waits
}

// datePushes says when what a delta shows must have been true: just before it came, or during a fault that may have held it up.
func datePushes(h *History) {
	for _, read := range h.Reads {
		if !read.Pushed {
			continue
		}
		onItsWay := Span{read.End - Promptly, read.End}
		if i := slices.IndexFunc(h.Episodes, func(e Episode) bool { return e.SlowsServers && e.overlaps(onItsWay) }); i >= 0 {
			onItsWay.Begin = min(onItsWay.Begin, h.Episodes[i].Begin-Promptly)
		}
		for i := range read.Posts {
			read.Posts[i].Begin = max(read.Begin, onItsWay.Begin)
		}
	}
}
