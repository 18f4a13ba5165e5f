package projections

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/telemetry"
)

var (
	drifted    = telemetry.Counter("drift_total", "Documents that an audit found wrong: missing, extra or changed.", "projection", "kind")
	driftRatio = telemetry.Gauge("drift_ratio", "The share of the documents compared that this worker's last audit found wrong.", "projection")
)

// Audited returns the generations in use that can be compared with PostgreSQL.
func (e Engine) Audited(ctx context.Context) ([]Copy, error) {
	copies, err := e.InUse(ctx)
	return lo.Filter(copies, func(c Copy, _ int) bool { return !c.isOnDemand() && !c.Outdated() }), err
}

// Audit compares a generation with PostgreSQL.
func (e Engine) Audit(ctx context.Context, c Copy, repair bool, report progress.Func) (Findings, error) {
	findings, err := c.audit(ctx, AuditOptions{Repair: repair, limit: e.AuditLimit}, report)
	if err != nil {
		return findings, fmt.Errorf("audit %s: %w", c.Name(), err)
	}
	for kind, count := range findings.Drift {
		drifted.WithLabelValues(c.Layout.Name, string(kind)).Add(float64(count))
	}
	driftRatio.WithLabelValues(c.Layout.Name).Set(float64(findings.Wrong()) / float64(max(1, findings.Source.Count+int64(findings.Drift[Extra]))))
	return findings, nil
}

// Auditor returns the step that audits a projection's generation in use, and queues the repair of any drift.
func (e Engine) Auditor(name string) func(context.Context) (bool, error) {
	return func(ctx context.Context) (bool, error) {
		copies, err := e.Audited(ctx)
		c, isAudited := lo.Find(copies, func(c Copy) bool { return c.Layout.Name == name })
		if err != nil || !isAudited {
			return false, err
		}
		findings, err := e.Audit(ctx, c, true, progress.Silent)
		if err != nil {
			return false, err
		}
		if findings.Wrong() > 0 {
			slog.WarnContext(ctx, "an audit found drift, and queued its repair", "table", findings.Projection, "drift", findings.Drift)
		}
		if findings.Stalled {
			return false, errors.New("the audit could not finish, since the pipeline is stalled")
		}
		return false, nil
	}
}
