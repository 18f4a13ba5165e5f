package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/server/shed"
)

type statusCommand struct {
	Report report     `embed:""`
	Stack  localStack `embed:""`
}

func (c statusCommand) Run(ctx context.Context) error {
	return c.Stack.with(func(stores *app.Stores) error {
		health := stores.Health(ctx)
		if err := c.Report.print(health, func(w io.Writer) { describeHealth(w, health) }); err != nil {
			return err
		}
		down := lo.FilterMap(health.Stores, func(s app.StoreHealth, _ int) (string, bool) { return s.Name, !s.Up })
		if len(down) > 0 {
			return fmt.Errorf("down: %s", strings.Join(down, ", "))
		}
		return nil
	})
}

func describeHealth(w io.Writer, h app.Health) {
	fmt.Fprintln(w, "STORE\tSTATE\tOUTBOX")
	for _, store := range h.Stores {
		state, detail := "up", ""
		if backlog, has := h.Outboxes[store.Name]; has {
			detail = "empty"
			if backlog.Pending > 0 {
				detail = fmt.Sprintf("%d pending, the oldest for %s", backlog.Pending, time.Duration(backlog.OldestSeconds)*time.Second)
			}
		}
		if !store.Up {
			state, detail = fmt.Sprintf("DOWN (%s)", store.Outage), oneLine(store.Error)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", store.Name, state, detail)
	}
	describeLoads(w, h.Processes)
	lags := maps.Clone(h.Lags)
	if len(h.Generations) > 0 {
		fmt.Fprintln(w, "\nPROJECTION\tTABLE\tSTATE\tLAG\tNOTE")
	}
	for _, g := range h.Generations {
		lag := "-"
		if messages, known := lags[g.Table]; known {
			lag = fmt.Sprint(messages)
		}
		delete(lags, g.Table)
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", g.Projection, g.Table, strings.ToLower(string(g.State)), lag, noteOn(g))
	}
	fmt.Fprintln(w)
	if len(lags) > 0 {
		others := xslices.Map(slices.Sorted(maps.Keys(lags)), func(name string) string { return fmt.Sprint(name, " ", lags[name]) })
		fmt.Fprintln(w, "Lag of the other consumers:", strings.Join(others, ", "))
	}
	describeStalls(w, h)
	for _, target := range slices.Sorted(maps.Keys(h.Sweeps)) {
		if backlog := h.Sweeps[target]; backlog.Queued > 0 {
			fmt.Fprintf(w, "Sweeps of %s: %d, the oldest for %s\n", strings.ToLower(target), backlog.Queued, time.Duration(backlog.OldestSeconds)*time.Second)
		}
	}
	if h.DeadLetters != nil {
		fmt.Fprintln(w, "Dead letters:", *h.DeadLetters)
	}
	for _, unknown := range h.Unknown {
		fmt.Fprintln(w, "Could not read", unknown)
	}
}

func describeLoads(w io.Writer, loads []app.Load) {
	if len(loads) > 0 {
		fmt.Fprintln(w, "\nPROCESS\tRUNNING\tQUEUED\tREFUSED\tPOOL WAITS\tNOTE")
	}
	for _, load := range loads {
		var all shed.Load
		var overloaded []string
		for _, lane := range load.Lanes {
			all.Running, all.Queued, all.Refused = all.Running+lane.Running, all.Queued+lane.Queued, all.Refused+lane.Refused
			if time.Since(lane.LastRefusal) < time.Minute {
				overloaded = append(overloaded, lane.Lane)
			}
		}
		waited := lo.SumBy(lo.Values(load.Pools), func(waits app.PoolWaits) float64 { return waits.Seconds })
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%.1fs\t%s\n", oneLine(load.Process), all.Running, all.Queued, all.Refused, waited,
			lo.Ternary(len(overloaded) > 0, "overloaded in the last minute: "+strings.Join(overloaded, ", "), ""))
	}
}

func describeStalls(w io.Writer, h app.Health) {
	byCause := lo.GroupBy(slices.Sorted(maps.Keys(h.Stalls)), func(name string) string { return h.Stalls[name] })
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		fmt.Fprintf(w, "Stalled: %s: %s\n", strings.Join(byCause[cause], ", "), oneLine(cause))
	}
	for _, held := range h.Held {
		fmt.Fprintf(w, "Held for %s: %s, the oldest for %s: %s\n", held.Consumer, plural(held.Count, "message", "messages"), time.Duration(held.OldestSeconds)*time.Second, oneLine(held.Reason))
	}
	if overdue := time.Duration(lo.FromPtrOr(h.WindowsOverdueSeconds, 0)) * time.Second; overdue >= time.Minute {
		fmt.Fprintln(w, "A reconciliation window is overdue by", overdue)
	}
}

func oneLine(cause string) string { return text.Start(strings.Join(strings.Fields(cause), " "), 400) }

func noteOn(g app.GenerationHealth) string {
	switch {
	case g.State == projections.Building:
		return fmt.Sprintf("%d filled; unless it is running, resume with: refract rebuild %s", g.Filled, g.Projection)
	case g.State == projections.Retired:
		return "drop it with: refract prune " + g.Projection
	case g.InDoubt && g.Ready != nil && *g.Ready:
		return "in doubt: a worker checks it against PostgreSQL"
	case g.Outdated && g.State == projections.Active:
		return "this release needs: refract rebuild " + g.Projection
	case g.Outdated:
		return "of another shape"
	case g.Ready == nil:
		return "its store is down"
	case !*g.Ready:
		return "not ready: a worker backfills it"
	case g.Repairs > 0:
		return fmt.Sprintf("%d to repair", g.Repairs)
	}
	return ""
}
