package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/chaos/history"
	"github.com/refract/refract/e2e/deploy"
)

// readBooks waits for the workers to check every window, and reads what they found.
func (s *sender) readBooks(ctx context.Context) error {
	w := s.world
	for _, database := range deploy.Databases[1:] {
		if err := await(ctx, func() error {
			var due int // those that an outage has put off need not wait out their minute
			err := w.cluster.SQL(ctx, database, `WITH due AS (UPDATE reconciliations SET due_at = least(due_at, now()) WHERE due_at IS NOT NULL RETURNING 1) SELECT count(*) FROM due`, &due)
			if due > 0 {
				return fmt.Errorf("%d windows of %s do not close", due, database)
			}
			return err
		}); err != nil {
			return err
		}
	}
	for _, merchant := range s.merchants {
		books := history.Books{Merchant: merchant}
		var unread [2]error
		books.Discrepancies, unread[0] = s.statuses(ctx, merchant, "discrepancies", "tradeId", "kind")
		books.Windows, unread[1] = s.statuses(ctx, merchant, "reconciliations", "windowStart")
		if err := cmp.Or(unread[:]...); err != nil {
			return err
		}
		books.End = w.now()
		history.Add(w.history, &w.history.Books, books)
	}
	return nil
}

// statuses reads a merchant's whole list, and names each node by some of its fields.
func (s *sender) statuses(ctx context.Context, merchant, list string, fields ...string) (map[string]string, error) {
	l := newList(", $of: ID!", `merchant(id: $of) { list: `+list+`(%s) { %s } }`, `edges { node { status `+strings.Join(fields, " ")+` } }`, merchant, "list")
	found := map[string]string{}
	return found, await(ctx, func() error {
		_, _, err := s.world.prober.walk(ctx, l, everything, func(_ history.Span, page gjson.Result) {
			for _, node := range page.Get("edges.#.node").Array() {
				found[strings.Join(xslices.Map(fields, func(field string) string { return node.Get(field).Str }), " ")] = node.Get("status").Str
			}
		})
		return err
	})
}
