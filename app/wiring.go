package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/jobs/imports"
	"github.com/refract/refract/jobs/push"
	"github.com/refract/refract/jobs/reconcile"
	"github.com/refract/refract/jobs/sites"
	"github.com/refract/refract/jobs/webhooks"
	"github.com/refract/refract/projections"
	billindex "github.com/refract/refract/projections/bills"
	"github.com/refract/refract/projections/cards"
	favoritestore "github.com/refract/refract/projections/favorites"
	feedstore "github.com/refract/refract/projections/feed"
	inboxstore "github.com/refract/refract/projections/inbox"
	searchindex "github.com/refract/refract/projections/search"
	"github.com/refract/refract/readers/archive"
	"github.com/refract/refract/readers/bills"
	"github.com/refract/refract/readers/favorites"
	"github.com/refract/refract/readers/feed"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/inbox"
	"github.com/refract/refract/readers/lists"
	"github.com/refract/refract/readers/media"
	"github.com/refract/refract/readers/moderation"
	"github.com/refract/refract/readers/search"
	"github.com/refract/refract/relay"
	"github.com/refract/refract/resolvers"
	"github.com/refract/refract/writers"
	billwriter "github.com/refract/refract/writers/bills"
	"github.com/refract/refract/writers/notify"
	"github.com/refract/refract/writers/txn"
)

// newEngine lists every read model.
func (s *Stores) newEngine() projections.Engine {
	budgets := s.settings.CacheBudgets()
	return projections.Engine{Stores: s.Stores, AuditLimit: s.settings.AuditLimit, Projections: []projections.Runner{
		cards.NewStore(cards.Posts, s.Stores, budgets.PostCards).Projection(),
		cards.NewStore(cards.Users, s.Stores, budgets.UserCards).Projection(),
		searchindex.NewPosts(s.Stores).Projection(),
		searchindex.NewUsers(s.Stores).Projection(),
		searchindex.NewCommunities(s.Stores).Projection(),
		feedstore.NewPools(s.Stores).Projection(),
		feedstore.NewFeatures(s.Stores, budgets.Features).Projection(),
		inboxstore.New(s.Stores).Projection(),
		favoritestore.New(s.Stores).Projection(),
		billindex.New(s.Stores).Projection(),
	}}
}

// Consumers lists the Kafka consumers that workers run while these generations exist.
func (s *Stores) Consumers(copies []projections.Copy) []relay.Consumer {
	return append(s.writingConsumers(), projections.Consumers(copies)...)
}

func (s *Stores) currentConsumers(ctx context.Context) ([]relay.Consumer, error) {
	copies, err := s.Engine().Copies(ctx)
	return s.Consumers(copies), err
}

func (s *Stores) held() relay.Held { return relay.Held{Main: s.Main, Consumers: s.currentConsumers} }

// writingConsumers are those that call a writer.
func (s *Stores) writingConsumers() []relay.Consumer {
	consumers := append(s.ingesters(), s.Notifier(), s.Reconciler())
	if len(s.settings.Webhooks) > 0 {
		consumers = append(consumers, relay.Consumer{Name: "webhooks", Topics: event.Topics, Handle: relay.Events(s.Webhooks().HandleEvents)})
	}
	return consumers
}

func (s *Stores) Webhooks() webhooks.Webhooks {
	return webhooks.Webhooks{DB: s.Main, Endpoints: s.settings.Webhooks}
}

// pusher reads through a gate of its own, with small caches. It makes no link or cursor that anyone gets, so any secret serves.
func (s *Stores) pusher() push.Sender {
	const budget = 2 << 20
	read := s.readers(page.NewSealer(rand.Text()), nil, CacheBudgets{budget, budget, budget, budget})
	return push.NewSender(s.Writers().Devices, s.Webhooks(), read.Inbox.Compose, cmp.Or(s.settings.PushContact, "postmaster@example.com"))
}

func (s *Stores) Notifier() relay.Consumer {
	return relay.Consumer{Name: "notify", Topics: notify.Topics, Handle: relay.Events(s.Writers().Inboxes.HandleEvents)}
}

func (s *Stores) Reconciler() relay.Consumer {
	return relay.Consumer{Name: "reconcile", Topics: reconcile.Topics, Handle: relay.Events(s.Writers().Reconciler.HandleEvents)}
}

// ingesters read what the trade system sends.
func (s *Stores) ingesters() []relay.Consumer {
	const batch = 4000
	write := s.Writers()
	return []relay.Consumer{
		{Name: "ingest_bills", Topics: []event.Topic{event.BillIngest}, Handle: write.Bills.Ingest, Batch: batch},
		{Name: "ingest_trades", Topics: []event.Topic{event.TradeIngest}, Handle: write.Reconciler.Ingest, Batch: batch},
	}
}

// AwaitIngest returns once the workers have taken in what the ingest topics hold now.
func (s *Stores) AwaitIngest(ctx context.Context, limit time.Duration) error {
	return s.Kafka.Await(ctx, limit, nil, s.ingesters()...)
}

