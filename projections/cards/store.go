package cards

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/memory"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/projections"
)

// cardTTL bounds how long a cache keeps deleted text, or serves a card that an audit has since repaired.
const cardTTL = 10 * time.Minute

var loaded = telemetry.Counter("cards_loaded_total", "Cards, by where they were found: memory, with_facts, redis, mongo or owner.", "kind", "source")

// Store finds one kind of card wherever it is cheapest.
type Store[C Card] struct {
	Source[C]
	memory     memory.Cache[Key, cached[C]]
	cache      *cache.Cache
	collection *docstore.Collection
	main       *pg.DB
	fallback   projections.Fallback
}

// cached records its own age, since the library's expiry starts a goroutine that nothing would stop.
type cached[C Card] struct {
	card  C
	since time.Time
}

// NewStore takes the bytes that cards may use in memory.
func NewStore[C Card](source Source[C], stores projections.Stores, budget uint64) *Store[C] {
	return &Store[C]{
		Source:     source,
		memory:     memory.New(budget, func(_ Key, k cached[C]) int { return k.card.Bytes() }),
		cache:      stores.Cache,
		collection: stores.Mongo.Collection(docstore.Layout{Name: string(source.Kind) + "_cards", Shape: source.shape}),
		main:       stores.Main,
		fallback:   stores.MongoFallback(),
	}
}

func (s *Store[C]) Projection() projections.Runner {
	projection := s.Into(s.collection, s.main, func(card C) any { return card })
	projection.Cached = func(id int64) []string { return []string{s.cardKey(id)} }
	return projection
}

func (s *Store[C]) cardKey(id int64) string {
	return fmt.Sprintf("card:%d:%s", s.shape, s.Kind.Format(id))
}

// Load returns cards at exactly the wanted versions: from memory, those that came with the facts, Redis, MongoDB,
// and last PostgreSQL. A card is left out if PostgreSQL has a later version by then.
func (s *Store[C]) Load(ctx context.Context, wanted []Key, judgedIn *facts.View) (map[Key]C, error) {
	found, missing, now := make(map[Key]C, len(wanted)), map[int64]Key{}, time.Now()
	for _, key := range wanted {
		if _, ok := found[key]; ok {
			continue
		}
		if k, ok := s.memory.GetIfPresent(key); ok && now.Sub(k.since) < cardTTL {
			found[key] = k.card
		} else {
			missing[key.ID] = key
		}
	}
	loaded.WithLabelValues(string(s.Kind), "memory").Add(float64(len(found)))
	take := func(from string, cards ...C) {
		for _, card := range cards {
			if key := card.CardKey(); key == missing[key.ID] {
				found[key] = card
				s.memory.Set(key, cached[C]{card, time.Now()})
				delete(missing, key.ID)
				loaded.WithLabelValues(string(s.Kind), from).Inc()
			}
		}
	}
	for id := range missing {
		if card, ok := judgedIn.Card(s.WithFacts, id).(C); ok {
			take("with_facts", card)
		}
	}
	wantedIDs := func() []int64 { return slices.Collect(maps.Keys(missing)) }
	if len(missing) > 0 {
		take("redis", s.fromRedis(ctx, wantedIDs())...)
	}
	if len(missing) > 0 {
		take("mongo", s.fromMongo(ctx, wantedIDs())...)
	}
	if len(missing) == 0 {
		return found, nil
	}
	built, err := projections.FromPostgres(ctx, s.fallback, func() ([]C, error) { return s.Build(ctx, s.main.Conn, wantedIDs()) })
	take("owner", built...)
	return found, err
}

func (s *Store[C]) fromRedis(ctx context.Context, ids []int64) (cards []C) {
	for _, value := range s.cache.Get(ctx, xslices.Map(ids, s.cardKey)...) {
		var card C
		if value != nil && json.Unmarshal(value, &card) == nil {
			cards = append(cards, card)
		}
	}
	return cards
}

// fromMongo treats an outage as a miss, since PostgreSQL can still answer.
func (s *Store[C]) fromMongo(ctx context.Context, ids []int64) []C {
	cards, _, _ := docstore.Get[C](ctx, s.collection, xslices.Map(ids, s.Kind.Format)...)
	values := make(map[string][]byte, len(cards))
	for _, card := range cards {
		if value, err := json.Marshal(card); err == nil {
			values[s.cardKey(card.CardKey().ID)] = value
		}
	}
	s.cache.Set(ctx, cardTTL, values)
	return cards
}
