package bench

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/each"
)

//go:embed peer/feed.sql
var peerSQL string

const (
	card      = `text publishedAt likeCount replyCount viewerHasLiked viewerHasFavorited media { kind url }`
	author    = `handle displayName avatarUrl`
	post      = `{ id ` + card + ` author { id ` + author + ` } }`
	feedQuery = `{ feed { edges { node ` + post + ` } pageInfo { hasNextPage endCursor } } }`
	peerQuery = `query($viewer: Int!, $plan: String!) { feedList(viewer: $viewer, plan: $plan) { id: rowId ` + card + ` author { id: rowId ` + author + ` } } }`

	feedRounds, feedClients = 5, 8
	// What arrives each second while feeds are read. The data set itself grew by a post every five seconds.
	postsPerSecond, likesPerSecond = 2, 10
)

var viewerKinds = []string{"100", "1,000", "5,000", "1,000 quiet"}

func (w *site) viewers(kind string) []int {
	rows, err := w.stores.Main.Query(w.b.Context(), "SELECT person FROM bench_viewers WHERE kind = $1 AND reads ORDER BY person", kind)
	require.NoError(w.b, err)
	people, err := pgx.CollectRows(rows, pgx.RowTo[int])
	require.NoError(w.b, err)
	return people
}

// side is one way to answer one kind of viewer, and what each round found it to cost.
type side struct {
	viewers int
	page    func(viewer int) error
	// parts are those whose CPU counts.
	parts []string
	// In µs for a page.
	cpu       samples
	cpuOf     map[string]samples
	perSecond samples
	latency   []samples
}

func (w *site) refractSide(kind, name string) *side {
	callers := each.To(w.viewers(kind), func(person int) caller { return w.as(subject(person)) })
	return &side{
		viewers: len(callers), page: func(viewer int) error { return callers[viewer].try(feedQuery, nil) },
		parts: []string{name + " serve", name + " work", "postgres", "redis-server", "mongod", "java", "refract"},
	}
}

func peerSide(peer caller, people []int, plan string) *side {
	return &side{viewers: len(people), parts: []string{"peer", "postgres"}, page: func(viewer int) error {
		return peer.try(peerQuery, object{"viewer": people[viewer], "plan": plan})
	}}
}

func (s *side) anyPage(n int) error {
	return s.page(rand.New(rand.NewPCG(uint64(len(s.cpu)), uint64(n))).IntN(s.viewers))
}

// feedRace is the feed's part of the scorecard.
type feedRace struct {
	*scorecard
	peer  caller
	named map[int]string
}

// round runs a side flat out.
func (r feedRace) round(s *side, more func(int) bool, page request) {
	var pages float64
	var took time.Duration
	used := cpuDuring(r.b, r.named, func() { took = timed(func() { pages = float64(closedLoop(r.b, feedClients, more, page)) }) })
	if s.cpuOf == nil {
		s.cpuOf = map[string]samples{}
	}
	var total float64
	for _, part := range s.parts {
		total += used[part]
		s.cpuOf[part] = append(s.cpuOf[part], used[part]*1e6/pages)
	}
	s.cpu.add(total * 1e6 / pages)
	s.perSecond.add(pages / took.Seconds())
}

func (r feedRace) timedRound(s *side) { r.round(s, lasting(r.span(2500*time.Millisecond)), s.anyPage) }

// bestPeer tries each plan. The first round of all also warms the peer up.
func (r feedRace) bestPeer(kind string) (plan string) {
	people, cost := r.viewers(kind), map[string]float64{}
	plans := []string{"hashed", "probed", "by_author", "adaptive"}
	for _, plan := range plans {
		s := peerSide(r.peer, people, plan)
		for range 2 {
			r.round(s, lasting(r.span(500*time.Millisecond)), s.anyPage)
		}
		cost[plan] = slices.Min(s.cpuOf["postgres"])
	}
	say("Following %s, PostgreSQL's µs for each of the peer's plans: %s", kind, listed(cost))
	return slices.MinFunc(plans, func(a, b string) int { return cmp.Compare(cost[a], cost[b]) })
}

func (r feedRace) requireSamePages(kind, plan string) {
	people := r.viewers(kind)
	for _, person := range people[:min(len(people), 25)] {
		ours := r.as(subject(person)).do(feedQuery, nil).Get("edges.#.node")
		require.NotEmpty(r.b, ours.Array())
		require.JSONEq(r.b, ours.Raw, r.peer.do(peerQuery, object{"viewer": person, "plan": plan}).Raw, "the page of person %d", person)
	}
}

// awaitPools returns once each viewer has a pool that is not about to be replaced.
func (w *site) awaitPools(sides ...*side) {
	for range 2 {
		for _, s := range sides {
			closedLoop(w.b, feedClients, upTo(s.viewers), s.page)
		}
		require.Eventually(w.b, func() bool { return w.number("SELECT count(*) FROM feed_pointers WHERE wanted_at IS NOT NULL") == 0 }, 10*time.Minute, 200*time.Millisecond)
	}
}

// keepWriting has posts and likes arrive until it is stopped. Likes go to the newest posts, as they would.
func (w *site) keepWriting() (stop func()) {
	ctx, cancel := context.WithCancel(w.b.Context())
	failure := make(chan error, 1)
	go func() {
		_, err := openLoop(ctx, postsPerSecond+likesPerSecond, func(n int) error {
			if n%(postsPerSecond+likesPerSecond) < postsPerSecond {
				return w.writePost(n)
			}
			return w.like(n)
		})
		failure <- err
	}()
	return func() {
		cancel()
		require.NoError(w.b, <-failure)
	}
}

