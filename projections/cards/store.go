package cards

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/refract/refract/internal/cache"
	"github.com/refract/refract/internal/docstore"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/projections"
)

const (
	memoryBudget = 24 << 20
	// cardTTL bounds how long deleted text can linger, unserved, in Redis.
	cardTTL = 10 * time.Minute
)

// Store finds one kind of card wherever it is cheapest.
type Store[C Card] struct {
	Source[C]
	memory     *otter.Cache[Key, C]
	cache      *cache.Cache
	collection *docstore.Collection
	main       *pg.DB
}

func NewStore[C Card](source Source[C], stores projections.Stores) *Store[C] {
	return &Store[C]{
		Source: source,
		memory: otter.Must(&otter.Options[Key, C]{
			MaximumWeight: memoryBudget,
			Weigher:       func(_ Key, card C) uint32 { return uint32(card.bytes()) },
		}),
		cache:      stores.Cache,
		collection: stores.Mongo.Collection(projections.Generation(string(source.Kind) + "_cards")),
		main:       stores.Main,
	}
}

func (s *Store[C]) Projection() projections.Runner {
	projection := s.Into(s.collection, s.main, func(card C) any { return card })
	projection.Cached = func(id int64) []string { return []string{s.cardKey(id), s.absentKey(id)} }
	return projection
}

func (s *Store[C]) cardKey(id int64) string { return "card:" + s.Kind.Format(id) }

// Load returns cards at exactly the wanted versions: from memory, Redis, MongoDB,
// and last the owner. A card is left out if even the owner has moved on.
func (s *Store[C]) Load(ctx context.Context, wanted []Key) (map[Key]C, error) {
	found, missing := make(map[Key]C, len(wanted)), map[int64]Key{}
	for _, key := range wanted {
		if card, ok := s.memory.GetIfPresent(key); ok {
			found[key] = card
		} else {
			missing[key.ID] = key
		}
	}
	take := func(cards []C) {
		for _, card := range cards {
			if key := card.CardKey(); key == missing[key.ID] {
				found[key] = card
				s.memory.Set(key, card)
				delete(missing, key.ID)
			}
		}
	}
	for _, copies := range []func(context.Context, []int64) []C{s.fromRedis, s.fromMongo} {
		if len(missing) > 0 {
			take(copies(ctx, slices.Collect(maps.Keys(missing))))
		}
	}
	if len(missing) == 0 {
		return found, nil
	}
	built, err := s.Build(ctx, s.main.Conn, slices.Collect(maps.Keys(missing)))
	take(built)
	return found, err
}

func (s *Store[C]) fromRedis(ctx context.Context, ids []int64) (cards []C) {
	for _, value := range s.cache.Get(ctx, each.To(ids, s.cardKey)...) {
		var card C
		if value != nil && json.Unmarshal(value, &card) == nil {
			cards = append(cards, card)
		}
	}
	return cards
}

// fromMongo treats an outage as a miss, since the owner can still answer.
func (s *Store[C]) fromMongo(ctx context.Context, ids []int64) []C {
	cards, _, _ := docstore.Get[C](ctx, s.collection, each.To(ids, s.Kind.Format)...)
	values := make(map[string][]byte, len(cards))
	for _, card := range cards {
		if value, err := json.Marshal(card); err == nil {
			values[s.cardKey(card.CardKey().ID)] = value
		}
	}
	s.cache.Set(ctx, cardTTL, values)
	return cards
}
