package reshard

import (
	"context"
	"log/slog"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/reshard/db"
)

// leastBillBytes is less than any bill takes, with its indexes.
const leastBillBytes = 100

// PromoteNext is a job's step. It promotes a merchant that has at least floor bills, and at least half of those in its shard.
// It finishes an interrupted promotion first, and leaves an interrupted move of a shard to whoever began it.
func (m Mover) PromoteNext(ctx context.Context, floor int64) (more bool, err error) {
	pending, err := m.pending(ctx)
	if err != nil || pending != nil && pending.MerchantID == 0 {
		return false, err
	}
	if pending != nil {
		return m.Promote(ctx, pending.MerchantID, nil)
	}
	routes, err := m.Shards.Reload(ctx)
	if err != nil {
		return false, err
	}
	var sizes [shard.Count]int64
	for number := range sizes {
		if sizes[number], err = m.size(ctx, number); err != nil {
			return false, err
		}
	}
	for number, size := range sizes[:shard.General] {
		if size/leastBillBytes < floor { // so a small site counts nothing
			continue
		}
		volumes, err := shard.From(ctx, m.Shards, number, func(conn pg.Conn) ([]db.VolumesRow, error) { return db.New(conn).Volumes(ctx, number) })
		if err != nil {
			return false, err
		}
		all := lo.SumBy(volumes, func(v db.VolumesRow) int64 { return v.Bills })
		if big, ok := lo.Find(volumes, func(v db.VolumesRow) bool {
			return v.Bills >= floor && 2*v.Bills >= all && !routes.Of(v.MerchantID).Big()
		}); ok {
			group := lightest(xslices.Map(lo.Chunk(sizes[shard.General:], shard.Months), lo.Sum))
			slog.InfoContext(ctx, "promoting a big merchant", "merchant", ident.Merchant.Format(big.MerchantID), "bills", big.Bills, "group", group)
			return m.Promote(ctx, big.MerchantID, &group)
		}
	}
	return false, nil
}

// size is the bytes of a shard's bills and their indexes.
func (m Mover) size(ctx context.Context, number int) (int64, error) {
	sizes, err := shard.From(ctx, m.Shards, number, func(conn pg.Conn) ([]int64, error) {
		size, err := db.New(conn).PartitionSize(ctx, number)
		return []int64{size}, err
	})
	return lo.Sum(sizes), err
}
