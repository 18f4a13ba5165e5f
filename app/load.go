package app

import (
	"context"
	"encoding/json"

	"github.com/refract/refract/internal/processes"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/server/shed"
)

var (
	poolWaits       = telemetry.Counter("pool_waits_total", "Calls to PostgreSQL that found no free connection.", "store")
	poolWaitSeconds = telemetry.Counter("pool_wait_seconds_total", "How long they waited for one.", "store")
)

// Load is how busy a process was at its last report.
type Load struct {
	Process string `json:"process,omitempty"`
	// Lanes is empty for a worker.
	Lanes []shed.Load `json:"lanes"`
	// Pools counts from the process's start, by database.
	Pools map[string]PoolWaits `json:"poolWaits"`
}

type PoolWaits struct {
	Count   int64   `json:"count"`
	Seconds float64 `json:"seconds"`
}

// announce reports this process and its load until ctx ends, and keeps the pools' metrics current.
func (s *Stores) announce(ctx context.Context, role string, lanes func() []shed.Load) {
	pools := map[string]PoolWaits{}
	processes.Announce(ctx, role, s.Main, s.Databases, func() Load {
		for _, database := range s.Databases {
			name := database.Name()
			count, waited := database.PoolWaits()
			poolWaits.WithLabelValues(name).Add(float64(count - pools[name].Count))
			poolWaitSeconds.WithLabelValues(name).Add(waited.Seconds() - pools[name].Seconds)
			pools[name] = PoolWaits{count, waited.Seconds()}
		}
		return Load{Lanes: lanes(), Pools: pools}
	})
}

func (s *Stores) loads(ctx context.Context) ([]Load, error) {
	running, err := processes.Running(ctx, s.Main)
	loads := make([]Load, len(running))
	for i, process := range running {
		if err := json.Unmarshal(process.Load, &loads[i]); err != nil {
			return nil, err
		}
		loads[i].Process = process.Name
	}
	return loads, err
}
