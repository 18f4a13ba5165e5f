package explain

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/refract/refract/app"
	"github.com/refract/refract/app/explain/db"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
)

// overdueAfter is how long a window's check may be due before that counts as broken.
const overdueAfter = time.Minute

// Bill follows a bill from its shard to the index, and to its reconciliation window.
func Bill(ctx context.Context, stores *app.Stores, key billing.Key) (Explanation, error) {
	e := Explanation{Place: "the list of bills", Bill: key.GlobalID(), Shown: true}
	merchant := ident.Merchant.Format(key.MerchantID)
	found, err := stores.Shards.Bills(ctx, []billing.Key{key})
	if err != nil {
		return e, err
	}
	if len(found.Rows) == 0 {
		e.need("recorded", holds("%s has no bill with the trade id %q", merchant, key.TradeID).
			but("It never came, or is on its way, held or parked. See which with: refract status, and: refract deadletters list"))
		return e, nil
	}
	bill := found.Rows[0]
	routes, err := stores.Shards.Routes(ctx)
	if err != nil {
		return e, err
	}
	number := routes.OfClaim(shard.ClaimOf(bill))
	database, err := routes.Database(number)
	if err != nil {
		return e, err
	}
	recorded := holds("it is %s at revision %d, in shard %d of %s", bill.Status, bill.Revision, number, database.Name())
	if bill.IsWithdrawn() {
		recorded = recorded.but(byDesign + "the import that brought it was undone.")
	}
	e.need("recorded", recorded)
	// A bill does not keep the time when it was written.
	written := trail{database, event.Bills, merchant, 0, object{"trades": []event.Trade{{ID: bill.TradeID, Revision: bill.Revision}}}, time.Time{}}
	indexed, err := e.intoTable(ctx, stores, written, "bills", docstore.Ref{ID: e.Bill, Route: merchant})
	e.Shown = e.Shown && !indexed.isAbsent // the shards answer for an index that is down, and confirm each bill
	window, unread := windowOf(ctx, stores, bill, written.await(ctx, stores, stores.Reconciler()))
	e.add("window", window)
	return e, cmp.Or(err, unread)
}

func windowOf(ctx context.Context, stores *app.Stores, bill billing.Bill, behind error) (Link, error) {
	home, window := shard.Home(bill.MerchantID), billing.WindowAt(bill.MerchantID, bill.TradeTime())
	rows, err := shard.From(ctx, stores.Shards, home, func(conn pg.Conn) ([]db.WindowRow, error) {
		return db.New(conn).Window(ctx, db.WindowParams{Shard: home, MerchantID: bill.MerchantID, StartsAt: window.Start(), TradeID: bill.TradeID})
	})
	name := fmt.Sprintf("the hour from %s", stamp(window.Start()))
	switch {
	case len(rows) == 0 && behind != nil:
		return holds("%s has no window: %v", name, behind).but(noConsumer), err
	case len(rows) == 0:
		return holds("%s has no window", name).but("Run: refract reconcile --merchant %s --from %s --to %s", ident.Merchant.Format(bill.MerchantID), stamp(window.Start()), stamp(window.End())), err
	}
	switch w := rows[0]; {
	case len(w.Discrepancies) > 0:
		return holds("%s has its open %s", name, strings.Join(w.Discrepancies, " and ")).but("Correct the bill or the upstream trade, or have a member resolve the discrepancy."), nil
	case w.DueAt != nil && time.Since(*w.DueAt) > overdueAfter:
		return holds("the check of %s has been due since %s", name, stamp(*w.DueAt)).but("No worker is checking windows. See why with: refract status"), nil
	case w.DueAt != nil || w.CheckedAt == nil:
		return holds("%s is waiting for its check", name), nil
	default:
		return holds("%s was %s at %s, with no open discrepancy of this bill", name, w.Status, stamp(*w.CheckedAt)), nil
	}
}