func (c *scorecard) feed() {
	c.admin(c.settings.DatabaseURL, peerSQL)
	node := launch(c.b, append(os.Environ(), "NODE_ENV=production", "GRAPHILE_ENV=production", "REFRACT_DATABASE_URL="+c.settings.DatabaseURL), "node", "peer/server.ts")
	defer node.stop()
	r := feedRace{c, caller{b: c.b, url: node.await("/").url}, map[int]string{
		node.pid: "peer", c.serve.pid: "whole serve", c.work.pid: "whole work", c.tenth.serve.pid: "tenth serve", c.tenth.work.pid: "tenth work",
	}}
	ours := each.To(viewerKinds, func(kind string) *side { return c.refractSide(kind, "whole") })
	cold, small := r.cold(), c.tenth.refractSide(viewerKinds[0], "tenth")
	c.awaitPools(ours...)
	c.tenth.awaitPools(small)
	plans := each.To(viewerKinds, r.bestPeer)
	var peers []*side
	for i, kind := range viewerKinds {
		r.requireSamePages(kind, plans[i])
		peers = append(peers, peerSide(r.peer, c.viewers(kind), plans[i]))
	}

	for range feedRounds {
		stopWriting := c.tenth.keepWriting()
		r.timedRound(small)
		stopWriting()
		stopWriting = c.keepWriting()
		for i := range viewerKinds {
			r.timedRound(ours[i])
			r.timedRound(peers[i])
		}
		stopWriting()
	}
	stopWriting := c.keepWriting()
	for range 3 {
		for i := range viewerKinds {
			for _, s := range []*side{ours[i], peers[i]} {
				s.latency = append(s.latency, openLoopFor(c.b, c.span(3*time.Second), peers[i].perSecond.median()/2, s.anyPage))
			}
		}
	}
	c.profile("feed", c.serve, func(span time.Duration) { closedLoop(c.b, feedClients, lasting(span), ours[0].anyPage) })
	stopWriting()
	for i, kind := range viewerKinds {
		r.requireSamePages(kind, plans[i])
	}
	r.report(ours, peers, cold, plans)
	c.score("feed_growth", ours[0].cpu.over(small.cpu))
}

// cold asks once for each of some viewers who have no pool, on a new server and an empty Redis. It counts the work of building their pools.
func (r feedRace) cold() []*side {
	return each.To(viewerKinds, func(kind string) *side {
		r.admin(r.settings.DatabaseURL, "DELETE FROM feed_pointers")
		r.drill("wipe", "redis")
		warm := r.serve
		r.serve = launch(r.b, r.environment, r.binary, "serve").await("/readyz")
		defer func() { r.serve.stop(); r.serve = warm }()
		r.named[r.serve.pid] = "whole serve"
		s := r.refractSide(kind, "whole")
		s.viewers = min(s.viewers, 100)
		var took samples
		r.round(s, upTo(1), func(int) (err error) {
			for viewer := 0; viewer < s.viewers && err == nil; viewer++ {
				took.measure(func() { err = s.page(viewer) })
			}
			for err == nil && r.number("SELECT count(*) FROM feed_pointers WHERE wanted_at IS NOT NULL") > 0 {
				time.Sleep(50 * time.Millisecond)
			}
			return err
		})
		s.latency, s.cpu[0] = []samples{took}, s.cpu[0]/float64(s.viewers)
		return s
	})
}

func (s *side) latencyAt(p int) samples {
	return each.To(s.latency, func(round samples) float64 { return round.percentile(p) })
}

func (r feedRace) report(ours, peers, cold []*side, plans []string) {
	var rows, parts, colds [][]any
	for i, kind := range viewerKinds {
		for name, s := range map[string]*side{"Refract": ours[i], "peer, " + plans[i]: peers[i]} {
			rows = append(rows, []any{kind, name, s.cpu, s.cpuOf["postgres"], s.perSecond.median(), s.latencyAt(50).median(), s.latencyAt(99)})
		}
		slices.SortFunc(rows[2*i:], func(a, b []any) int { return cmp.Compare(fmt.Sprint(a[1]), fmt.Sprint(b[1])) })
		parts = append(parts, append([]any{kind}, each.To(ours[i].parts, func(part string) any { return ours[i].cpuOf[part].median() })...))
		colds = append(colds, []any{kind, cold[i].latencyAt(50)[0], cold[i].latencyAt(99)[0], cold[i].cpu[0]})
	}
	say("")
	table([]any{"Follows", "Side", "CPU, µs", "of it PostgreSQL", "Pages a second", "P50, ms", "P99, ms"}, rows...)
	table([]any{"Refract's µs", "`serve`", "`work`", "PostgreSQL", "Redis", "MongoDB", "search", "broker"}, parts...)
	table([]any{"Cold", "P50, ms", "P99, ms", "CPU with the pool's build, µs"}, colds...)
	worst := func(of func(*side) samples) (least samples) {
		for i := range ours {
			if ratios := of(peers[i]).over(of(ours[i])); least == nil || ratios.median() < least.median() {
				least = ratios
			}
		}
		return least
	}
	r.score("feed_cpu", worst(func(s *side) samples { return s.cpu }))
	r.score("feed_postgres_cpu", worst(func(s *side) samples { return s.cpuOf["postgres"] }))
	r.score("feed_p99", worst(func(s *side) samples { return s.latencyAt(99) }))
	r.save("feed.svg", chart(ours, peers))
}
