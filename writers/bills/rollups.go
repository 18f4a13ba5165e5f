package bills

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/bills/db"
	"github.com/refract/refract/writers/txn"
)

// addToRollups takes a time no later than that of the change's event. A repair has no event, and gives 1970.
func addToRollups(ctx context.Context, tx pg.Conn, routes *shard.Routes, changes billing.Rollups, changedAt time.Time) error {
	if len(changes) == 0 {
		return nil
	}
	c := db.AddToRollupsParams{ChangedAt: changedAt}
	for key, totals := range changes {
		c.Shards, c.Merchants = append(c.Shards, shardOfRollup(routes, key)), append(c.Merchants, key.MerchantID)
		c.Times, c.Availables = append(c.Times, time.UnixMilli(key.TradeMillis)), append(c.Availables, time.UnixMilli(key.AvailableBy))
		c.Providers, c.Currencies, c.Kinds = append(c.Providers, key.Provider), append(c.Currencies, string(key.Currency)), append(c.Kinds, string(key.Kind))
		c.Payouts, c.Counts = append(c.Payouts, key.PayoutID), append(c.Counts, totals.Count)
		c.Grosses, c.Discounts, c.Fees = append(c.Grosses, totals.Gross.String()), append(c.Discounts, totals.Discount.String()), append(c.Fees, totals.Fee.String())
	}
	return db.New(tx).AddToRollups(ctx, c)
}

func shardOfRollup(routes *shard.Routes, key billing.RollupKey) int {
	return routes.Of(key.MerchantID).OfBill(key.TradeMillis)
}

// RollupAudit is what a comparison of the rollups with the bills found.
type RollupAudit struct {
	Counted, Stored         int
	Missing, Extra, Changed int
	// Examples describe the first few that are wrong.
	Examples []string
}

func (a RollupAudit) Wrong() int { return a.Missing + a.Extra + a.Changed }

// AuditRollups adds up every merchant's bills. One audit runs at a time, since a repair adds the difference that it found.
func (w Bills) AuditRollups(ctx context.Context, repair bool, report progress.Func) (audit RollupAudit, err error) {
	for ran := false; !ran && err == nil; {
		if ran, err = w.Main.Exclusively(ctx, "audit rollups", func() error { return w.auditAll(ctx, &audit, repair, report) }); !ran && err == nil {
			report("waiting for another audit of the rollups", 0, 0)
			loop.Pause(ctx, time.Second)
		}
	}
	return audit, err
}

// RepairRollups is a job's step.
func (w Bills) RepairRollups(ctx context.Context) (more bool, err error) {
	audit, err := w.AuditRollups(ctx, true, progress.Silent)
	if audit.Wrong() > 0 {
		slog.WarnContext(ctx, "an audit found rollups that differ from their bills, and repairs them", "count", audit.Wrong(), "examples", audit.Examples)
	}
	return false, err
}

// auditAll goes on past a database that is down.
func (w Bills) auditAll(ctx context.Context, audit *RollupAudit, repair bool, report progress.Func) (outage error) {
	for after, done := int64(0), int64(0); ; {
		merchants, err := db.New(w.Main).MerchantsAfter(ctx, after)
		if err != nil || len(merchants) == 0 {
			return cmp.Or(err, outage)
		}
		for _, merchant := range merchants {
			after, done = merchant.ID, done+1
			report("adding up the bills of merchants", done, 0)
			zone, err := billing.Merchant{TimeZone: merchant.TimeZone}.Zone()
			if err == nil {
				err = w.auditOne(ctx, audit, merchant.ID, zone, repair)
			}
			if outage = cmp.Or(outage, err); err != nil && !w.Shards.Spares(err) {
				return err
			}
		}
	}
}

func (w Bills) auditOne(ctx context.Context, audit *RollupAudit, merchant billing.MerchantID, zone *time.Location, repair bool) error {
	recounts, err := w.Shards.Recount(ctx, merchant, zone)
	if err != nil {
		return err
	}
	routes, err := w.Shards.Routes(ctx)
	if err != nil {
		return err
	}
	for _, recount := range recounts {
		differences := audit.compare(recount)
		if !repair {
			continue
		}
		// A move fails the repair. Following it could add a difference twice.
		for keys := range slices.Chunk(slices.Collect(maps.Keys(differences)), MaxBatch) {
			if err := txn.InShards(ctx, routes, keys, func(key billing.RollupKey) int { return shardOfRollup(routes, key) }, func(tx *txn.Tx, part shard.Part[billing.RollupKey]) error {
				return addToRollups(ctx, tx.Conn, routes, lo.PickByKeys(differences, part.Things), time.Unix(0, 0))
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// compare returns what must be added to the stored rollups.
func (a *RollupAudit) compare(recount shard.Recount) billing.Rollups {
	a.Counted, a.Stored = a.Counted+len(recount.Counted), a.Stored+len(recount.Stored)
	differences := billing.Tally[billing.RollupKey]{}
	for sign, rollups := range map[int]billing.Rollups{1: recount.Counted, -1: recount.Stored} {
		for key, totals := range rollups {
			differences.Add(key, totals, sign)
		}
	}
	maps.DeleteFunc(differences, func(_ billing.RollupKey, difference *billing.Totals) bool { return difference.IsZero() })
	for key, difference := range differences {
		switch {
		case recount.Stored[key] == nil:
			a.Missing++
		case recount.Counted[key] == nil:
			a.Extra++
		default:
			a.Changed++
		}
		if len(a.Examples) < 10 {
			a.Examples = append(a.Examples, fmt.Sprintf("%s, %s from %s: the bills' net is %s %s more", ident.Merchant.Format(key.MerchantID), key.Kind,
				time.UnixMilli(key.TradeMillis).UTC().Format(time.RFC3339), key.Currency.Total(difference.Net()).Amount, key.Currency))
		}
	}
	return billing.Rollups(differences)
}

// FillRollups finishes a migration that asks for the stored bills to be added up.
func (w Bills) FillRollups(ctx context.Context) error {
	isFilled := false
	for _, database := range w.Shards.Databases {
		isAsked, err := db.New(database).HasRollupsToFill(ctx)
		if err == nil && isAsked && !isFilled {
			_, err = w.AuditRollups(ctx, true, progress.Silent)
			isFilled = true
		}
		if err == nil && isAsked {
			err = db.New(database).FinishFillingRollups(ctx)
		}
		if err != nil {
			return fmt.Errorf("add up the bills of %s: %w", database.Name(), err)
		}
	}
	return nil
}
