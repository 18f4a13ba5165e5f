package shard

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/jackc/pgx/v5"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard/db"
	"github.com/refract/refract/internal/store/pg"
)

// walkSlice bounds one statement of a walk.
const walkSlice = 4000

// Find returns the next page of a query's bills. Each database returns its own first rows, and those are merged.
func (r *Router) Find(ctx context.Context, q billing.Query, after billing.Position, limit int) (Answer[billing.Bill], error) {
	key, from, past, direction := "trade_time", any(time.UnixMilli(after.Key)), ">", "ASC"
	if q.Order.ByGross() {
		key, from = "gross", after.Key
	}
	if q.Order.Descending() {
		past, direction = "<", "DESC"
	}
	found, err := Across(ctx, r, shardsOf(q), func(conn pg.Conn, shards []int) ([]billing.Bill, error) {
		c := matching(q, shards)
		c.require(true, "("+key+", trade_id) "+past+" ($%d, $%d)", from, after.TradeID)
		rows, err := conn.Query(ctx, fmt.Sprintf("SELECT * FROM bills WHERE %s ORDER BY %s %s, trade_id %[3]s LIMIT %d", c, key, direction, limit), c.values...)
		if err != nil {
			return nil, err
		}
		bills, err := pgx.CollectRows(rows, pgx.RowToStructByPos[db.Bill])
		return xslices.Map(bills, billOf), err
	})
	found.Rows = q.Order.First(found.Rows, limit)
	return found, err
}

// Count counts the bills of a query.
func (r *Router) Count(ctx context.Context, q billing.Query) (total int, err error) {
	counts, err := Across(ctx, r, shardsOf(q), func(conn pg.Conn, shards []int) ([]int, error) {
		c, count := matching(q, shards), []int{0}
		return count, conn.QueryRow(ctx, fmt.Sprintf("SELECT count(*) FROM bills WHERE %s", c), c.values...).Scan(&count[0])
	})
	for _, count := range counts.Rows {
		total += count
	}
	return total, err
}

// Walk yields a merchant's bills of a span in slices, the earliest first. Only a
// correction changes a bill's time, so no other is missed or met twice, even across a move.
func (r *Router) Walk(ctx context.Context, merchant billing.MerchantID, fromMillis, toMillis int64) iter.Seq2[[]billing.Bill, error] {
	return func(yield func([]billing.Bill, error) bool) {
		const order = billing.TradeTimeAsc
		for after := (billing.Position{Key: fromMillis}); ; {
			found, err := Across(ctx, r, func(routes *Routes) []int { return routes.Of(merchant).OfBills(after.Key, toMillis) },
				func(conn pg.Conn, shards []int) ([]billing.Bill, error) {
					return billsAfter(ctx, conn, shards, merchant, after, toMillis)
				})
			if err != nil {
				yield(nil, err)
				return
			}
			bills := order.First(found.Rows, walkSlice)
			if !yield(bills, nil) || len(bills) < walkSlice {
				return
			}
			after = order.PositionOf(bills[walkSlice-1])
		}
	}
}

func billsAfter(ctx context.Context, conn pg.Conn, shards []int, merchant billing.MerchantID, after billing.Position, toMillis int64) ([]billing.Bill, error) {
	rows, err := db.New(conn).BillsAfter(ctx, db.BillsAfterParams{
		Shards: shards, MerchantID: merchant, At: time.UnixMilli(after.Key), TradeID: after.TradeID, Finish: time.UnixMilli(toMillis), Most: walkSlice,
	})
	return xslices.Map(rows, billOf), err
}

// AllOf gives Across every shard of a merchant's bills and trades.
func AllOf(merchant billing.MerchantID) func(*Routes) []int {
	return func(routes *Routes) []int { return routes.Of(merchant).All() }
}

func shardsOf(q billing.Query) func(*Routes) []int {
	return func(routes *Routes) []int {
		return routes.Of(q.MerchantID).OfBills(q.Filter.FromMillis, q.Filter.ToMillis)
	}
}

// conditions is a WHERE clause that holds only the filters given, so that each is planned for what it is.
type conditions struct {
	clauses []string
	values  []any
}

func (c *conditions) String() string { return strings.Join(c.clauses, " AND ") }

// require takes a clause with $%d for each value. Values never enter the statement's text.
func (c *conditions) require(given bool, clause string, values ...any) {
	if !given {
		return
	}
	numbers := make([]any, len(values))
	for i := range values {
		numbers[i] = len(c.values) + i + 1
	}
	c.clauses, c.values = append(c.clauses, fmt.Sprintf(clause, numbers...)), append(c.values, values...)
}

func matching(q billing.Query, shards []int) *conditions {
	f, c := q.Filter, &conditions{}
	c.require(true, "shard = ANY ($%d) AND merchant_id = $%d AND status <> 'WITHDRAWN'", shards, q.MerchantID)
	c.require(true, "trade_time >= $%d AND trade_time < $%d", time.UnixMilli(f.FromMillis), time.UnixMilli(f.ToMillis))
	c.require(f.Currency != "", "currency = $%d AND gross BETWEEN $%d AND $%d", f.Currency, f.MinGross, f.MaxGross)
	c.require(f.Provider != "", "provider = $%d", f.Provider)
	c.require(len(f.Statuses) > 0, "status = ANY ($%d)", f.Statuses)
	c.require(len(f.Kinds) > 0, "kind = ANY ($%d)", f.Kinds)
	c.require(f.TradeID != "", "trade_id = ANY ($%d)", billing.Spellings(f.TradeID))
	c.require(f.OrderID != "", "order_id = ANY ($%d)", billing.Spellings(f.OrderID))
	c.require(f.PayoutID != "", "payout_id = ANY ($%d)", billing.Spellings(f.PayoutID))
	if p := f.Settlement; p != nil {
		c.require(true, "payout_id = $%d AND provider = $%d AND currency = $%d", p.PayoutID, p.Provider, p.Currency)
	}
	c.require(!q.Within.To.IsZero(), "trade_time >= $%d AND trade_time < $%d", q.Within.From, q.Within.To)
	c.require(!q.RecordedAfter.IsZero(), "recorded_at > $%d", q.RecordedAfter)
	c.require(f.Counterparty != "", "counterparty_folded LIKE $%d", containing(f.Counterparty))
	for _, part := range f.Parts {
		c.require(true, "description_folded LIKE $%d", containing(part))
	}
	return c
}

var wildcards = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func containing(text string) string { return "%" + wildcards.Replace(text) + "%" }
