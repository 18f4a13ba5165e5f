package app

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/projections"
)

const watchEvery = 15 * time.Second

var (
	storeUp        = telemetry.Gauge("store_up", "Whether a store answers a ping.", "store")
	outboxPending  = telemetry.Gauge("outbox_pending", "Events that an outbox has yet to send.", "database")
	outboxOldest   = telemetry.Gauge("outbox_oldest_seconds", "The age of the oldest of them.", "database")
	consumerLag    = telemetry.Gauge("consumer_lag", "Messages that a consumer has yet to commit.", "consumer")
	deadLetters    = telemetry.Gauge("dead_letters", "Messages that are parked.")
	heldOldest     = telemetry.Gauge("held_oldest_seconds", "The age of the oldest message that a consumer holds for later.", "consumer")
	windowsOverdue = telemetry.Gauge("windows_overdue_seconds", "How long the reconciliation window that has waited longest has been due.")
	repairsQueued  = telemetry.Gauge("repairs_queued", "Documents in a table's repair queue.", "table")
	tableReady     = telemetry.Gauge("projection_ready", "Whether a projection's active table is backfilled.", "projection")
	tableInDoubt   = telemetry.Gauge("projection_in_doubt", "Whether a projection has yet to be checked after PostgreSQL restarted, failed over or was restored.", "projection")
	sweepsOldest   = telemetry.Gauge("sweeps_oldest_seconds", "The age of the oldest sweep that is not done.", "target")
	tableOutdated  = telemetry.Gauge("projection_outdated", "Whether this release needs a projection rebuilt.", "projection")
)

// watchHealth keeps the gauges current until ctx ends, so that a scrape never waits for a store.
func (s *Stores) watchHealth(ctx context.Context) {
	for {
		s.Health(ctx).show()
		if !loop.Pause(ctx, watchEvery) {
			return
		}
	}
}

// show drops the gauges whose value is unknown or whose subject is gone, since an old value would look current.
func (h Health) show() {
	for _, gauge := range []*prometheus.GaugeVec{
		outboxPending, outboxOldest, consumerLag, deadLetters, heldOldest, windowsOverdue, sweepsOldest, repairsQueued, tableReady, tableInDoubt, tableOutdated,
	} {
		gauge.Reset()
	}
	for _, store := range h.Stores {
		storeUp.WithLabelValues(store.Name).Set(level(store.Up))
	}
	for database, backlog := range h.Outboxes {
		outboxPending.WithLabelValues(database).Set(float64(backlog.Pending))
		outboxOldest.WithLabelValues(database).Set(backlog.OldestSeconds)
	}
	for consumer, lag := range h.Lags {
		consumerLag.WithLabelValues(consumer).Set(float64(lag))
		heldOldest.WithLabelValues(consumer).Set(0)
	}
	for _, holding := range h.Held {
		heldOldest.WithLabelValues(holding.Consumer).Set(holding.OldestSeconds)
	}
	if h.WindowsOverdueSeconds != nil {
		windowsOverdue.WithLabelValues().Set(*h.WindowsOverdueSeconds)
	}
	if h.DeadLetters != nil {
		deadLetters.WithLabelValues().Set(float64(*h.DeadLetters))
	}
	for target, backlog := range h.Sweeps {
		sweepsOldest.WithLabelValues(target).Set(backlog.OldestSeconds)
	}
	for _, g := range h.Generations {
		repairsQueued.WithLabelValues(g.Table).Set(float64(g.Repairs))
		if g.State != projections.Active {
			continue
		}
		if tableOutdated.WithLabelValues(g.Projection).Set(level(g.Outdated)); g.Ready != nil {
			tableReady.WithLabelValues(g.Projection).Set(level(*g.Ready))
			tableInDoubt.WithLabelValues(g.Projection).Set(level(g.InDoubt))
		}
	}
}

func level(is bool) float64 { return lo.Ternary(is, 1.0, 0) }
