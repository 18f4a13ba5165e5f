package bills

import (
	"context"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/readers/bills/db"
)

type Discrepancy struct {
	billing.DiscrepancyKey
	Status     billing.DiscrepancyStatus
	Window     billing.Window
	TradeTime  time.Time
	Provider   *string
	DetectedAt time.Time
	ResolvedAt *time.Time
	// ResolverID is 0 unless a member resolved it.
	ResolverID social.UserID
	Note       *string
}

// UpstreamTrade is the provider's current record of a bill.
type UpstreamTrade struct {
	Provider      *string
	Kind          *billing.Kind
	Status        billing.Status
	Gross         billing.Money
	Discount, Fee *billing.Money
	TradeTime     time.Time
}

func upstreamOf(t billing.Trade) *UpstreamTrade {
	amount := func(stated bool, minor int64) *billing.Money {
		if !stated {
			return nil
		}
		return new(t.Currency.Money(minor))
	}
	return &UpstreamTrade{
		Provider: lo.EmptyableToPtr(t.Provider), Kind: lo.EmptyableToPtr(t.Kind), Status: t.Status, TradeTime: t.TradeTime(),
		Gross: t.Currency.Money(t.Gross), Discount: amount(t.Stated.Discount, t.Discount), Fee: amount(t.Stated.Fee, t.Fee),
	}
}

// Discrepancies reads discrepancies. Its loaders give nil for what does not exist, or is another merchant's.
type Discrepancies struct {
	merchants *Merchants
	shards    *shard.Router
	ByID      *load.Loader[billing.DiscrepancyKey, *Discrepancy]
	Upstream  *load.Loader[billing.Key, *UpstreamTrade]
}

func NewDiscrepancies(merchants *Merchants, shards *shard.Router) *Discrepancies {
	d := &Discrepancies{merchants: merchants, shards: shards}
	d.ByID = ofMembers(merchants, func(key billing.DiscrepancyKey) billing.MerchantID { return key.MerchantID }, d.read)
	d.Upstream = ofMembers(merchants, merchantOfKey, d.upstream)
	return d
}

// DiscrepancyConnection is a page, which remembers what it is a page of.
type DiscrepancyConnection struct {
	*page.Of[*Discrepancy]
	query billing.DiscrepancyQuery
}

// Choose checks a filter of the merchant's discrepancies. It and the status may be nil.
func (m *Merchant) Choose(filter *billing.DiscrepancyFilterInput, status *billing.DiscrepancyStatus) (billing.DiscrepancyQuery, error) {
	zone, err := m.Zone()
	if err != nil {
		return billing.DiscrepancyQuery{}, err
	}
	query, err := filter.Parse(m.ID, zone)
	query.Status = lo.FromPtr(status)
	return query, err
}

// List returns a page of a merchant's discrepancies, the latest first. The window is 0 for all.
func (d *Discrepancies) List(
	ctx context.Context, merchant *Merchant, window billing.Window, filter *billing.DiscrepancyFilterInput, status *billing.DiscrepancyStatus, request page.Request,
) (*DiscrepancyConnection, error) {
	query, err := merchant.Choose(filter, status)
	if err != nil {
		return nil, err
	}
	query.Window = window
	found, err := page.ListOf[discrepancyCandidate, *Discrepancy]{
		Scope: d.merchants.cursors.Scope("discrepancies", merchant.viewer, query),
		Fetch: func(ctx context.Context, after *discrepancyCandidate, limit int) ([]discrepancyCandidate, error) {
			return findDiscrepancies(ctx, d.shards, query, after, limit)
		},
		Admit: func(_ context.Context, candidates []discrepancyCandidate) ([]page.On[*Discrepancy], error) {
			return xslices.Map(candidates, func(c discrepancyCandidate) page.On[*Discrepancy] { return page.Admit(c.node, "") }), nil
		},
	}.Fill(ctx, request)
	return &DiscrepancyConnection{found, query}, err
}

func (d *Discrepancies) TotalCount(ctx context.Context, connection *DiscrepancyConnection) (int, error) {
	return d.Count(ctx, connection.query)
}

func (d *Discrepancies) Count(ctx context.Context, q billing.DiscrepancyQuery) (int, error) {
	counts, err := countDiscrepancies(ctx, d.shards, q)
	return lo.Sum(lo.Values(counts)), err
}

// Latest returns the first of a query's discrepancies, for a caller that has checked its right to them.
func Latest(ctx context.Context, shards *shard.Router, q billing.DiscrepancyQuery, limit int) ([]*Discrepancy, error) {
	found, err := findDiscrepancies(ctx, shards, q, nil, limit)
	return xslices.Map(found, func(c discrepancyCandidate) *Discrepancy { return c.node }), err
}

