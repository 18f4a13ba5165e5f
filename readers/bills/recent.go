package bills

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/internal/store/memory"
)

const (
	recentBills = 200
	recentFor   = 24 * time.Hour
	recentBytes = 16 << 20
	// recentResync is how often Redis is rewritten, in case it was flushed.
	recentResync = time.Minute
)

// recent caches the newest bills that each merchant has read, for when both the index and a shard are down.
type recent struct {
	memory memory.Cache[billing.MerchantID, remembered]
	redis  *cache.Cache
}

// cachedBills are some bills, with the eras of the databases that they were read from. After a restore, in a later era, they may not exist.
type cachedBills struct {
	Bills []billing.Bill
	Eras  map[string]string
}

type remembered struct {
	cachedBills
	size     int
	syncedAt time.Time
}

func newRecent(redis *cache.Cache) recent {
	return recent{redis: redis, memory: memory.New(recentBytes, func(_ billing.MerchantID, r remembered) int { return r.size })}
}

func recentKey(merchant billing.MerchantID) string { return "bills:" + ident.Merchant.Format(merchant) }

// remember calls Redis only when a page brings something new.
func (r recent) remember(ctx context.Context, merchant billing.MerchantID, eras map[string]string, read []billing.Bill) {
	known, _ := r.memory.GetIfPresent(merchant)
	if maps.Equal(known.Eras, eras) && (len(read) == 0 || time.Since(known.syncedAt) < recentResync && slices.Equal(latest(known.Bills, read), known.Bills)) {
		return
	}
	now := cachedBills{latest(nil, read), eras}
	if before := r.load(ctx, merchant); maps.Equal(before.Eras, eras) {
		now.Bills = latest(before.Bills, read)
	}
	size := r.redis.SetJSON(ctx, recentFor, recentKey(merchant), now)
	r.memory.Set(merchant, remembered{now, size, time.Now()})
}

// load merges memory and Redis. If their eras differ it takes Redis, since another server may have seen the later era.
func (r recent) load(ctx context.Context, merchant billing.MerchantID) cachedBills {
	shared, found := cache.GetJSON[cachedBills](ctx, r.redis, recentKey(merchant))
	if known, _ := r.memory.GetIfPresent(merchant); time.Since(known.syncedAt) < recentFor && (!found || maps.Equal(known.Eras, shared.Eras)) {
		return cachedBills{latest(known.Bills, shared.Bills), known.Eras}
	}
	return shared
}

// latest merges two sets of bills, each at its later version.
func latest(some, others []billing.Bill) []billing.Bill {
	merged := lo.KeyBy(some, billing.Bill.Identity)
	for _, bill := range others {
		if bill.Version() >= merged[bill.Key].Version() {
			merged[bill.Key] = bill
		}
	}
	return billing.TradeTimeDesc.First(slices.Collect(maps.Values(merged)), recentBills)
}
