package reshard

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/reshard/db"
)

// Load is how much a shard or a database holds.
type Load struct {
	Bills int64 `json:"bills"`
	Bytes int64 `json:"bytes"`
	// Skew is its bills over the mean of its kind: general shards, month shards or databases.
	Skew float64 `json:"skew"`
}

type ShardLoad struct {
	Shard    int    `json:"shard"`
	Database string `json:"database"`
	Load
}

type DatabaseLoad struct {
	Name   string `json:"name"`
	Shards int    `json:"shards"`
	Load
}

// Census counts the bills by shard and by database.
type Census struct {
	Databases []DatabaseLoad `json:"databases"`
	Shards    []ShardLoad    `json:"shards"`
	// Unfinished is the command that resumes a move, if one is under way or was killed.
	Unfinished string `json:"unfinished,omitempty"`
	byMerchant map[billing.MerchantID]int64
}

// Census counts every bill.
func (m Mover) Census(ctx context.Context) (Census, error) {
	routes, err := m.Shards.Reload(ctx)
	if err != nil {
		return Census{}, err
	}
	c, err := m.count(ctx, routes, 0)
	if err != nil {
		return c, err
	}
	for _, database := range m.Shards.Databases {
		total := DatabaseLoad{Name: database.Name()}
		for _, s := range c.Shards {
			if s.Database == total.Name {
				total.Shards, total.Bills, total.Bytes = total.Shards+1, total.Bills+s.Bills, total.Bytes+s.Bytes
			}
		}
		c.Databases = append(c.Databases, total)
	}
	setSkews(c.Databases)
	setSkews(c.Shards[:shard.General])
	setSkews(c.Shards[shard.General:])
	pending, err := m.pending(ctx)
	if pending != nil {
		c.Unfinished = Command(*pending)
	}
	return c, err
}

// count starts at a shard. It leaves out the copies that a promotion has not yet switched to, and the originals that it has not yet deleted.
func (m Mover) count(ctx context.Context, routes *shard.Routes, first int) (Census, error) {
	c := Census{byMerchant: map[billing.MerchantID]int64{}}
	for number := first; number < shard.Count; number++ {
		m.Report("counting shards", int64(number-first), int64(shard.Count-first))
		load := ShardLoad{Shard: number, Database: routes.Placements[number].Database}
		volumes, err := shard.From(ctx, m.Shards, number, func(conn pg.Conn) (_ []db.VolumesRow, err error) {
			if load.Bytes, err = db.New(conn).PartitionSize(ctx, number); err != nil {
				return nil, err
			}
			return db.New(conn).Volumes(ctx, number)
		})
		if err != nil {
			return c, err
		}
		for _, volume := range volumes {
			if slices.Contains(routes.Of(volume.MerchantID).All(), number) {
				load.Bills += volume.Bills
				c.byMerchant[volume.MerchantID] += volume.Bills
			}
		}
		c.Shards = append(c.Shards, load)
	}
	return c, nil
}

func (l *Load) load() *Load { return l }

func setSkews[T any, P interface {
	*T
	load() *Load
}](kind []T) {
	var total int64
	for i := range kind {
		total += P(&kind[i]).load().Bills
	}
	for i := range kind {
		load := P(&kind[i]).load()
		load.Skew = float64(load.Bills) * float64(len(kind)) / float64(max(total, 1))
	}
}

func (c Census) groupLoads() []int64 {
	loads := make([]int64, shard.Groups)
	for _, s := range c.Shards {
		if s.Shard >= shard.General {
			group, _ := shard.GroupOf(s.Shard)
			loads[group] += s.Bills
		}
	}
	return loads
}

func lightest(loads []int64) int { return slices.Index(loads, slices.Min(loads)) }

// Suggestion is a merchant to promote.
type Suggestion struct {
	Merchant string `json:"merchant"`
	Bills    int64  `json:"bills"`
	Shard    int    `json:"shard"`
	Group    int    `json:"group"`
}

// Suggest names those of the top 0.1% of merchants, by their number of bills, that are not in a group yet.
// Each gets the group that is lightest once those before it have moved.
func (m Mover) Suggest(ctx context.Context) ([]Suggestion, error) {
	routes, err := m.Shards.Reload(ctx)
	if err != nil {
		return nil, err
	}
	c, err := m.count(ctx, routes, 0)
	if err != nil {
		return nil, err
	}
	ranked := slices.SortedFunc(maps.Keys(c.byMerchant), func(a, b billing.MerchantID) int {
		return cmp.Or(cmp.Compare(c.byMerchant[b], c.byMerchant[a]), cmp.Compare(a, b))
	})
	loads, suggestions := c.groupLoads(), []Suggestion{}
	for _, merchant := range ranked[:(len(ranked)+999)/1000] {
		if !routes.Of(merchant).Big() {
			group := lightest(loads)
			loads[group] += c.byMerchant[merchant]
			suggestions = append(suggestions, Suggestion{ident.Merchant.Format(merchant), c.byMerchant[merchant], shard.Home(merchant), group})
		}
	}
	return suggestions, nil
}
