package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/jobs/reconcile/db"
	"github.com/refract/refract/writers/txn"
)

// Cover records that a merchant's trades are complete for a provider and a period, and reopens the windows that waited for that.
func (r Reconciler) Cover(ctx context.Context, merchant billing.MerchantID, coverages ...billing.Coverage) error {
	scopes := lo.GroupBy(coverages, func(c billing.Coverage) string { return fmt.Sprintf("%q", []any{c.Provider, c.Kinds, c.Currencies}) })
	return r.atHome(ctx, merchant, func(tx *txn.Tx, home int) error {
		for _, scope := range slices.Sorted(maps.Keys(scopes)) {
			alike := scopes[scope]
			if err := recordProvider(ctx, tx, merchant, alike[0].Provider, alike[0].Currencies...); err != nil {
				return err
			}
			if err := db.New(tx).Cover(ctx, db.CoverParams{
				Shard: home, MerchantID: merchant, ImportID: alike[0].ImportID, Provider: alike[0].Provider, Kinds: slices.Compact(slices.Sorted(slices.Values(asStrings(alike[0].Kinds)))),
				Starts: xslices.Map(alike, func(c billing.Coverage) time.Time { return c.From }), Ends: xslices.Map(alike, func(c billing.Coverage) time.Time { return c.To }),
			}); err != nil {
				return err
			}
		}
		return nil
	})
}

func asStrings[T ~string](values []T) []string {
	return xslices.Map(values, func(value T) string { return string(value) })
}

// recordProvider records that a merchant uses a provider. An empty name or no currencies means any.
func recordProvider(ctx context.Context, tx *txn.Tx, merchant billing.MerchantID, provider string, currencies ...billing.Currency) error {
	if provider == billing.AllProviders {
		return nil
	}
	if provider == "" || len(currencies) == 0 {
		currencies = []billing.Currency{billing.AnyCurrency}
	}
	return db.New(tx).Introduce(ctx, db.IntroduceParams{Shard: shard.Home(merchant), MerchantID: merchant, Provider: provider, Currencies: asStrings(currencies)})
}

// sourcesOf reads what is known of a window's providers.
func sourcesOf(ctx context.Context, tx *txn.Tx, window billing.Window) (billing.Sources, error) {
	merchant, sources := window.MerchantID(), billing.Sources{}
	known, err := db.New(tx).KnownProviders(ctx, shard.Home(merchant), merchant)
	if err != nil {
		return nil, err
	}
	for _, row := range known {
		sources.Learn(row.Provider, billing.Currency(row.Currency))
	}
	complete, err := db.New(tx).CompleteFor(ctx, db.CompleteForParams{Shard: shard.Home(merchant), MerchantID: merchant, Start: window.Start(), Finish: window.End()})
	for _, row := range complete {
		source := sources[row.Provider]
		if kinds := lo.Ternary(row.Kind == "", billing.Kinds, []billing.Kind{billing.Kind(row.Kind)}); row.Finish.Sub(row.Start) == time.Hour {
			source.Complete = append(source.Complete, kinds...)
		} else {
			source.Partly = append(source.Partly, billing.Coverage{Span: billing.Span{From: row.Start, To: row.Finish}, Kinds: kinds})
		}
		sources[row.Provider] = source
	}
	return sources, err
}

// learnProviders records the providers that some pairs name, which may never have had a statement imported.
func (r Reconciler) learnProviders(ctx context.Context, c closing, pairs []billing.Pair) error {
	for _, pair := range pairs {
		if provider, _, currency := pair.Scope(); provider != "" && c.sources.Learn(provider, currency) {
			merchant := c.window.MerchantID()
			if err := r.atHome(ctx, merchant, func(tx *txn.Tx, _ int) error { return recordProvider(ctx, tx, merchant, provider, currency) }); err != nil {
				return err
			}
		}
	}
	return nil
}
