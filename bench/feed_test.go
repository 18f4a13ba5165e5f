package bench

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/app"
)

var (
	//go:embed peer/rule.sql
	peerRule string
	//go:embed peer/candidates.sql
	peerCandidates string
	//go:embed peer/feed.sql
	peerFeed string
)

const (
	feedClients              = 8
	feedRounds, pagesInRound = 5, 3000
	// warmUp is the pages that new servers read before they are measured: the visits of a tenth of all people.
	warmUp = 6000
	// Each kind's first pages are measured apart, on servers that have seen none of these viewers.
	firstPageRounds, firstPagesInRound = 3, 100
)

// cost is what one side spent in each round, in µs for a page.
type cost struct {
	// parts are those whose CPU counts.
	parts     []string
	cpu       samples
	cpuOf     map[string]samples
	perSecond samples
	p50, p99  samples
}

func (c *cost) addLatency(round samples) {
	c.p50.add(round.percentile(50))
	c.p99.add(round.percentile(99))
}

func refractCost(site string) *cost {
	return &cost{parts: []string{site + " serve", site + " work", "postgres", "redis-server", "mongod", "java", "refract"}, cpuOf: map[string]samples{}}
}

func peerCost() *cost { return &cost{parts: []string{"peer", "postgres"}, cpuOf: map[string]samples{}} }

// comparison is the two sides on the same visits.
type comparison struct {
	name       string
	ours, peer *cost
}

// feedRace is the feed's part of the scorecard.
type feedRace struct {
	*scorecard
	named map[int]string
}

func (c *scorecard) feed() {
	c.exec("postgres", peerRule, peerCandidates, peerFeed)
	node := launch(c.b, append(os.Environ(), "NODE_ENV=production", "GRAPHILE_ENV=production", "REFRACT_DATABASE_URL="+c.settings.DatabaseURL), "node", "peer/server.ts")
	defer node.stop()
	r := feedRace{c, map[int]string{node.pid: "peer", c.serve.pid: "whole serve", c.work.pid: "whole work", c.tenth.serve.pid: "tenth serve", c.tenth.work.pid: "tenth work"}}
	everyone, peer := c.everyone(), caller{b: c.b, url: node.await("/").url}
	byKind := lo.GroupBy(everyone, func(v viewer) string { return v.Kind })
	readPeer := peerPager(peer, lo.MapValues(byKind, func(viewers []viewer, _ string) string { return r.cheapestPlan(peer, viewers) }))

	visits, whileNew, tenth := r.visits(everyone, readPeer)
	shortOfMemory := r.shortOfMemory(everyone)
	firstPages := r.firstPages(everyone, byKind, readPeer)
	for _, viewers := range byKind {
		r.requireSamePages(viewers[:min(len(viewers), 10)], readPeer)
	}
	r.report(visits, firstPages, comparison{"all visits, during the warm-up", whileNew, visits.peer}, comparison{"all visits, a tenth of the memory", shortOfMemory, visits.peer})
	c.score("feed_growth", visits.ours.cpu.over(tenth.cpu))
}

// visits measures the visits of all people, also during the warm-up and at a tenth of the scale. Both sides' rounds last about as long.
func (r feedRace) visits(everyone []viewer, readPeer pager) (all comparison, whileNew, small *cost) {
	second, smallSecond := r.startServer(r.site, "whole", nil), r.startServer(r.tenth, "tenth", nil)
	defer second.stop()
	defer smallSecond.stop()
	ours := &traffic{site: r.site, viewers: everyone, read: r.refractPager(r.serve, second)}
	peers := &traffic{site: r.site, viewers: everyone, read: readPeer}
	tenth := &traffic{site: r.tenth, viewers: r.tenth.everyone(), read: r.tenth.refractPager(r.tenth.serve, smallSecond)}
	all, whileNew, small = comparison{"all visits", refractCost("whole"), peerCost()}, refractCost("whole"), refractCost("tenth")
	pages := r.scaled(pagesInRound)
	r.drill("wipe", "redis") // an earlier run in the same DIR may have filled it
	r.round(tenth, refractCost("tenth"), r.scaled(warmUp)/10)
	r.round(ours, whileNew, r.scaled(warmUp))
	r.round(peers, peerCost(), pages/3)
	for range feedRounds {
		r.round(tenth, small, pages/3) // or its people would run out
		r.round(ours, all.ours, pages)
		r.round(peers, all.peer, pages/3)
	}
	for range 3 {
		r.latency(ours, all.ours, all.peer.perSecond.median()/2)
		r.latency(peers, all.peer, all.peer.perSecond.median()/2)
	}
	r.profile("feed", r.serve, func(span time.Duration) { closedLoop(r.b, feedClients, lasting(span), ours.pageAndWrite) })
	return all, whileNew, small
}

