package shard

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/fault"
)

// Spares reports whether an error is the outage of one bill database, so that others may still work.
func (r *Router) Spares(err error) bool {
	return len(r.Databases) > 1 && fault.Is(err, fault.CodeUnavailable)
}

// Apart groups items by the databases that their merchants use, and runs work on the groups concurrently.
// A database that is down blocks only its own merchants, whose outages are returned.
func Apart[T any](ctx context.Context, r *Router, things []T, merchantOf func(T) billing.MerchantID, work func([]T) error) (map[billing.MerchantID]error, error) {
	routes, err := r.Routes(ctx)
	if err != nil {
		return nil, err
	}
	byMerchant := lo.GroupBy(things, merchantOf)
	var running errgroup.Group
	var mu sync.Mutex
	outages := map[billing.MerchantID]error{}
	for _, merchants := range lo.GroupBy(slices.Collect(maps.Keys(byMerchant)), routes.databasesOf) {
		running.Go(func() error {
			err := fault.Catch(func() error {
				return work(slices.Concat(xslices.Map(merchants, func(merchant billing.MerchantID) []T { return byMerchant[merchant] })...))
			})
			if !r.Spares(err) {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			for _, merchant := range merchants {
				outages[merchant] = err
			}
			return nil
		})
	}
	return outages, running.Wait()
}

func (r *Routes) databasesOf(merchant billing.MerchantID) string {
	shards := append(r.Of(merchant).All(), Home(merchant))
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(xslices.Map(shards, func(shard int) string { return r.Placements[shard].Database })))), " ")
}
