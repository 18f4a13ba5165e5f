package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/projections"
)

type auditCommand struct {
	Repair bool       `help:"Also mend what is wrong."`
	Report report     `embed:""`
	Stack  localStack `embed:""`
}

type audited struct {
	*projections.Findings
	// Remaining counts the documents that are still wrong.
	Remaining int `json:"remaining"`
}

func (c auditCommand) Run(ctx context.Context) error {
	return c.Stack.with(func(stores *app.Stores) error {
		audits, err := metered(func(report progress.Func) ([]audited, error) { return c.auditAll(ctx, stores, report) })
		if err != nil {
			return err
		}
		remaining := 0
		for _, audit := range audits {
			remaining += audit.Remaining
		}
		if err := c.Report.print(audits, func(w io.Writer) { describeAudits(w, audits) }); err != nil || remaining == 0 {
			return err
		}
		if c.Repair {
			return fmt.Errorf("%s still in the repair queue", plural(remaining, "document is", "documents are"))
		}
		return fmt.Errorf("%s drifted: mend that with --repair", plural(remaining, "document has", "documents have"))
	})
}

func (c auditCommand) auditAll(ctx context.Context, stores *app.Stores, report progress.Func) (audits []audited, err error) {
	for _, projection := range stores.Projections() {
		findings, err := projection.Audit(ctx, stores.Stores, c.Repair, report)
		if err != nil {
			return nil, err
		}
		if findings == nil {
			continue
		}
		audit := audited{findings, findings.Wrong()}
		if c.Repair {
			if audit.Remaining, err = repairAll(ctx, projection, stores.Stores, report); err != nil {
				return nil, err
			}
		}
		audits = append(audits, audit)
	}
	return audits, nil
}

// repairAll works through the queue until it is empty, or has stopped shrinking.
func repairAll(ctx context.Context, projection projections.Runner, stores projections.Stores, report progress.Func) (left int, err error) {
	const patience = 10 * time.Second
	for fewest, since := math.MaxInt, time.Now(); time.Since(since) < patience; {
		worked, err := projection.Repair(ctx, stores)
		if err != nil {
			return 0, err
		}
		if left, err = projection.Unrepaired(ctx, stores); err != nil || left == 0 {
			return left, err
		}
		if report("left to repair", int64(left), 0); left < fewest {
			fewest, since = left, time.Now()
		}
		if !worked {
			loop.Pause(ctx, 200*time.Millisecond)
		}
	}
	return left, nil
}

func describeAudits(w io.Writer, audits []audited) {
	fmt.Fprintln(w, "PROJECTION\tOWNER\tDIGEST\tPROJECTED\tDIGEST\tMISSING\tEXTRA\tCHANGED\tIN FLIGHT\tREMAINING")
	for _, a := range audits {
		fmt.Fprintf(w, "%s\t%d\t%s\t%d\t%s\t%d\t%d\t%d\t%d\t%d\n", a.Projection, a.Owner.Count, a.Owner.Digest, a.Table.Count, a.Table.Digest,
			a.Drift[projections.Missing], a.Drift[projections.Extra], a.Drift[projections.Changed], a.InFlight, a.Remaining)
	}
	for _, a := range audits {
		for _, example := range a.Examples {
			fmt.Fprintf(w, "%s: %s\n", a.Projection, example)
		}
	}
}