func (s *Stores) DeadLetters() relay.DeadLetters {
	return relay.DeadLetters{Main: s.Main, Kafka: s.Kafka}
}

// Writers is the write path, for requests, events and commands alike.
func (s *Stores) Writers() resolvers.Writers {
	inboxes, shared := notify.Inboxes{DB: s.Main, Cache: s.Cache, HasOwnSender: s.settings.Webhooks.Take(webhooks.PushRequested)}, &txn.Shared{}
	limits, terms := s.limits, &writers.Terms{DB: s.Main}
	bills := billwriter.Bills{Main: s.Main, Shards: s.Shards}
	reconciler := reconcile.Reconciler{Main: s.Main, Shards: s.Shards, Endpoint: s.settings.tradeEndpoint()}
	return resolvers.Writers{
		People:      writers.People{DB: s.Main, Limits: limits, Files: s.Files, Hosts: s.settings.MediaHosts},
		Relations:   writers.Relations{DB: s.Main, Inboxes: inboxes, Shared: shared, Limits: limits},
		Communities: writers.Communities{DB: s.Main, Limits: limits},
		Posts:       writers.Posts{DB: s.Main, Shared: shared, Limits: limits, Terms: terms, Hosts: s.settings.MediaHosts},
		Reactions:   writers.Reactions{DB: s.Main},
		Favorites:   writers.Favorites{DB: s.Main},
		History:     writers.History{DB: s.Main},
		Moderation:  writers.Moderation{DB: s.Main, Limits: limits},
		Terms:       terms,
		Mutes:       writers.Mutes{DB: s.Main, Inboxes: inboxes},
		Inboxes:     inboxes,
		Merchants:   billwriter.Merchants{DB: s.Main},
		Bills:       bills,
		Reconciler:  reconciler,
		Uploads:     writers.Uploads{DB: s.Main, Files: s.Files, MaxBytes: s.settings.MaxUpload},
		Devices:     push.Devices{DB: s.Main, PrivateHosts: s.settings.PrivatePushHosts},
		Importer:    imports.Importer{Bills: bills, Reconciler: reconciler, Files: s.Files},
	}
}

func (s *Stores) Sites() sites.Importer {
	return sites.Importer{Main: s.Main, Writer: writers.Importer{Relations: s.Writers().Relations}, Hosts: s.settings.MediaHosts}
}

// Judge gives verdicts on periods.
func (s *Stores) Judge() bills.Judge {
	return bills.Judge{Main: s.Main, Shards: s.Shards}
}

func (s *Stores) readers(cursors *page.Sealer, wakeups *inbox.Wakeups, budgets CacheBudgets) resolvers.Readers {
	g := gate.NewGate(s.Main, facts.NewBarrier(s.Main, budgets.Facts), cursors, cards.NewStore(cards.Posts, s.Stores, budgets.PostCards), cards.NewStore(cards.Users, s.Stores, budgets.UserCards))
	communities, feeds := lists.NewCommunities(g), feed.Feeds{Gate: g}
	merchants := bills.NewMerchants(s.Main, g, cursors)
	billReader := bills.NewBills(merchants, s.Stores)
	return resolvers.Readers{
		Gate:        g,
		People:      lists.NewPeople(g),
		Communities: communities,
		Threads:     lists.NewThreads(g),
		Versions:    lists.NewVersions(g),
		Feeds:       feeds,
		ForYou:      feed.ForYou{Feeds: feeds, Pools: feedstore.NewPools(s.Stores), Features: feedstore.NewFeatures(s.Stores, budgets.Features), Cache: s.Cache},
		Search: search.Search{
			Gate: g, CommunityReader: communities, PostIndex: searchindex.NewPosts(s.Stores), UserIndex: searchindex.NewUsers(s.Stores), CommunityIndex: searchindex.NewCommunities(s.Stores),
		},
		Reactions:     lists.NewReactions(g),
		Profiles:      lists.NewProfiles(g),
		Uploads:       media.Uploads{Gate: g, Files: s.Files},
		Inbox:         inbox.NewInbox(g, inboxstore.New(s.Stores), wakeups, communities),
		Favorites:     favorites.NewFavorites(g, favoritestore.New(s.Stores)),
		Desk:          moderation.NewDesk(g),
		Archives:      archive.Exports{Gate: g, Seals: cursors, Files: s.Files, Lifetime: s.settings.ExportTTL},
		Merchants:     merchants,
		Bills:         billReader,
		Exports:       bills.Exports{Merchants: merchants, Shards: s.Shards, Seals: cursors, Cache: s.Cache, Lifetime: s.settings.ExportTTL},
		Windows:       bills.NewWindows(merchants, s.Shards),
		Discrepancies: bills.NewDiscrepancies(merchants, s.Shards),
		Periods:       bills.Periods{Judge: s.Judge(), Merchants: merchants, Bills: billReader},
		Imports:       bills.NewImports(merchants),
	}
}
