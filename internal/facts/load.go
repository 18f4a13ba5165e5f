package facts

import (
	"context"
	"maps"

	"github.com/refract/refract/internal/store/pg"
)

// Load runs a function on facts straight from PostgreSQL, and uses no memory. Writers call it inside their transaction.
// Each statement reads all decisive facts again, so they share a snapshot even at READ COMMITTED.
func Load[T any](ctx context.Context, conn pg.Conn, read func(*View) T) (result T, err error) {
	v, asked := newView(nil), wants{}
	v.held = map[key]any{}
	for result = read(v); v.HasMissed(); result = read(v) {
		maps.DeleteFunc(asked, func(k key, _ string) bool { return !k.isDecisive() })
		maps.Copy(asked, v.missed)
		clear(v.missed)
		if err := v.loadAtOnce(ctx, conn, asked); err != nil {
			return *new(T), err
		}
	}
	return result, nil
}

func (v *View) loadAtOnce(ctx context.Context, conn pg.Conn, asked wants) error {
	var now Moment
	statement, arguments, targets := "SELECT statement_timestamp(), pg_current_snapshot()", []any{}, []any{&now.At, &now.Snapshot}
	groups := asked.byKind()
	for _, g := range groups {
		statement += ", " + g.expression(len(arguments)+1)
		arguments, targets = append(arguments, g.arguments...), append(targets, g)
	}
	if err := conn.QueryRow(ctx, statement, arguments...).Scan(targets...); err != nil {
		return err
	}
	collect(groups, v.held)
	v.reach(now)
	return nil
}