// shortOfMemory measures servers with room for a tenth of the facts that the first server holds by now. Their other caches shrink alike.
func (r feedRace) shortOfMemory(everyone []viewer) *cost {
	held := r.serve.gauge("refract_facts_bytes")
	settings := r.settings
	for settings.MemoryMB > app.LeastMemoryMB && float64(settings.CacheBudgets().Facts) > held/10 {
		settings.MemoryMB--
	}
	say("A server holds %.1f MB of facts. With MEMORY_MB=%d it has room for %.1f.", held/1e6, settings.MemoryMB, float64(settings.CacheBudgets().Facts)/1e6)
	small := []string{fmt.Sprint("REFRACT_MEMORY_MB=", settings.MemoryMB)}
	servers := []*child{r.startServer(r.site, "whole", small), r.startServer(r.site, "whole", small)}
	defer servers[0].stop()
	defer servers[1].stop()
	t, c := &traffic{site: r.site, viewers: everyone, read: r.refractPager(servers...)}, refractCost("whole")
	r.round(t, refractCost("whole"), r.scaled(pagesInRound)/3)
	for range 3 {
		r.round(t, c, r.scaled(pagesInRound)/3)
	}
	return c
}

// firstPages measures visits of one page, for each kind of viewer. Each round has new servers, which other people's visits warm up.
func (r feedRace) firstPages(everyone []viewer, byKind map[string][]viewer, readPeer pager) []comparison {
	kinds := xslices.Map(viewerKinds, func(kind string) comparison {
		return comparison{"one page, follows " + kind, refractCost("whole"), peerCost()}
	})
	for range firstPageRounds {
		r.awaitQuiet()
		r.drill("wipe", "redis")
		servers := []*child{r.startServer(r.site, "whole", nil), r.startServer(r.site, "whole", nil)}
		read := r.refractPager(servers...)
		others := lo.Filter(everyone[len(everyone)/2:], func(v viewer, _ int) bool { return v.Kind == "100" || v.Kind == "0" })
		r.round(&traffic{site: r.site, viewers: others, read: read}, refractCost("whole"), r.scaled(warmUp))
		for i, kind := range viewerKinds {
			viewers := byKind[kind][:min(len(byKind[kind]), firstPagesInRound)]
			pages := max(len(viewers), 20) // at a tiny scale, fewer could measure as no CPU at all
			r.round(&traffic{site: r.site, viewers: viewers, read: read, mostPages: 1}, kinds[i].ours, pages)
			r.round(&traffic{site: r.site, viewers: viewers, read: readPeer, mostPages: 1}, kinds[i].peer, pages)
		}
		for _, server := range servers {
			server.stop()
		}
	}
	return kinds
}

func (r feedRace) startServer(on *site, name string, settings []string) *child {
	server := launch(r.b, append(on.Environment(nil), settings...), on.binary, "serve").await("/readyz")
	r.named[server.pid] = name + " serve"
	return server
}

// round reads pages flat out. Refract's cost includes all that they and the writes leave for the workers.
func (r feedRace) round(t *traffic, c *cost, pages int) {
	var took time.Duration
	used := cpuDuring(r.b, r.named, func() {
		if took = timed(func() { closedLoop(r.b, feedClients, upTo(pages), t.pageAndWrite) }); !slices.Contains(c.parts, "peer") {
			t.awaitQuiet()
		}
	})
	t.awaitQuiet()
	var total float64
	for _, part := range c.parts {
		total += used[part]
		c.cpuOf[part] = append(c.cpuOf[part], used[part]*1e6/float64(pages))
	}
	c.cpu.add(total * 1e6 / float64(pages))
	c.perSecond.add(float64(pages) / took.Seconds())
}

