package reshard

import (
	"context"
	"encoding/json"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/store/pg"
)

// routed is what decides a row's shard.
type routed struct {
	TradeID   string    `json:"trade_id"`
	TradeTime time.Time `json:"trade_time"`
}

// stream is one table's rows on their way into a table of the destination.
type stream struct {
	from    rows
	to      table
	shardOf func(routed) int
}

// plan is what a move copies, and where to.
type plan struct {
	streams []stream
	// destinations holds the database of each shard that receives rows.
	destinations map[int]*pg.DB
}

// wholeShard copies each table as it is.
func wholeShard(number int, target *pg.DB) plan {
	return plan{destinations: map[int]*pg.DB{number: target}, streams: xslices.Map(tables, func(t table) stream {
		return stream{rows{t, number, 0}, t, func(routed) int { return number }}
	})}
}

// promotion spreads one merchant's bills and trades over a group, and claims each bill's trade id there.
func promotion(routes *shard.Routes, merchant int64, group int) (p plan, err error) {
	layout, home := shard.InGroup(group), shard.Home(merchant)
	byMonth := func(row routed) int { return layout.OfBill(row.TradeTime.UnixMilli()) }
	byHash := func(row routed) int { return layout.OfTrade(row.TradeID) }
	p = plan{destinations: map[int]*pg.DB{}, streams: []stream{
		{rows{bills, home, merchant}, bills, byMonth},
		{rows{bills, home, merchant}, claims, byHash},
		{rows{trades, home, merchant}, trades, byHash},
		{rows{rollups, home, merchant}, rollups, byMonth},
		{rows{versions, home, merchant}, versions, byMonth},
		{rows{replaced, home, merchant}, replaced, byHash},
	}}
	for _, number := range layout.All() {
		if p.destinations[number], err = routes.Database(number); err != nil {
			return p, err
		}
	}
	return p, nil
}

// send writes rows of a stream to the destination. No route leads there yet, so no writer can be in the way.
func (p plan) send(ctx context.Context, mover int64, s stream, contents []json.RawMessage) error {
	batches, shards := map[*pg.DB][]json.RawMessage{}, map[*pg.DB][]int{}
	for _, content := range contents {
		var row routed
		if err := json.Unmarshal(content, &row); err != nil {
			return err
		}
		number := s.shardOf(row)
		database := p.destinations[number]
		batches[database], shards[database] = append(batches[database], content), append(shards[database], number)
	}
	for database, batch := range batches {
		if err := s.to.put(ctx, database.Conn, mover, batch, shards[database]); err != nil {
			return err
		}
	}
	return nil
}

// eachCopy visits the rows of a stream in each shard of the destination.
func (p plan) eachCopy(s stream, visit func(rows, pg.Conn) error) error {
	for number, database := range p.destinations {
		if err := visit(rows{s.to, number, s.from.merchant}, database.Conn); err != nil {
			return err
		}
	}
	return nil
}
