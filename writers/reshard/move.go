package reshard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/shard"
	"github.com/refract/refract/writers/reshard/db"
)

const (
	copySlice = 2000
	walkSlice = 20_000
	// fencePatience is how long the mover tries to find a gap between writers.
	fencePatience = time.Minute
)

var errDiffers = errors.New("the copy differs from the original")

// move is one move under way.
type move struct {
	tools Mover
	db.ShardMove
	plan
	source *pg.DB
}

// takeOver makes the stored move this run's. It also finds out whether the last run raised the fence, and died before it could say so.
func (m Mover) takeOver(ctx context.Context, routes *shard.Routes) (*move, error) {
	stored, err := db.New(m.Main).TakeOverMove(ctx)
	if err != nil {
		return nil, err
	}
	mv := &move{tools: m, ShardMove: stored}
	if mv.source, err = m.Shards.Named(stored.Source); err != nil {
		return nil, err
	}
	target, err := m.Shards.Named(stored.Target)
	if err != nil {
		return nil, err
	}
	if mv.plan = wholeShard(stored.Shard, target); stored.MerchantID != 0 {
		if mv.plan, err = promotion(routes, stored.MerchantID, stored.ShardGroup); err != nil {
			return nil, err
		}
	}
	return mv, mv.fenced(ctx, func(tx pg.Conn) error {
		epoch, err := db.New(tx).Epoch(ctx, mv.Shard)
		mv.Switched = epoch > mv.Epoch
		return err
	})
}

func (mv *move) run(ctx context.Context) error {
	if !mv.Switched {
		for _, step := range []func(context.Context) error{mv.watch, mv.copy, mv.catchUp, mv.verify, mv.catchUp, mv.raiseFence} {
			if err := step(ctx); errors.Is(err, errDiffers) {
				return errors.Join(fmt.Errorf("%w; nothing was switched, and the copy is discarded", err), mv.abandon(ctx))
			} else if err != nil {
				return err
			}
		}
	}
	routes, err := mv.tools.Shards.Switch(ctx, mv.Shard, shard.Placement{Database: mv.Source, Epoch: mv.Epoch + 1})
	if err != nil {
		return err
	}
	if routes.Placements[mv.Shard] != (shard.Placement{Database: mv.Target, Epoch: mv.Epoch + 1}) {
		return errors.New("the route did not switch, so the originals are kept")
	}
	advance := mv.stage("deleting the originals", 0, 0)
	for _, s := range mv.streams {
		if err := s.from.remove(ctx, mv.source.Conn, mv.Mover, advance); err != nil {
			return err
		}
	}
	return db.New(mv.tools.Main).EndMove(ctx, mv.Mover)
}

// stage returns the function that counts a stage's rows.
func (mv *move) stage(name string, done, total int64) (advance func(int)) {
	mv.tools.Report(name, done, total)
	return func(rows int) {
		done += int64(rows)
		mv.tools.Report(name, done, total)
	}
}

// fenced runs work while no writer is inside the shard, unless a later run has taken over.
func (mv *move) fenced(ctx context.Context, work func(pg.Conn) error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := mv.source.Transact(ctx, func(tx pg.Conn) error {
			if err := shard.Exclude(ctx, tx, mv.Shard); err != nil {
				return err
			}
			if err := db.New(tx).Claim(ctx, mv.Mover, mv.Shard); err != nil {
				return err
			}
			return work(tx)
		})
		if err != nil && !pg.GaveUpOnLock(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithMaxElapsedTime(fencePatience))
	return err
}

// watch has every write from now on logged. Earlier ones have committed by then, so the copy sees them.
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
		byTable := each.Group(changes, func(change db.ChangesRow) string { return change.TableName })
		for _, s := range mv.streams {
			if err := mv.send(ctx, mv.Mover, s, each.To(byTable[s.from.name], func(change db.ChangesRow) json.RawMessage { return change.Content })); err != nil {
				return err
			}
		}
		// Outside a snapshot, a change can commit below an id that was already read. So the log is eaten, not followed.
		if !consume {
			after = changes[len(changes)-1].ID
		} else if err := db.New(conn).ForgetChanges(ctx, each.To(changes, func(change db.ChangesRow) int64 { return change.ID }), mv.Shard, mv.Mover); err != nil {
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

// abandon leaves everything as it was before the move. A destination that is down
// keeps its copy, which no route leads to: that may be why the move is given up.
func (mv *move) abandon(ctx context.Context) error {
	if err := mv.fenced(ctx, func(tx pg.Conn) error { return db.New(tx).SetFence(ctx, mv.Epoch, nil, mv.Shard) }); err != nil {
		return err
	}
	if err := db.New(mv.source).ClearChanges(ctx, mv.Shard, mv.Mover); err != nil {
		return err
	}
	advance := mv.stage("discarding the copy", 0, 0)
	for _, s := range mv.streams {
		err := mv.eachCopy(s, func(r rows, conn pg.Conn) error {
			if err := db.New(conn).Claim(ctx, mv.Mover, r.shard); err != nil {
				return err
			}
			return r.remove(ctx, conn, mv.Mover, advance)
		})
		if fault.Is(err, fault.CodeUnavailable) {
			break
		} else if err != nil {
			return err
		}
	}
	return db.New(mv.tools.Main).EndMove(ctx, mv.Mover)
}
