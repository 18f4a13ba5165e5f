package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/refract/refract/internal/loop"
)

const (
	soakPerSecond = 50
	// A soak has six periods, a seventh while vacuum is held back, and an eighth under a burst.
	periods, samplesPerPeriod = 6, 10
	// tolerance is how far above the third period's mean the sixth's may lie. The first two warm up.
	tolerance = 1.25
)

// soak keeps sent events for a fifteenth of its duration, so that the outbox reaches a steady size.
func soak(ctx context.Context, on stack, o options) error {
	c, err := startCluster(ctx, on, "soak", map[string]string{"REFRACT_OUTBOX_RETENTION": (o.soak / 15).String()})
	defer c.close()
	if err != nil {
		return err
	}
	w, err := populate(ctx, c, o.seed, o.writes)
	if err != nil {
		return err
	}
	var means []map[string]float64
	watch := func() error {
		mean := map[string]float64{}
		for range samplesPerPeriod {
			loop.Pause(ctx, o.soak/periods/samplesPerPeriod)
			if err := c.sample(ctx, func(name string, value float64) { mean[name] += value / samplesPerPeriod }); err != nil {
				return err
			}
		}
		means = append(means, mean)
		fmt.Printf("Period %d of %d is over.\n", len(means), periods+2)
		return nil
	}
	if err := w.work(ctx, soakPerSecond, func() error {
		for range periods {
			if err := watch(); err != nil {
				return err
			}
		}
		if err := c.holdingVacuum(ctx, watch); err != nil {
			return err
		}
		return w.burst(ctx, watch)
	}); err != nil {
		return err
	}
	var result outcome
	err = result.judge(ctx, w)
	fmt.Printf("seed %d: %s\n", o.seed, result.line())
	for _, name := range slices.Sorted(maps.Keys(means[0])) {
		fmt.Printf("%-28s", name)
		for _, mean := range means {
			fmt.Printf("%9.1f", mean[name])
		}
		if fmt.Println(); name != waiting && means[periods-1][name] > tolerance*means[2][name] {
			err = errors.Join(err, fmt.Errorf("%s did not stay level", name))
		}
	}
	if means[periods][waiting] > 1000 {
		err = errors.Join(err, errors.New("the relay fell behind while vacuum was held back"))
	}
	return errors.Join(err, result.verdict(false))
}

const waiting = "oldest unsent event, ms"

var gauges = map[string]struct {
	name string
	unit float64
}{"go_goroutines": {"goroutines", 1}, "process_resident_memory_bytes": {"memory, MB", 1e6}, "process_open_fds": {"sockets and files", 1}}

var gaugeLine = regexp.MustCompile(`(?m)^(\w+) (\S+)$`)

// sample adds up the two processes of each role.
func (c *cluster) sample(ctx context.Context, add func(name string, value float64)) error {
	for _, p := range c.processes() {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.Admin.Addr()+"/metrics", nil)
		if err != nil {
			return err
		}
		metrics, err := fetch(request)
		if err != nil {
			return err
		}
		for _, line := range gaugeLine.FindAllStringSubmatch(string(metrics), -1) {
			value, _ := strconv.ParseFloat(line[2], 64)
			if gauge, ok := gauges[line[1]]; ok {
				add(p.role+": "+gauge.name, value/gauge.unit)
			}
		}
	}
	var connections, rows, size, age float64
	err := c.SQL(ctx, "postgres", `SELECT (SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()), count(*), pg_total_relation_size('outbox') / 1e3,
		coalesce(extract(epoch FROM clock_timestamp() - min(created_at) FILTER (WHERE sent_at IS NULL)) * 1000, 0) FROM outbox`, &connections, &rows, &size, &age)
	for name, value := range map[string]float64{"PostgreSQL connections": connections, "outbox rows": rows, "outbox, KB": size, waiting: age} {
		add(name, value)
	}
	return err
}

// holdingVacuum keeps a snapshot open, so that no dead row can be removed.
func (c *cluster) holdingVacuum(ctx context.Context, meanwhile func() error) error {
	conn, err := pgx.Connect(ctx, c.Stores["postgres"].String())
	if err != nil {
		return err
	}
	if _, err = conn.Exec(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM outbox"); err == nil {
		err = meanwhile()
	}
	return cmp.Or(err, conn.Close(ctx))
}
