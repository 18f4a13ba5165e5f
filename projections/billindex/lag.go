package billindex

import (
	"context"
	"slices"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/docstore"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/projections"
)

// lagsOf watches each bill database by itself, so that one's trouble says nothing of another's merchants.
func lagsOf(databases []*pg.DB, index *docstore.Index) map[string]*projections.Lag {
	lags := map[string]*projections.Lag{}
	for _, database := range databases {
		lags[database.Name()] = &projections.Lag{Outbox: database, Topic: event.Bills, Index: index, Sample: lastOf}
	}
	return lags
}

func lastOf(e event.Event) docstore.Doc {
	merchant, data, _ := e.Recorded() // our own outbox wrote it
	last := data.Trades[len(data.Trades)-1]
	return docstore.Doc{ID: billing.Key{MerchantID: merchant, TradeID: last.ID}.GlobalID(), Route: route(merchant), Version: int64(last.Revision)}
}

// Delayed reports whether the index is behind any database that holds a merchant's bills.
func (x *Index) Delayed(ctx context.Context, merchant billing.MerchantID) (bool, error) {
	routes, err := x.shards.Routes(ctx)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(routes.Of(merchant).All(), func(shard int) bool {
		lag := x.lags[routes.Placements[shard].Database]
		return lag == nil || lag.Delayed(ctx)
	}), nil
}
