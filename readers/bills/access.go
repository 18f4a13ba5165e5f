package bills

import (
	"context"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/text"
)

// memberships holds the merchants that the viewer is a member of.
type memberships = map[billing.MerchantID]*Merchant

// reader reads things that belong to merchants, for a member of each.
type reader[K comparable, V any] func(context.Context, []K, memberships) (map[K]*V, error)

// ofMembers makes a loader that drops the keys of merchants that the viewer is no member of. Everything with an id is loaded through one.
func ofMembers[K comparable, V any](m *Merchants, merchantOf func(K) billing.MerchantID, read reader[K, V]) *load.Loader[K, *V] {
	return load.New(func(ctx context.Context, keys []K) (map[K]*V, error) {
		merchants, err := m.memberships(ctx, xslices.Map(keys, merchantOf))
		if err != nil {
			return nil, err
		}
		return read(ctx, lo.Filter(keys, func(key K, _ int) bool { return merchants[merchantOf(key)] != nil }), merchants)
	})
}

func merchantOfKey(key billing.Key) billing.MerchantID { return key.MerchantID }

func present[V any](node *V) page.On[*V] {
	if node == nil {
		return page.On[*V]{Reason: page.Stale}
	}
	return page.Admit(node, "")
}

func (m *Merchants) memberships(ctx context.Context, ids []billing.MerchantID) (memberships, error) {
	viewer, err := m.gate.Viewer(ctx)
	if err != nil || viewer == 0 {
		return nil, err
	}
	return m.membershipsOf(ctx, viewer, ids)
}

func (m *Merchants) membershipsOf(ctx context.Context, viewer social.UserID, ids []billing.MerchantID) (memberships, error) {
	rows, err := m.queries.Memberships(ctx, viewer, ids)
	merchants := make(memberships, len(rows))
	for _, row := range rows {
		merchants[row.ID] = &Merchant{billing.Merchant{Name: text.ShownName(row.Name), TimeZone: row.TimeZone}, row.ID, row.Role, viewer, row.Suspended}
	}
	return merchants, err
}

// Require returns the merchant that a mutation names, and fails unless the viewer is a member.
func (m *Merchants) Require(ctx context.Context, id billing.MerchantID) (*Merchant, error) {
	viewer, err := m.gate.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	return m.require(ctx, viewer, id)
}

func (m *Merchants) require(ctx context.Context, user social.UserID, id billing.MerchantID) (*Merchant, error) {
	merchants, err := m.membershipsOf(ctx, user, []billing.MerchantID{id})
	if err == nil && merchants[id] == nil {
		err = fault.NotFound("merchantId", "merchant")
	}
	return merchants[id], err
}

// forExport returns a merchant whose bills a person may export.
func (m *Merchants) forExport(ctx context.Context, user social.UserID, id billing.MerchantID) (*Merchant, error) {
	switch merchant, err := m.require(ctx, user, id); {
	case err != nil:
		return nil, err
	case merchant.viewerSuspended:
		return nil, fault.Forbidden("this account is suspended")
	case !merchant.ViewerRole.KeepsBooks():
		return nil, fault.Forbidden("only owners and finance members can export")
	default:
		return merchant, nil
	}
}
