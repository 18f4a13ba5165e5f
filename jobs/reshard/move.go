package reshard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/reshard/db"
)

const (
	copySlice = 2000
	walkSlice = 20_000
	// fencePatience is how long the mover keeps trying to lock the writers out.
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

// takeOver claims the stored move for this process. It also detects whether the last one raised the fence and died before recording that.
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
		for _, step := range []func(context.Context) error{mv.watch, mv.copy, mv.catchUp, mv.verify, mv.requireKnown, mv.catchUp, mv.raiseFence} {
			switch err := step(ctx); {
			case errors.Is(err, errDiffers):
				return errors.Join(fmt.Errorf("%w; nothing was switched, and the copy is discarded", err), mv.abandon(ctx))
			case err != nil:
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

// abandon undoes a move. A destination that is down keeps its unused copy, since that outage may be why the move is canceled.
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
