package bills

import (
	"context"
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

// List returns a page of a merchant's discrepancies, the latest first. The window and the status may be nil.
func (d *Discrepancies) List(
	ctx context.Context, merchant *Merchant, window *billing.Window, status *billing.DiscrepancyStatus, request page.Request,
) (*page.Of[*Discrepancy], error) {
	return page.ListOf[discrepancyCandidate, *Discrepancy]{
		Scope: d.merchants.cursors.Scope("discrepancies", merchant.viewer, merchant.ID, window, status),
		Fetch: func(ctx context.Context, after *discrepancyCandidate, limit int) ([]discrepancyCandidate, error) {
			home, from := shard.Home(merchant.ID), lo.FromPtrOr(after, discrepancyCandidate{Micros: page.Top.Key})
			rows, err := shard.From(ctx, d.shards, home, func(conn pg.Conn) ([]db.Discrepancy, error) {
				return db.New(conn).DiscrepanciesBefore(ctx, db.DiscrepanciesBeforeParams{
					Shard: home, MerchantID: merchant.ID, StartsAt: startOf(window), Status: (*string)(status),
					DetectedAt: time.UnixMicro(from.Micros), TradeID: from.TradeID, Kind: from.Kind, Most: limit,
				})
			})
			return xslices.Map(rows, func(row db.Discrepancy) discrepancyCandidate {
				return discrepancyCandidate{row.DetectedAt.UnixMicro(), row.TradeID, row.Kind, discrepancyOf(row)}
			}), err
		},
		Admit: func(_ context.Context, candidates []discrepancyCandidate) ([]page.On[*Discrepancy], error) {
			return xslices.Map(candidates, func(c discrepancyCandidate) page.On[*Discrepancy] { return page.Admit(c.node, "") }), nil
		},
	}.Fill(ctx, request)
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
		DetectedAt: row.DetectedAt, ResolvedAt: row.ResolvedAt, ResolverID: lo.FromPtrOr(row.ResolvedBy, 0), Note: row.Note,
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
	return lo.SliceToMap(trades, func(t billing.Trade) (billing.Key, *UpstreamTrade) { return t.Key, upstreamOf(t) }), err
}
