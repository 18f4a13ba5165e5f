package bills

import (
	"context"
	"slices"
	"sync"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/store/restore"
	"github.com/refract/refract/projections"
)

// lagsOf watches each bill database by itself, so that one's lag does not flag another's merchants.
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
	bill := billing.Bill{Key: billing.Key{MerchantID: merchant, TradeID: last.ID}, Revision: last.Revision}
	return docstore.Doc{ID: bill.GlobalID(), Route: route(merchant), Version: bill.Version()}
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

// Eras returns the eras of those of a merchant's databases that answer, and whether the index has been checked against them all.
// If not, it may lack bills or count ones that a restore has lost. A database that is down is ignored, since it could not replace the index.
func (x *Index) Eras(ctx context.Context, merchant billing.MerchantID) (eras map[string]string, checked bool, err error) {
	routes, err := x.shards.Routes(ctx)
	if err != nil {
		return nil, false, err
	}
	var mu sync.Mutex
	eras, checked = map[string]string{}, true
	down, err := shard.Scatter(routes, routes.Of(merchant).All(), func(number int) int { return number }, func(part shard.Part[int]) error {
		record, err := restore.Watch{DB: part.Database, Name: x.index.Name(ctx)}.Read(ctx)
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			eras[part.Database.Name()], checked = record.CurrentEra, checked && record.Trusted()
		}
		return err
	})
	if len(down) > 0 {
		return eras, checked, nil
	}
	return eras, checked, err
}
