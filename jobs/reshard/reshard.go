// Package reshard moves a shard to another database, or a merchant into a group's month shards, while reads and writes continue.
// A move copies the rows, catches up, verifies, raises the fence and deletes the originals.
// Each step can be repeated, so the same command resumes a move that was killed.
package reshard

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/processes"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/reshard/db"
	billwriter "github.com/refract/refract/writers/bills"
)

// Mover makes one move at a time, across all processes.
type Mover struct {
	Main   *pg.DB
	Shards *shard.Router
	Report progress.Func
}

// Move takes a shard to a database. It reports false if the shard is there already.
func (m Mover) Move(ctx context.Context, number int, target *pg.DB) (moved bool, err error) {
	return m.resumeOrBegin(ctx,
		func(move db.ShardMove) bool {
			return move.MerchantID == 0 && move.Shard == number && move.Target == target.Name()
		},
		func(routes *shard.Routes) (*db.BeginMoveParams, error) {
			source, err := routes.Database(number)
			if err != nil || source == target {
				return nil, err
			}
			return &db.BeginMoveParams{Shard: number, Target: target.Name()}, cmp.Or(distinct(ctx, source, target), m.requireKnown(ctx, []string{target.Name()}))
		})
}

// Promote takes a merchant into a group: with nil, the one that holds the fewest bills. It reports false if the merchant is in one already.
func (m Mover) Promote(ctx context.Context, merchant billing.MerchantID, group *int) (moved bool, err error) {
	return m.resumeOrBegin(ctx,
		func(move db.ShardMove) bool {
			return move.MerchantID == merchant && (group == nil || *group == move.ShardGroup)
		},
		func(routes *shard.Routes) (*db.BeginMoveParams, error) {
			if zones, err := billwriter.Zones(ctx, m.Main, []int64{merchant}); err != nil || zones[merchant] == nil {
				return nil, cmp.Or(err, fmt.Errorf("there is no %s", ident.Merchant.Format(merchant)))
			}
			if routes.Of(merchant).Big() {
				return nil, nil
			}
			if group == nil {
				census, err := m.count(ctx, routes, shard.General)
				if err != nil {
					return nil, err
				}
				group = new(lightest(census.groupLoads()))
			}
			home := shard.Home(merchant)
			targets := xslices.Map(shard.InGroup(*group).All(), func(number int) string { return routes.Placements[number].Database })
			return &db.BeginMoveParams{Shard: home, Target: routes.Placements[home].Database, MerchantID: merchant, ShardGroup: *group}, m.requireKnown(ctx, targets)
		})
}

// Cancel gives up an unfinished move, and reports false if there is none.
func (m Mover) Cancel(ctx context.Context) (canceled bool, err error) {
	err = m.alone(ctx, func(routes *shard.Routes, pending *db.ShardMove) error {
		if pending == nil {
			return nil
		}
		move, err := m.takeOver(ctx, routes)
		if err == nil && move.Switched {
			err = fmt.Errorf("it has already switched: finish it with %q", Command(*pending))
		}
		if err != nil {
			return err
		}
		canceled = true
		return move.abandon(ctx)
	})
	return canceled, err
}

// Command returns the command that resumes a move.
func Command(move db.ShardMove) string {
	if move.MerchantID != 0 {
		return "refract shards promote " + ident.Merchant.Format(move.MerchantID)
	}
	return fmt.Sprintf("refract shards move %d %s", move.Shard, move.Target)
}

func (m Mover) resumeOrBegin(ctx context.Context, isMine func(db.ShardMove) bool, begin func(*shard.Routes) (*db.BeginMoveParams, error)) (moved bool, err error) {
	err = m.alone(ctx, func(routes *shard.Routes, pending *db.ShardMove) error {
		if pending != nil && !isMine(*pending) {
			return fmt.Errorf(`another move is unfinished: resume it with %q, or give it up with "refract shards cancel"`, Command(*pending))
		}
		if pending == nil {
			wanted, err := begin(routes)
			if err != nil || wanted == nil {
				return err
			}
			if err := db.New(m.Main).BeginMove(ctx, *wanted); err != nil {
				return err
			}
		}
		move, err := m.takeOver(ctx, routes)
		if moved = true; err != nil {
			return err
		}
		return move.run(ctx)
	})
	return moved, err
}

func (m Mover) alone(ctx context.Context, work func(routes *shard.Routes, pending *db.ShardMove) error) error {
	ran, err := m.Main.Exclusively(ctx, "move shards", func() error {
		routes, err := m.Shards.Reload(ctx)
		if err != nil {
			return err
		}
		pending, err := m.pending(ctx)
		if err != nil {
			return err
		}
		return work(routes, pending)
	})
	if err == nil && !ran {
		return errors.New("another process is moving a shard or a merchant")
	}
	return err
}

func (m Mover) pending(ctx context.Context) (*db.ShardMove, error) {
	move, err := db.New(m.Main).PendingMove(ctx)
	if pg.NoRows(err) {
		return nil, nil
	}
	return &move, err
}

// requireKnown fails if a running server or worker could not reach rows in one of some databases.
func (m Mover) requireKnown(ctx context.Context, databases []string) error {
	running, err := processes.Running(ctx, m.Main)
	for _, process := range running {
		if unknown := lo.Without(databases, process.Databases...); len(unknown) > 0 {
			return fmt.Errorf("not every process knows the database %s: restart %q with it in REFRACT_BILL_DATABASES, and try again; a killed process counts for %s",
				unknown[0], process.Name, processes.GoneAfter)
		}
	}
	return err
}

// distinct refuses two names for one database, where a move would end by deleting its own copy. It tests whether they share a lock.
func distinct(ctx context.Context, source, target *pg.DB) error {
	probe := rand.Text()
	_, err := source.Exclusively(ctx, probe, func() error {
		free, err := target.Exclusively(ctx, probe, func() error { return nil })
		if err == nil && !free {
			return fmt.Errorf("%s and %s are the same database", source.Name(), target.Name())
		}
		return err
	})
	return err
}
