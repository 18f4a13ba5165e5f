// Package feed keeps what FOR_YOU needs in MongoDB: the features that posts are found and scored by, and pools.
// A pool is one ranking for one reader. It never changes, so the order holds while they page.
package feed

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sort"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/projections"
)

const (
	poolTTL  = time.Hour
	sliceTTL = 2 * time.Minute
)

// Ref names one version of a pool.
type Ref struct {
	User    social.UserID
	Version int64
}

func (r Ref) String() string { return fmt.Sprintf("%d:FOR_YOU:%d", r.User, r.Version) }

// pool's entries are in descending order. Each is a post's rank, and its id.
type pool struct {
	Entries   []byte    `bson:"entries"`
	ExpiresAt time.Time `bson:"expiresAt"`
}

type Pools struct {
	cache      *cache.Cache
	collection *docstore.Collection
}

func NewPools(stores projections.Stores) *Pools {
	expiry := docstore.Ascending("doc.expiresAt")
	expiry.Options = options.Index().SetExpireAfterSeconds(0)
	collection := stores.Mongo.Collection(docstore.Layout{Name: "feed_pools", Shape: 1, ServesOlder: true}, expiry)
	return &Pools{stores.Cache, collection}
}

// Projection only creates the collection, since readers fill it.
func (p *Pools) Projection() projections.Runner {
	return projections.Projection[int64]{Table: p.collection}
}

// ErrExpired says that a pool is gone.
var ErrExpired = errors.New("the pool has expired")

// Slice returns a pool's next entries, as many as one round of paging can want.
func (p *Pools) Slice(ctx context.Context, ref Ref, after page.Position) ([]page.Position, error) {
	key := fmt.Sprintf("feed:%s:%d.%d", ref, after.Key, after.ID)
	if cached := p.cache.Get(ctx, key)[0]; cached != nil {
		return unpack(cached), nil
	}
	pools, _, err := docstore.Get[pool](ctx, p.collection, ref.String())
	if len(pools) == 0 {
		return nil, cmp.Or(err, ErrExpired)
	}
	entries := After(unpack(pools[0].Entries), after)
	entries = entries[:min(len(entries), page.MaxBatch)]
	p.cache.Set(ctx, sliceTTL, map[string][]byte{key: pack(entries)})
	return entries, nil
}

// After returns the entries that lie past a position.
func After(entries []page.Position, position page.Position) []page.Position {
	return entries[sort.Search(len(entries), func(i int) bool { return entries[i].Less(position) }):]
}

// Save writes a new version. MongoDB removes it again after an hour.
func (p *Pools) Save(ctx context.Context, ref Ref, entries []page.Position) error {
	_, err := p.collection.Put(ctx, []docstore.Doc{{
		ID: ref.String(), Version: ref.Version, Body: pool{pack(entries), time.Now().Add(poolTTL)},
	}})
	return err
}

func pack(entries []page.Position) []byte {
	packed, _ := binary.Append(nil, binary.BigEndian, entries) // a Position has a fixed size
	return packed
}

func unpack(packed []byte) []page.Position {
	entries := make([]page.Position, len(packed)/binary.Size(page.Position{}))
	_, _ = binary.Decode(packed, binary.BigEndian, entries) // sized to fit
	return entries
}
