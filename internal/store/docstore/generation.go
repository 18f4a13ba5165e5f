package docstore

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
)

// Layout is what this release knows of a projection's tables.
type Layout struct {
	Name string
	// Shape rises whenever the documents change in a way that needs a rebuild.
	Shape int
	// ServesOlder says that a table of an older shape can be written and read until it is rebuilt. That
	// is for projections that have no fallback: the others count as down, and PostgreSQL answers.
	ServesOlder bool
}

// Generation is one table of a projection, and the shape that it was built with.
type Generation struct{ Number, Shape int }

// First is the generation that a projection begins with.
func (l Layout) First() Generation { return Generation{1, l.Shape} }

// Fits reports whether this release can use a generation.
func (l Layout) Fits(g Generation) bool {
	return g.Shape == l.Shape || l.ServesOlder && g.Shape < l.Shape
}

// Table names a generation's table.
func (l Layout) Table(g Generation) string { return fmt.Sprintf("%s_g%d", l.Name, g.Number) }

// numbersAmong extracts the generation numbers from table names.
func (l Layout) numbersAmong(prefix string, tables []string) (numbers []int) {
	for _, table := range tables {
		if digits, ok := strings.CutPrefix(table, prefix+l.Name+"_g"); ok {
			if number, err := strconv.Atoi(digits); err == nil && number > 0 {
				numbers = append(numbers, number)
			}
		}
	}
	return numbers
}

// Pointers is a process's view of which generation of each projection is active.
type Pointers struct {
	active atomic.Pointer[map[string]Generation]
}

func (p *Pointers) Set(active map[string]Generation) { p.active.Store(&active) }

type pinKey struct{}

// Pin fixes the active generations for a context, so that one request never mixes two.
func (p *Pointers) Pin(ctx context.Context) context.Context {
	return context.WithValue(ctx, pinKey{}, p.active.Load())
}

// At directs every call on a projection's table to one generation, active or not.
func (l Layout) At(ctx context.Context, g Generation) context.Context {
	return context.WithValue(ctx, pinKey{}, &map[string]Generation{l.Name: g})
}

// MarkUnknown makes every table count as down until the next Set. Assuming the first generation could read documents of another shape.
func (p *Pointers) MarkUnknown() { p.active.Store(new(map[string]Generation)) }

// table returns a name that does not exist, if the generation is incompatible.
func (p *Pointers) table(ctx context.Context, l Layout) string { return l.Table(p.generation(ctx, l)) }

func (p *Pointers) usable(ctx context.Context, l Layout) bool { return p.generation(ctx, l).Number > 0 }

func (p *Pointers) generation(ctx context.Context, l Layout) Generation {
	view, pinned := ctx.Value(pinKey{}).(*map[string]Generation)
	if !pinned {
		view = p.active.Load()
	}
	if view == nil {
		return l.First()
	}
	if g := (*view)[l.Name]; l.Fits(g) {
		return g
	}
	return Generation{}
}
