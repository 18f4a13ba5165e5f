package bills

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/readers/bills/db"
)

// Payout is a payout as a member of its merchant sees it.
type Payout struct {
	*billing.Payout
	merchant *Merchant
}

func (p *Payout) ProviderName() *string     { return lo.EmptyableToPtr(p.Provider) }
func (p *Payout) Difference() billing.Money { return p.Currency.Total(p.Unexplained) }

func (p *Payout) Bill() *Bill {
	if own := p.Own(); own != nil {
		return shown(*own, p.merchant)
	}
	return nil
}

// payoutCandidate is a payout at the time of one of its rollups.
type payoutCandidate struct {
	Millis int64
	billing.PayoutKey
}

func (c payoutCandidate) compare(other payoutCandidate) int {
	return cmp.Or(cmp.Compare(c.Millis, other.Millis), cmp.Compare(c.Provider, other.Provider), cmp.Compare(c.Currency, other.Currency), cmp.Compare(c.PayoutID, other.PayoutID))
}

// Payouts returns a page of a merchant's payouts, the one with the latest bill first.
func (b *Bills) Payouts(ctx context.Context, merchant *Merchant, request page.Request) (*page.Of[*Payout], error) {
	return page.ListOf[payoutCandidate, *Payout]{
		Scope: b.cursors.Scope("payouts", merchant.viewer, merchant.ID),
		Fetch: func(ctx context.Context, after *payoutCandidate, limit int) ([]payoutCandidate, error) {
			from := lo.FromPtrOr(after, payoutCandidate{Millis: billing.EndOfTime})
			found, err := shard.Across(ctx, b.shards, shard.AllOf(merchant.ID), func(conn pg.Conn, shards []int) ([]payoutCandidate, error) {
				rows, err := db.New(conn).PayoutsBefore(ctx, db.PayoutsBeforeParams{
					Shards: shards, MerchantID: merchant.ID, Most: limit,
					TradeTime: time.UnixMilli(from.Millis), Provider: from.Provider, Currency: string(from.Currency), PayoutID: from.PayoutID,
				})
				return xslices.Map(rows, func(row db.PayoutsBeforeRow) payoutCandidate {
					return payoutCandidate{row.TradeTime.UnixMilli(), billing.PayoutKey{
						MerchantID: merchant.ID, Provider: row.Provider, Currency: billing.Currency(row.Currency), PayoutID: row.PayoutID,
					}}
				}), err
			})
			slices.SortFunc(found.Rows, func(a, b payoutCandidate) int { return b.compare(a) })
			return found.Rows[:min(limit, len(found.Rows))], err
		},
		// A payout whose bills lie in two databases is a candidate of each.
		Admit: func(ctx context.Context, candidates []payoutCandidate) ([]page.On[*Payout], error) {
			payouts, err := b.readPayouts(ctx, xslices.Map(candidates, func(c payoutCandidate) billing.PayoutKey { return c.PayoutKey }), memberships{merchant.ID: merchant})
			return xslices.Map(candidates, func(c payoutCandidate) page.On[*Payout] {
				if payout := payouts[c.PayoutKey]; payout != nil && payout.LatestMillis == c.Millis {
					return present(payout)
				}
				return present[Payout](nil)
			}), err
		},
	}.Fill(ctx, request)
}

func (b *Bills) readPayouts(ctx context.Context, keys []billing.PayoutKey, merchants memberships) (map[billing.PayoutKey]*Payout, error) {
	found := map[billing.PayoutKey]*Payout{}
	for merchant, keys := range lo.GroupBy(keys, merchantOfPayout) {
		payouts, err := b.shards.Payouts(ctx, merchant, xslices.Map(keys, func(key billing.PayoutKey) string { return key.PayoutID }))
		if err != nil {
			return nil, err
		}
		for key, payout := range payouts {
			found[key] = &Payout{payout, merchants[merchant]}
		}
	}
	return found, nil
}

func merchantOfPayout(key billing.PayoutKey) billing.MerchantID { return key.MerchantID }

// Settled lists a payout's bills, its own included.
func (b *Bills) Settled(ctx context.Context, payout *Payout, request page.Request) (*BillConnection, error) {
	query := billing.Query{MerchantID: payout.MerchantID, Filter: billing.During(0, billing.EndOfTime), Order: billing.TradeTimeDesc}
	query.Filter.Statuses, query.Filter.Settlement = []billing.Status{billing.Succeeded}, &payout.PayoutKey
	query.Within = billing.Span{From: time.UnixMilli(payout.EarliestMillis), To: time.UnixMilli(payout.LatestMillis).AddDate(0, 0, 2)} // a day can have 25 hours
	return b.list(ctx, payout.merchant, query, request)
}
