package reconcile

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/reconcile/db"
	"github.com/refract/refract/writers/txn"
)

// keepReplaced stores the trades that an import is about to write over.
func keepReplaced(ctx context.Context, tx *txn.Tx, routes *shard.Routes, trades []billing.Trade, stored map[billing.Key]billing.Trade) error {
	var c db.KeepTradesParams
	for _, trade := range trades {
		old, exists := stored[trade.Key]
		if !exists || old.Status == billing.Withdrawn || trade.ImportID == 0 || trade.ImportID == old.ImportID {
			continue
		}
		content, err := json.Marshal(old)
		if err != nil {
			return err
		}
		c.Shards, c.Merchants, c.Trades = append(c.Shards, routes.OfTrade(old.Key)), append(c.Merchants, old.MerchantID), append(c.Trades, old.TradeID)
		c.Imports, c.Contents = append(c.Imports, old.ImportID), append(c.Contents, content)
	}
	if len(c.Trades) == 0 {
		return nil
	}
	return db.New(tx.Deferred()).KeepTrades(ctx, c)
}

// Undo takes back an import's coverage, and those trades of a span that stand as it wrote them. Each becomes what
// it was before, or is withdrawn. The import must be marked as undone.
func (r Reconciler) Undo(ctx context.Context, merchant billing.MerchantID, importID int64, span billing.Span, advance func(trades int)) error {
	undone, err := r.Shards.UndoneImports(ctx, merchant)
	if err != nil {
		return err
	}
	if err := r.atHome(ctx, merchant, func(tx *txn.Tx, home int) error { return db.New(tx).Uncover(ctx, home, merchant, importID) }); err != nil {
		return err
	}
	for after := (billing.Position{Key: span.From.UnixMilli()}); ; {
		rows, err := r.tradesAfter(ctx, merchant, after, span.To, time.Now())
		if err != nil || len(rows) == 0 {
			return err
		}
		after = positionOf(rows[len(rows)-1])
		own := lo.FilterMap(rows, func(row db.TradesAfterRow, _ int) (billing.Trade, bool) {
			return billing.Trade{
				Key: billing.Key{MerchantID: merchant, TradeID: row.TradeID}, Status: billing.Withdrawn, TradeMillis: row.TradeTime.UnixMilli(),
			}, row.ImportID == importID
		})
		earlier, err := r.replaced(ctx, own)
		if err != nil {
			return err
		}
		// Of a key's trades, the last is written.
		earlier = slices.DeleteFunc(earlier, func(t billing.Trade) bool { return slices.Contains(undone, t.ImportID) })
		if _, err := r.write(ctx, slices.Concat(own, earlier), origin{began: time.Now(), undoneImport: importID}); err != nil {
			return err
		}
		advance(len(own))
	}
}

// replaced returns what is kept of some trades, each one's oldest first.
func (r Reconciler) replaced(ctx context.Context, trades []billing.Trade) ([]billing.Trade, error) {
	found, err := shard.Gather(ctx, r.Shards, trades, func(routes *shard.Routes, t billing.Trade) int { return routes.OfTrade(t.Key) },
		func(conn pg.Conn, part shard.Part[billing.Trade]) ([]billing.Trade, error) {
			merchants, ids := shard.Columns(part.Things)
			contents, err := db.New(conn).ReplacedTrades(ctx, part.Shards, merchants, ids)
			kept := make([]billing.Trade, len(contents))
			for i := 0; i < len(kept) && err == nil; i++ {
				err = json.Unmarshal(contents[i], &kept[i])
			}
			return kept, err
		})
	return found.Rows, err
}

// Forget ends an undo. It reopens the windows of its span, and forgets those of its providers that nothing else names, since
// a bill without a provider would wait for their statements for ever.
func (r Reconciler) Forget(ctx context.Context, merchant billing.MerchantID, providers []string, span billing.Span) error {
	inUse, err := shard.Across(ctx, r.Shards, shard.AllOf(merchant), func(conn pg.Conn, shards []int) ([]string, error) {
		return db.New(conn).ProvidersWithBills(ctx, shards, merchant)
	})
	if err != nil {
		return err
	}
	return r.atHome(ctx, merchant, func(tx *txn.Tx, home int) error {
		return db.New(tx).Forget(ctx, db.ForgetParams{Shard: home, MerchantID: merchant, Providers: lo.Without(providers, inUse.Rows...), Start: span.From, Finish: span.To})
	})
}
