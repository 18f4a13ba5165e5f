package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/samber/lo"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/projections"
)

type auditCommand struct {
	Repair bool       `help:"Also repair what is wrong."`
	Report report     `embed:""`
	Stack  localStack `embed:""`
}

type audited struct {
	projections.Findings
	// Remaining counts the documents that are still wrong.
	Remaining int `json:"remaining"`
}

func (c auditCommand) Run(ctx context.Context) error {
	return c.Stack.with(func(stores *app.Stores) error {
		audits, failures := metered(func(report progress.Func) ([]audited, error) {
			audits, failures := c.auditAll(ctx, stores.Engine(), report)
			rollups, err := stores.Writers().Bills.AuditRollups(ctx, c.Repair, report)
			if err != nil {
				return audits, errors.Join(failures, fmt.Errorf("audit the rollups: %w", err))
			}
			return append(audits, audited{Remaining: lo.Ternary(c.Repair, 0, rollups.Wrong()), Findings: projections.Findings{
				Projection: "rollups", OneIn: 1, Source: projections.Tally{Count: int64(rollups.Counted)}, Table: projections.Tally{Count: int64(rollups.Stored)},
				Drift:    map[projections.Drift]int{projections.Missing: rollups.Missing, projections.Extra: rollups.Extra, projections.Changed: rollups.Changed},
				Examples: append([]string{}, rollups.Examples...),
			}}), failures
		})
		if len(audits) == 0 {
			return failures
		}
		remaining := lo.SumBy(audits, func(a audited) int { return a.Remaining })
		err := c.Report.print(audits, func(w io.Writer) { describeAudits(w, audits) })
		switch {
		case err != nil || remaining == 0:
		case c.Repair:
			err = fmt.Errorf("%s still in the repair queue", plural(remaining, "document is", "documents are"))
		default:
			err = fmt.Errorf("%s drifted: fix that with --repair", plural(remaining, "document has", "documents have"))
		}
		return errors.Join(failures, err)
	})
}

// auditAll continues after a failure, so that one store's outage does not hide another's drift.
func (c auditCommand) auditAll(ctx context.Context, engine projections.Engine, report progress.Func) (audits []audited, failures error) {
	inUse, failures := engine.InUse(ctx)
	for _, table := range lo.Filter(inUse, func(c projections.Copy, _ int) bool { return c.Outdated() }) {
		failures = errors.Join(failures, fmt.Errorf("%s has another shape, and cannot be audited: run refract rebuild %s", table.Name(), table.Layout.Name))
	}
	copies, err := engine.Audited(ctx)
	failures = cmp.Or(err, failures)
	for _, table := range copies {
		findings, err := engine.Audit(ctx, table, c.Repair, report)
		audit := audited{findings, findings.Wrong()}
		if err == nil && c.Repair {
			audit.Remaining, err = engine.RepairAll(ctx, table, report)
		}
		if failures = errors.Join(failures, err); err == nil {
			audits = append(audits, audit)
		}
	}
	return audits, failures
}

func describeAudits(w io.Writer, audits []audited) {
	fmt.Fprintln(w, "PROJECTION\tOWNER\tDIGEST\tPROJECTED\tDIGEST\tMISSING\tEXTRA\tCHANGED\tIN FLIGHT\tREMAINING")
	for _, a := range audits {
		fmt.Fprintf(w, "%s\t%d\t%s\t%d\t%s\t%d\t%d\t%d\t%d\t%d\n", a.Projection, a.Source.Count, a.Source.Digest, a.Table.Count, a.Table.Digest,
			a.Drift[projections.Missing], a.Drift[projections.Extra], a.Drift[projections.Changed], a.InFlight, a.Remaining)
	}
	for _, a := range audits {
		if a.OneIn > 1 {
			fmt.Fprintf(w, "%s: one part in %d was compared, and the next audit takes the next unless drift remains\n", a.Projection, a.OneIn)
		}
		if a.Stalled {
			fmt.Fprintf(w, "%s: its consumer is behind, so what is missing or older counts as in flight\n", a.Projection)
		}
		for _, example := range a.Examples {
			fmt.Fprintf(w, "%s: %s\n", a.Projection, example)
		}
	}
}
