// Package bills is the read path of merchants, bills and their reconciliation. The main
// database says who is a member, the index finds bills, and the shards confirm them.
package bills

import (
	"context"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/readers/bills/db"
	"github.com/refract/refract/readers/gate"
)

// Merchant is only ever made for one of its members, so holding one is the permission to read its bills.
type Merchant struct {
	billing.Merchant
	ID              billing.MerchantID
	ViewerRole      billing.Role
	viewer          social.UserID
	viewerSuspended bool
}

func (m *Merchant) GlobalID() string { return ident.Merchant.Format(m.ID) }

type MerchantMember struct {
	UserID string
	User   *gate.User
	Role   billing.Role
}

// Merchants reads the viewer's merchants.
type Merchants struct {
	gate    *gate.Gate
	queries *db.Queries
	cursors *page.Sealer
	members *page.Nested[membership, *page.Edge[*MerchantMember]]
	// ByID loads nil for a merchant that the viewer is no member of.
	ByID *load.Loader[billing.MerchantID, *Merchant]
	// Colleagues loads people who have acted for a merchant, ignoring blocks.
	Colleagues *load.Loader[social.UserID, *gate.User]
}

func NewMerchants(main *pg.DB, g *gate.Gate, cursors *page.Sealer) *Merchants {
	m := &Merchants{gate: g, queries: db.New(main), cursors: cursors}
	m.ByID, m.Colleagues = load.New(m.memberships), load.New(g.UsersDespiteBlocks)
	m.members = page.NewNested(m.fetchMembers, m.admitMembers)
	return m
}

// Mine lists the viewer's merchants, the oldest first.
func (m *Merchants) Mine(ctx context.Context, request page.Request) (*page.Of[*Merchant], error) {
	viewer, err := m.gate.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	return page.ListOf[billing.MerchantID, *Merchant]{
		Scope: m.cursors.Scope("merchants", viewer),
		Fetch: func(ctx context.Context, after *billing.MerchantID, limit int) ([]billing.MerchantID, error) {
			return m.queries.MerchantsOf(ctx, viewer, lo.FromPtrOr(after, 0), limit)
		},
		Admit: func(ctx context.Context, ids []billing.MerchantID) ([]page.On[*Merchant], error) {
			merchants, err := m.memberships(ctx, ids)
			return xslices.Map(ids, func(id billing.MerchantID) page.On[*Merchant] { return present(merchants[id]) }), err
		},
	}.Fill(ctx, request)
}

// membership is a candidate for a list of members.
type membership struct {
	UserID social.UserID
	Role   billing.Role `json:"-"`
}

// Members lists everyone who has access, ignoring blocks.
func (m *Merchants) Members(ctx context.Context, merchant *Merchant, request page.Request) (*page.Of[*MerchantMember], error) {
	return m.members.Fill(ctx, m.cursors.Scope("merchant members", merchant.viewer, merchant.ID), merchant.ID, request)
}

func (m *Merchants) fetchMembers(ctx context.Context, starts []page.Start[membership], limit int) ([][]membership, error) {
	merchants := xslices.Map(starts, func(start page.Start[membership]) int64 { return start.Parent })
	afters := xslices.Map(starts, func(start page.Start[membership]) int64 { return lo.FromPtr(start.After).UserID })
	rows, err := m.queries.Members(ctx, merchants, afters, limit)
	found := make([][]membership, len(starts))
	for _, row := range rows {
		found[row.Slot-1] = append(found[row.Slot-1], membership{row.UserID, row.Role})
	}
	return found, err
}

func (m *Merchants) admitMembers(ctx context.Context, members []membership) ([]page.On[*MerchantMember], error) {
	users, err := m.gate.UsersDespiteBlocks(ctx, xslices.Map(members, func(member membership) int64 { return member.UserID }))
	return xslices.Map(members, func(member membership) page.On[*MerchantMember] {
		return page.Admit(&MerchantMember{ident.User.Format(member.UserID), users[member.UserID], member.Role}, "")
	}), err
}
