// Package shard routes a merchant's rows to logical shards, and those to databases. The first step
// is arithmetic; the second is stored in the main database. Every read and write checks the shard's
// fence, so a route that a move has outdated leads to another try, never to a missing or lost row.
package shard

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/refract/refract/internal/billing"
)

// Stored rows depend on these numbers and on the hashes below, so none of them can ever change.
const (
	// General shards are shared by merchants. The others belong to groups of big merchants, one for each month.
	General = 128
	Groups  = 8
	Months  = 12
	Count   = General + Groups*Months
)

func hash(data []byte) uint64 {
	digest := sha256.Sum256(data)
	return binary.BigEndian.Uint64(digest[:])
}

// Home returns a merchant's general shard. It always holds the merchant's windows, and all its other rows until a promotion.
func Home(merchant billing.MerchantID) int {
	return int(hash(binary.BigEndian.AppendUint64(nil, uint64(merchant))) % General)
}

// Homes lists the general shards.
var Homes = Layout{0, General}.All()

// GroupOf returns the group and the month of a shard that is not a general one.
func GroupOf(shard int) (group int, month time.Month) {
	return (shard - General) / Months, time.Month((shard-General)%Months + 1)
}

// Layout says which shards hold one merchant's bills and trades.
type Layout struct {
	first, count int
}

// InGroup is the layout of a big merchant.
func InGroup(group int) Layout { return Layout{General + group*Months, Months} }

// Big reports whether the merchant is promoted. Such a merchant claims each trade id before its bill is stored.
func (l Layout) Big() bool { return l.count > 1 }

// OfBill goes by the month in UTC.
func (l Layout) OfBill(tradeMillis int64) int {
	return l.first + (int(time.UnixMilli(tradeMillis).UTC().Month())-1)%l.count
}

// OfTrade holds a trade id's claim and its upstream trade, whose time may differ from the bill's.
func (l Layout) OfTrade(tradeID string) int {
	if !l.Big() {
		return l.first
	}
	return l.first + int(hash([]byte(tradeID))%Months)
}

func (l Layout) All() (shards []int) {
	for i := range l.count {
		shards = append(shards, l.first+i)
	}
	return shards
}

// OfBills returns the shards that can hold the bills of a span.
func (l Layout) OfBills(fromMillis, toMillis int64) (shards []int) {
	year, month, _ := time.UnixMilli(fromMillis).UTC().Date()
	for at := fromMillis; at < toMillis && len(shards) < l.count; {
		shards = append(shards, l.OfBill(at))
		at = time.Date(year, month+time.Month(len(shards)), 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	}
	return shards
}