// Resolvable returns as many of the keys of a query as one call can resolve.
func (d *Discrepancies) Resolvable(ctx context.Context, q billing.DiscrepancyQuery) ([]billing.DiscrepancyKey, error) {
	found, err := Latest(ctx, d.shards, q, billing.MostResolved)
	return xslices.Map(found, func(d *Discrepancy) billing.DiscrepancyKey { return d.DiscrepancyKey }), err
}

func conditionsOf(q billing.DiscrepancyQuery) db.CountDiscrepanciesParams {
	return db.CountDiscrepanciesParams{
		Shard: shard.Home(q.MerchantID), MerchantID: q.MerchantID, Start: q.From, Finish: q.To, Provider: q.Provider, Status: string(q.Status),
		Kinds: xslices.Map(q.Kinds, func(kind billing.DiscrepancyKind) string { return string(kind) }), StartsAt: startOf(lo.EmptyableToPtr(q.Window)),
	}
}

func findDiscrepancies(ctx context.Context, shards *shard.Router, q billing.DiscrepancyQuery, after *discrepancyCandidate, limit int) ([]discrepancyCandidate, error) {
	c, from := conditionsOf(q), lo.FromPtrOr(after, discrepancyCandidate{Micros: page.Top.Key})
	rows, err := shard.From(ctx, shards, c.Shard, func(conn pg.Conn) ([]db.Discrepancy, error) {
		return db.New(conn).DiscrepanciesBefore(ctx, db.DiscrepanciesBeforeParams{
			Shard: c.Shard, MerchantID: c.MerchantID, Start: c.Start, Finish: c.Finish, Provider: c.Provider, Status: c.Status, Kinds: c.Kinds, StartsAt: c.StartsAt,
			DetectedAt: time.UnixMicro(from.Micros), TradeID: from.TradeID, Kind: from.Kind, Most: limit,
		})
	})
	return xslices.Map(rows, func(row db.Discrepancy) discrepancyCandidate {
		return discrepancyCandidate{row.DetectedAt.UnixMicro(), row.TradeID, row.Kind, discrepancyOf(row)}
	}), err
}

func countDiscrepancies(ctx context.Context, shards *shard.Router, q billing.DiscrepancyQuery) (map[billing.DiscrepancyStatus]int, error) {
	rows, err := shard.From(ctx, shards, shard.Home(q.MerchantID), func(conn pg.Conn) ([]db.CountDiscrepanciesRow, error) {
		return db.New(conn).CountDiscrepancies(ctx, conditionsOf(q))
	})
	return lo.SliceToMap(rows, func(row db.CountDiscrepanciesRow) (billing.DiscrepancyStatus, int) {
		return billing.DiscrepancyStatus(row.Status), row.Count
	}), err
}

// discrepancyCandidate's exported fields are its position.
type discrepancyCandidate struct {
	Micros        int64
	TradeID, Kind string
	node          *Discrepancy
}

func discrepancyOf(row db.Discrepancy) *Discrepancy {
	return &Discrepancy{
		DiscrepancyKey: billing.DiscrepancyKey{Key: billing.Key{MerchantID: row.MerchantID, TradeID: row.TradeID}, Kind: billing.DiscrepancyKind(row.Kind)},
		Status:         billing.DiscrepancyStatus(row.Status), Window: billing.WindowAt(row.MerchantID, row.StartsAt),
		TradeTime: row.TradeTime, Provider: lo.EmptyableToPtr(row.Provider), DetectedAt: row.DetectedAt, ResolvedAt: row.ResolvedAt, ResolverID: lo.FromPtrOr(row.ResolvedBy, 0), Note: row.Note,
	}
}

func (d *Discrepancies) read(ctx context.Context, keys []billing.DiscrepancyKey, _ memberships) (map[billing.DiscrepancyKey]*Discrepancy, error) {
	rows, err := shard.Gather(ctx, d.shards, keys, func(_ *shard.Routes, key billing.DiscrepancyKey) int { return shard.Home(key.MerchantID) },
		func(conn pg.Conn, part shard.Part[billing.DiscrepancyKey]) ([]db.Discrepancy, error) {
			merchants, trades := shard.Columns(part.Things)
			return db.New(conn).DiscrepanciesOfTrades(ctx, part.Shards, merchants, trades)
		})
	return lo.KeyBy(xslices.Map(rows.Rows, discrepancyOf), func(found *Discrepancy) billing.DiscrepancyKey { return found.DiscrepancyKey }), err
}

func (d *Discrepancies) upstream(ctx context.Context, keys []billing.Key, _ memberships) (map[billing.Key]*UpstreamTrade, error) {
	trades, err := d.shards.Trades(ctx, keys)
	trades = slices.DeleteFunc(trades, func(t billing.Trade) bool { return t.Status == billing.Withdrawn })
	return lo.SliceToMap(trades, func(t billing.Trade) (billing.Key, *UpstreamTrade) { return t.Key, upstreamOf(t) }), err
}
