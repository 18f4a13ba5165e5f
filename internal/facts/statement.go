package facts

import (
	"fmt"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/telemetry"
)

var loaded = telemetry.Counter("facts_loaded_total", "Facts that were read from PostgreSQL, by their kind.", "kind")

// column is one part of a key, as a query sees it.
type column struct {
	name, sqlType string
	values        func([]key, wants) any
}

var columns = []column{
	{"id", "bigint", numbers(func(k key) int64 { return k.id })},
	{"other", "bigint", numbers(func(k key) int64 { return k.other })},
	{"third", "bigint", numbers(func(k key) int64 { return k.third })},
	{"name", "text", func(keys []key, names wants) any { return xslices.Map(keys, func(k key) string { return names[k] }) }},
}

func numbers(part func(key) int64) func([]key, wants) any {
	return func(keys []key, _ wants) any { return xslices.Map(keys, part) }
}

// expression is an array with the fact of each key, in order and in binary form. The inner SELECT hides the
// parameters from the planner, which would otherwise make a new plan for each short list.
func (d *definition) expression(firstParameter int) string {
	lists := lo.Map(d.columns, func(c column, i int) string {
		return fmt.Sprintf("unnest((SELECT $%d::%s[])) AS %s", firstParameter+i, c.sqlType, c.name)
	})
	return fmt.Sprintf("array_send(ARRAY(SELECT (%s) FROM (SELECT %s) k))", d.query, strings.Join(lists, ", "))
}

// group is the wanted keys of one kind.
type group struct {
	*definition
	keys      []key
	arguments []any
	facts     []any
}

// ScanBytes takes the result of the group's expression.
func (g *group) ScanBytes(encoded []byte) error {
	return fault.Catch(func() error {
		g.facts = g.decode(encoded)
		return nil
	})
}

// byKind returns its groups in a fixed order, so that the same kinds make the same statement.
func (w wants) byKind() (groups []*group) {
	keysOf := make([][]key, len(kinds))
	for k := range w {
		keysOf[k.kind] = append(keysOf[k.kind], k)
	}
	for i, keys := range keysOf {
		if len(keys) > 0 {
			g := &group{definition: kinds[i], keys: keys}
			g.arguments = xslices.Map(g.columns, func(c column) any { return c.values(keys, w) })
			groups = append(groups, g)
		}
	}
	return groups
}

// collect adds what was scanned into the groups.
func collect(groups []*group, into map[key]any) {
	for _, g := range groups {
		loaded.WithLabelValues(g.name).Add(float64(len(g.keys)))
		for i, k := range g.keys {
			if into[k] = g.facts[i]; g.split != nil {
				into[k] = g.split(k, into[k], into)
			}
		}
	}
}
