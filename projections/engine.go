package projections

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/projections/db"
)

// Engine runs all projections.
type Engine struct {
	Stores
	Projections []Runner
	// AuditLimit is the most documents of a table that an audit compares. Of more, each takes the next part.
	AuditLimit int64
}

// Names lists the projections.
func (e Engine) Names() []string {
	return xslices.Map(e.Projections, func(p Runner) string { return p.Layout().Name })
}

func (e Engine) named(name string) (Runner, error) {
	i := slices.Index(e.Names(), name)
	if i < 0 {
		return nil, fmt.Errorf("there is no projection %q, only %s", name, strings.Join(e.Names(), ", "))
	}
	return e.Projections[i], nil
}

// Copies returns the generations that have a table. A projection that no worker has recorded yet has generation 1.
func (e Engine) Copies(ctx context.Context) (copies []Copy, err error) {
	rows, err := db.New(e.Main).Generations(ctx)
	if err != nil {
		return nil, err
	}
	byName := lo.GroupBy(rows, func(row db.Generation) string { return row.Projection })
	for _, p := range e.Projections {
		layout := p.Layout()
		if byName[layout.Name] == nil {
			copies = append(copies, p.at(e.Stores, Generation{Generation: layout.First(), Layout: layout, State: Active}))
		}
		for _, row := range byName[layout.Name] {
			g := docstore.Generation{Number: row.Number, Shape: row.Shape}
			copies = append(copies, p.at(e.Stores, Generation{g, layout, State(row.State), row.Filled, row.Checkpoint}))
		}
	}
	return copies, nil
}

// Refresh builds some entities again in every generation of a projection that is kept, for a change that has no event.
func Refresh[K comparable](ctx context.Context, e Engine, p Projection[K], keys []K) error {
	copies, err := e.Copies(ctx)
	for _, c := range lo.Filter(copies, func(c Copy, _ int) bool { return c.Layout.Name == p.Layout().Name && c.Kept() }) {
		r := running[K]{p, e.Stores, c.Generation.Generation}
		if err := r.update(r.on(ctx), keys); err != nil {
			return err
		}
	}
	return err
}

// InUse returns the active generations.
func (e Engine) InUse(ctx context.Context) ([]Copy, error) {
	copies, err := e.Copies(ctx)
	return lo.Filter(copies, func(c Copy, _ int) bool { return c.State == Active }), err
}

// record stores the first generation of each projection that has none, and with it the shape that it is built with.
func (e Engine) record(ctx context.Context) error {
	return db.New(e.Main).RecordFirst(ctx, e.Names(), xslices.Map(e.Projections, func(p Runner) int { return p.Layout().Shape }))
}
