package projections

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/projections/db"
)

const (
	auditEvery = time.Hour
	// auditRetry is when an audit that failed, died or met a stalled pipeline is begun again.
	auditRetry = 5 * time.Minute
)

var (
	drifted    = telemetry.Counter("drift_total", "Documents that an audit found wrong: missing, extra or changed.", "projection", "kind")
	driftRatio = telemetry.Gauge("drift_ratio", "The share of the documents compared that this worker's last audit found wrong.", "projection")
)

// Audited returns the generations in use that can be compared with an owner.
func (e Engine) Audited(ctx context.Context) ([]Copy, error) {
	copies, err := e.InUse(ctx)
	return each.Where(copies, func(c Copy) bool { return c.resetter() == nil && !c.Outdated() }), err
}

// Audit compares a generation with its owner.
func (e Engine) Audit(ctx context.Context, c Copy, mend bool, report progress.Func) (Findings, error) {
	findings, err := c.audit(ctx, AuditOptions{Mend: mend, limit: e.AuditLimit}, report)
	if err != nil {
		return findings, fmt.Errorf("audit %s: %w", c.Name(), err)
	}
	for kind, count := range findings.Drift {
		drifted.WithLabelValues(c.Layout.Name, string(kind)).Add(float64(count))
	}
	driftRatio.WithLabelValues(c.Layout.Name).Set(float64(findings.Wrong()) / float64(max(1, findings.Owner.Count+int64(findings.Drift[Extra]))))
	return findings, nil
}

// AuditNextDue runs one projection's hourly audit, in one worker, and reports whether any was due.
func (e Engine) AuditNextDue(ctx context.Context) (worked bool, err error) {
	_, err = e.Main.Alone(ctx, "audit", func() error {
		copies, err := e.Audited(ctx)
		if err != nil {
			return err
		}
		byName, schedule := each.By(copies, func(c Copy) string { return c.Layout.Name }), db.New(e.Main)
		due, err := schedule.DueAudits(ctx, slices.Collect(maps.Keys(byName)), auditEvery.Seconds())
		if worked = len(due) > 0; err != nil || !worked {
			return err
		}
		if err := schedule.PutOffAudit(ctx, auditRetry.Seconds(), due[0]); err != nil {
			return err
		}
		findings, err := e.Audit(ctx, byName[due[0]], true, progress.Silent)
		if err != nil {
			return err
		}
		if findings.Wrong() > 0 {
			slog.WarnContext(ctx, "an audit found drift, and queued its repair", "table", findings.Projection, "drift", findings.Drift)
		}
		if findings.Stalled {
			return nil
		}
		return schedule.PutOffAudit(ctx, auditEvery.Seconds(), due[0])
	})
	return worked, err
}
