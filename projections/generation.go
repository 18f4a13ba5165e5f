package projections

import (
	"context"
	"encoding/json"
	"time"

	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/restore"
	"github.com/refract/refract/relay"
)

// State is a generation's stage of life.
type State string

const (
	Building State = "BUILDING"
	Active   State = "ACTIVE"
	// Previous is kept current, for a rollback.
	Previous State = "PREVIOUS"
	// Retired is waiting to be dropped.
	Retired State = "RETIRED"
)

// Generation is one table of a projection.
type Generation struct {
	docstore.Generation
	Layout docstore.Layout
	State  State
	// Filled counts the entities that its rebuild has backfilled.
	Filled     int64
	checkpoint json.RawMessage
}

// Outdated says that this release builds documents of another shape, so the projection needs a rebuild.
func (g Generation) Outdated() bool { return g.Shape != g.Layout.Shape }

// Kept says that this release's workers keep it current.
func (g Generation) Kept() bool { return g.State != Retired && g.Layout.Fits(g.Generation) }

// Copy is a generation with the operations on its table.
type Copy struct {
	Generation
	table
}

type table interface {
	Name() string
	Store() string
	Ready(context.Context) (bool, error)
	// Consumer has no topics where the table is filled on demand.
	Consumer() relay.Consumer
	// Versions returns some documents as stored, and as they would be built from PostgreSQL now. It leaves out absent ones.
	Versions(ctx context.Context, refs ...docstore.Ref) (stored, expected map[docstore.Ref]docstore.Stored, err error)
	Checked(context.Context) (bool, error)
	watches() []restore.Watch
	eraIn(context.Context, restore.Watch) (string, error)
	noteEra(ctx context.Context, watch restore.Watch, era string) error
	repairSince(ctx context.Context, since time.Time) (repaired int, err error)
	await(ctx context.Context, limit time.Duration) error
	backfill(ctx context.Context, from json.RawMessage, reached func(json.RawMessage, int) error) error
	audit(ctx context.Context, options AuditOptions, report progress.Func) (Findings, error)
	repair(context.Context, []docstore.Ref) (wrong map[docstore.Ref]bool, err error)
	hasFirstBatch(context.Context) (bool, error)
	drop(context.Context) error
	isOnDemand() bool
}

func (r running[K]) Store() string { return r.Table.Store() }