// latency times the pages of an open loop. The writes run beside them, and are not timed.
func (r feedRace) latency(t *traffic, c *cost, perSecond float64) {
	var writes errgroup.Group
	took := openLoopFor(r.b, r.span(4*time.Second), perSecond, func(int) error {
		write, err := t.page()
		if write != nil {
			writes.Go(write)
		}
		return err
	})
	require.NoError(r.b, writes.Wait())
	c.addLatency(took)
	t.awaitQuiet()
}

// awaitQuiet returns when the workers have nothing left to do. It asks only PostgreSQL, since asking Kafka costs as much as many pages.
func (w *site) awaitQuiet() {
	const busy = "SELECT count(*) FROM outbox WHERE sent_at IS NULL"
	require.Eventually(w.b, func() bool { return w.number(busy) == 0 }, 10*time.Minute, 200*time.Millisecond, "the workers do not finish")
}

// cheapestPlan tries each of the peer's plans on viewers of one kind.
func (r feedRace) cheapestPlan(peer caller, viewers []viewer) string {
	spent := map[string]float64{}
	for _, plan := range []string{"hashed", "probed", "by_author", "adaptive"} {
		c := peerCost()
		for range 2 { // the first may warm the peer up
			r.round(&traffic{site: r.site, viewers: viewers, read: peerPager(peer, map[string]string{viewers[0].Kind: plan})}, c, r.scaled(60))
		}
		spent[plan] = slices.Min(c.cpuOf["postgres"])
	}
	say("Following %s, PostgreSQL's µs for each of the peer's plans: %s", viewers[0].Kind, listed(spent))
	return slices.MinFunc(slices.Sorted(maps.Keys(spent)), func(a, b string) int { return cmp.Compare(spent[a], spent[b]) })
}

// requireSamePages compares three pages of each viewer.
func (r feedRace) requireSamePages(viewers []viewer, readPeer pager) {
	for _, who := range viewers {
		postsOf := func(read pager, path string) (posts []any) {
			var after *string
			for page := 0; page == 0 || page < 3 && *after != ""; page++ {
				reply, next, err := read(who, after)
				require.NoError(r.b, err)
				for _, post := range gjson.GetBytes(reply, path).Array() {
					posts = append(posts, lo.OmitByKeys(post.Value().(object), []string{"cursor"}))
				}
				after = &next
			}
			return posts
		}
		ours := postsOf(r.refractPager(r.serve), "data.feed.edges.#.node")
		require.NotEmpty(r.b, ours)
		require.Equal(r.b, ours, postsOf(readPeer, "data.feedList"), "the pages of person %d", who.Person)
	}
}

func (r feedRace) report(visits comparison, firstPages []comparison, others ...comparison) {
	all := slices.Concat([]comparison{visits}, others, firstPages)
	var rows, parts [][]any
	for _, c := range all {
		rows = append(rows, []any{c.name, c.ours.cpu, c.ours.cpuOf["postgres"].median(), c.peer.cpu, c.peer.cpuOf["postgres"].median()})
		parts = append(parts, append([]any{c.name}, xslices.Map(c.ours.parts, func(part string) any { return c.ours.cpuOf[part].median() })...))
	}
	say("")
	table([]any{"CPU for a page, µs", "Refract", "of it PostgreSQL", "The peer", "of it PostgreSQL"}, rows...)
	table([]any{"Refract's µs", "`serve`", "`work`", "PostgreSQL", "Redis", "MongoDB", "search", "broker"}, parts...)
	table([]any{"All visits", "Pages a second", "P50, ms", "P99, ms"},
		[]any{"Refract", visits.ours.perSecond, visits.ours.p50, visits.ours.p99}, []any{"peer", visits.peer.perSecond, visits.peer.p50, visits.peer.p99})

	ratios := xslices.Map(firstPages, func(c comparison) samples { return c.peer.cpu.over(c.ours.cpu) })
	r.score("feed_cpu", visits.peer.cpu.over(visits.ours.cpu))
	r.score("feed_postgres_cpu", visits.peer.cpuOf["postgres"].over(visits.ours.cpuOf["postgres"]))
	r.score("feed_cpu_worst", slices.MinFunc(ratios, func(a, b samples) int { return cmp.Compare(a.median(), b.median()) }))
	r.score("feed_p99", visits.peer.p99.over(visits.ours.p99))
	r.save("feed.svg", chart(append([]comparison{visits}, firstPages...)))
}
