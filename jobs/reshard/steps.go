package reshard

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/reshard/db"
)

// requireKnown repeats the check that began the move, since a process may have started meanwhile.
func (mv *move) requireKnown(ctx context.Context) error {
	return mv.tools.requireKnown(ctx, xslices.Map(lo.Values(mv.destinations), (*pg.DB).Name))
}

// watch starts logging the shard's writes. Earlier writes have committed by then, so the copy sees them.
func (mv *move) watch(ctx context.Context) error {
	if mv.MerchantID == 0 {
		if err := shard.Open(ctx, mv.destinations[mv.Shard].Conn, []int{mv.Shard}, mv.Epoch+1); err != nil {
			return err
		}
	}
	for number, database := range mv.destinations {
		if err := db.New(database).Claim(ctx, mv.Mover, number); err != nil {
			return err
		}
	}
	return mv.fenced(ctx, func(tx pg.Conn) error { return db.New(tx).SetFence(ctx, mv.Epoch, &mv.MerchantID, mv.Shard) })
}

func (mv *move) size(ctx context.Context) (total int64, err error) {
	for _, s := range mv.streams {
		count, err := s.from.count(ctx, mv.source.Conn)
		if total += count; err != nil {
			return 0, err
		}
	}
	return total, nil
}

func (mv *move) copy(ctx context.Context) error {
	total, err := mv.size(ctx)
	if err != nil {
		return err
	}
	advance := mv.stage("copying", mv.Copied, total)
	for mv.Stream < len(mv.streams) {
		s := mv.streams[mv.Stream]
		contents, last, err := s.from.read(ctx, mv.source.Conn, mv.Position)
		if err != nil {
			return err
		}
		if err := mv.send(ctx, mv.Mover, s, contents); err != nil {
			return err
		}
		if mv.Position, mv.Copied = last, mv.Copied+int64(len(contents)); len(contents) == 0 {
			mv.Stream++
		}
		if err := db.New(mv.tools.Main).Checkpoint(ctx, db.CheckpointParams{Stream: mv.Stream, Position: mv.Position, Copied: mv.Copied, Mover: mv.Mover}); err != nil {
			return err
		}
		advance(len(contents))
	}
	return nil
}

// catchUp applies the log until little is left of it.
func (mv *move) catchUp(ctx context.Context) error {
	return mv.replay(ctx, mv.source.Conn, true, mv.stage("catching up", 0, 0))
}

// replay sends the logged changes in order, which for any one row is the order of their commits.
func (mv *move) replay(ctx context.Context, conn pg.Conn, consume bool, advance func(int)) error {
	for after := int64(0); ; {
		changes, err := db.New(conn).Changes(ctx, mv.Shard, after, copySlice)
		if err != nil || len(changes) == 0 {
			return err
		}
		byTable := lo.GroupBy(changes, func(change db.ChangesRow) string { return change.TableName })
		for _, s := range mv.streams {
			if err := mv.send(ctx, mv.Mover, s, xslices.Map(byTable[s.from.name], func(change db.ChangesRow) json.RawMessage { return change.Content })); err != nil {
				return err
			}
		}
		// Outside a snapshot, a change can commit with an id below one already read. So rows are deleted once sent, and no position is kept.
		if !consume {
			after = changes[len(changes)-1].ID
		} else if err := db.New(conn).ForgetChanges(ctx, xslices.Map(changes, func(change db.ChangesRow) int64 { return change.ID }), mv.Shard, mv.Mover); err != nil {
			return err
		}
		if advance(len(changes)); len(changes) < copySlice {
			return nil
		}
	}
}

// verify brings the copy up to one moment of the original, and compares the two in full, with no writer kept waiting.
func (mv *move) verify(ctx context.Context) error {
	advance := mv.stage("verifying", 0, 2*mv.Copied)
	return mv.source.Snapshot(ctx, func(snapshot pg.Conn) error {
		if err := pg.AllowIdling(ctx, snapshot); err != nil {
			return err
		}
		if err := mv.replay(ctx, snapshot, false, func(int) {}); err != nil {
			return err
		}
		for _, s := range mv.streams {
			columns, err := s.to.columns(ctx, snapshot)
			if err != nil {
				return err
			}
			var original, copied digest
			if err := s.from.addTo(ctx, snapshot, &original, columns, advance); err != nil {
				return err
			}
			if err := mv.eachCopy(s, func(r rows, conn pg.Conn) error { return r.addTo(ctx, conn, &copied, columns, advance) }); err != nil {
				return err
			}
			if original != copied {
				return fmt.Errorf("%w in %s: %d rows with the digest %016x, against %d with %016x",
					errDiffers, s.to.name, copied.count, uint64(copied.hash), original.count, uint64(original.hash))
			}
		}
		return nil
	})
}

// raiseFence sends the last changes while writers wait. Its commit decides the move.
func (mv *move) raiseFence(ctx context.Context) error {
	advance := mv.stage("switching", 0, 0)
	return mv.fenced(ctx, func(tx pg.Conn) error {
		if err := mv.replay(ctx, tx, true, advance); err != nil {
			return err
		}
		return db.New(tx).SetFence(ctx, mv.Epoch+1, nil, mv.Shard)
	})
}
