package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/refract/refract/e2e/chaos/history"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/loop"
)

// There are few people, so that they keep meeting.
const population, communityCount, merchantCount = 12, 3, 3

// world is the clients of one run.
type world struct {
	cluster                *cluster
	history                *history.History
	start                  time.Time
	operations, unanswered atomic.Int64
	people                 []*person
	// The prober mentions the bystander, to see whether events flow. Neither is ever blocked.
	prober, bystander *person
	// Each visitor comes once, and deletes their account. The clerk imports statements.
	visitors              []*person
	clerk                 *person
	adminToken            string
	merchants, unpromoted []string
	communities           []community
	sender                *sender
	// writes is the percentage of acts that are.
	writes int
	// pace is shared by all people.
	pace *rate.Limiter
	// settled is set once nothing changes any more.
	settled atomic.Bool
	// isOnRelease keeps the clients to what the last release can do.
	isOnRelease atomic.Bool
	// findings are violations that no client could see.
	findings []string

	mu             sync.Mutex
	posts, parents []string
	// hosts has the author of each post's thread.
	hosts map[string]*person
}

func (w *world) now() time.Duration { return time.Since(w.start) }

func (w *world) token(subject string, scope auth.Scope) string {
	return lo.Must(auth.NewTokens(w.cluster.Variables["REFRACT_TOKEN_SECRET"]).Sign(auth.Caller{Subject: subject, Scopes: []auth.Scope{scope}, ExpiresAt: w.start.Add(24 * time.Hour)}))
}

func (w *world) signUp(ctx context.Context, handle string) (*person, error) {
	p := &person{handle: handle, caller: caller{world: w, token: w.token(handle, auth.BillsWrite)}}
	p.retry(ctx, `{ __typename }`, nil)
	created := p.retry(ctx, `mutation($handle: String!) { createProfile(input: {handle: $handle, displayName: $handle}) { user { id } } }`, object{"handle": handle})
	p.id = created.data.Get("user.id").Str
	return p, created.err
}

// populate gives every list something that stays, so that an empty one is always wrong.
func populate(ctx context.Context, c *cluster, seed uint64, writes int) (w *world, err error) {
	w = &world{cluster: c, history: &history.History{Owners: map[string]string{}}, start: time.Now(), writes: writes, hosts: map[string]*person{}}
	w.adminToken = w.token("admin", auth.Admin)
	w.isOnRelease.Store(c.isOnRelease)
	w.sender = &sender{world: w, random: rand.New(rand.NewPCG(seed, math.MaxUint64))}
	join := func(n int) *person {
		p, failure := w.signUp(ctx, fmt.Sprint("p", n))
		p.random = rand.New(rand.NewPCG(seed, uint64(n)+1))
		err = cmp.Or(err, failure, p.create(ctx, draft{word: anchor, audience: "PUBLIC"}))
		return p
	}
	w.prober, w.bystander, w.clerk = join(population), join(population+1), join(population+2)
	w.visitors = lo.Times(visitorCount, func(n int) *person { return join(population + 3 + n) })
	for n := 0; n < population && err == nil; n++ {
		p := join(n)
		w.people = append(w.people, p)
		if err = cmp.Or(err, w.bystander.create(ctx, draft{word: "hello", audience: "PUBLIC", mentioned: p}), p.create(ctx, draft{word: p.topic(), audience: "PUBLIC"})); err == nil {
			p.pinned, p.own = p.own[len(p.own)-1], nil
			w.parents = append(w.parents, p.pinned.id)
		}
	}
	for n := 0; n < communityCount && err == nil; n++ {
		err = w.people[n*population/communityCount].createCommunity(ctx, fmt.Sprint("club", n))
	}
	for n := 0; n < merchantCount && err == nil; n++ {
		open := func(name string) string {
			created := w.prober.retry(ctx, `mutation($name: String!) { createMerchant(input: {name: $name}, idempotencyKey: $name) { merchant { id } } }`, object{"name": fmt.Sprint(name, n)})
			err = cmp.Or(err, created.err)
			return created.data.Get("merchant.id").Str
		}
		merchant, reconciled := open("shop"), open("reconciled")
		w.merchants, w.sender.merchants = append(w.merchants, merchant), append(w.sender.merchants, reconciled)
		w.unpromoted = append(w.unpromoted, merchant, reconciled)
		for _, p := range append(w.people, w.clerk) {
			err = cmp.Or(err, w.prober.retry(ctx, `mutation($m: ID!, $u: ID!, $role: MerchantRole!) { setMerchantMember(merchantId: $m, userId: $u, role: $role) { __typename } }`,
				object{"m": merchant, "u": p.id, "role": lo.Ternary(p == w.clerk, "FINANCE", "VIEWER")}).err)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := w.awaitFlow(ctx); err != nil || c.isOnRelease {
		return w, err
	}
	return w, w.settle(ctx)
}

// work has everyone act and subscribe while something happens, and then read all that they have.
func (w *world) work(ctx context.Context, perSecond rate.Limit, meanwhile func() error) error {
	ctx, cancel := context.WithCancel(ctx)
	var subscribers sync.WaitGroup
	defer subscribers.Wait()
	defer cancel()
	var people errgroup.Group
	running, end := context.WithCancel(ctx) // whose end lets the steps that have begun finish
	defer end()
	w.pace = rate.NewLimiter(perSecond, 1)
	for n, p := range w.people {
		subscribers.Go(func() { p.subscribe(ctx, n%2 == 0) })
		people.Go(func() error {
			for w.pace.Wait(running) == nil {
				if p.act(ctx) != nil {
					loop.Pause(ctx, 50*time.Millisecond)
				}
			}
			return p.lost
		})
	}
	every := func(pause time.Duration, step func(context.Context) error) {
		people.Go(func() (err error) {
			for err == nil && loop.Pause(running, pause) {
				if !w.isOnRelease.Load() {
					err = step(ctx)
				}
			}
			return err
		})
	}
	every(time.Second, w.sender.sendHour)
	every(5*time.Second, w.clerk.importStatement)
	every(8*time.Second, w.nextVisit)
	every(5*time.Second, w.dismissReports)
	every(10*time.Second, w.keepBooks)
	err := meanwhile()
	if end(); err != nil {
		cancel()
	}
	if err := cmp.Or(err, people.Wait()); err != nil {
		return err
	}
	if err := cmp.Or(w.settle(ctx), w.awaitFlow(ctx)); err != nil {
		return err
	}
	if err := cmp.Or(w.sender.readBooks(ctx), w.settle(ctx)); err != nil {
		return err
	}
	w.settled.Store(true)
	w.history.Settled = w.now()
	w.audit(ctx)
	for _, p := range w.people {
		people.Go(func() error { return p.readEverything(ctx) })
	}
	return cmp.Or(w.prober.readAllBills(ctx), people.Wait())
}

// awaitFlow writes to every partition and merchant, and waits until that is in both indexes and in MongoDB, and each server answers.
func (w *world) awaitFlow(ctx context.Context) error {
	const posts = 6
	p, word := w.prober, "probe"+w.prober.unique()
	for range posts {
		if err := p.create(ctx, draft{word: word, audience: "PUBLIC", mentioned: w.bystander}); err != nil {
			return err
		}
	}
	checks := []func() error{
		w.expect(ctx, p, posts, "edges.#", `query($x: String!) { searchPosts(query: $x) { edges { cursor } } }`, object{"x": word}),
		w.expect(ctx, w.bystander, posts, `[@this].#(scan.source=="PROJECTION").edges.#(node.excerpt%"*`+word+` *")#|#`,
			`{ inbox(first: 6, kinds: MENTION) { scan { source } edges { node { excerpt } } } }`, nil),
	}
	for _, merchant := range w.merchants {
		bill := p.newBill(merchant)
		if err := await(ctx, func() error { return p.record(ctx, bill) }); err != nil {
			return err
		}
		checks = append(checks, w.expect(ctx, p, 1, `[bills].#(source=="SEARCH_INDEX").edges.#`,
			`query($m: ID!, $x: String!) { merchant(id: $m) { bills(filter: {text: $x}) { source edges { cursor } } } }`, object{"m": merchant, "x": bill.Trade + "."}))
	}
	for _, server := range w.cluster.servers {
		checks = append(checks, func() error {
			body, err := fetch(lo.Must(p.request(ctx, server, `{ feed { edges { cursor } } }`, nil)))
			return cmp.Or(err, lo.Ternary(gjson.GetBytes(body, "errors").Exists(), fmt.Errorf("%s answers %s", server.name, body), nil))
		})
	}
	for _, check := range checks {
		if err := await(ctx, check); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) expect(ctx context.Context, p *person, count int64, path, query string, variables object) func() error {
	return func() error {
		a := p.ask(ctx, query, variables)
		if a.err == nil {
			w.operations.Add(-1) // polling does not count as an operation
		}
		if a.err == nil && a.data.Get(path).Int() != count {
			return fmt.Errorf("events do not flow: %s answers %s", query, a.data.Raw)
		}
		return a.err
	}
}

const backgroundWork = `SELECT (SELECT count(*) FROM sweeps) + (SELECT count(*) FROM erasures) + (SELECT count(*) FROM statement_imports WHERE status = 'RUNNING') +
	(SELECT count(*) FROM uploads WHERE status = 'PROCESSING')`

// settle waits until no event is left anywhere on its way, no job or repair is left to do, and no table is in doubt.
func (w *world) settle(ctx context.Context) error {
	calm := 0
	return await(ctx, func() error {
		output, err := w.cluster.Run(ctx, "status", "--json")
		status := gjson.ParseBytes(output)
		left := status.Get(`[outboxes.@values.#.pending,consumerLags.@values,held.#.count,generations.#.repairsQueued]|@flatten|#(>0)#`).Array()
		var jobs int
		err = cmp.Or(err, w.cluster.SQL(ctx, "postgres", backgroundWork, &jobs))
		if calm++; err != nil || len(left) > 0 || jobs > 0 || status.Get("generations.#(inDoubt==true)").Exists() || status.Get("unknown.0").Exists() {
			calm = 0
		}
		if calm < 2 { // since a consumer may have written to an outbox that had been counted
			return errors.Join(err, fmt.Errorf("the pipeline does not settle: %d jobs, %s", jobs, output))
		}
		if parked := status.Get("deadLetters").Int(); parked > 0 {
			w.findings = append(w.findings, fmt.Sprintf("P4: %d good events were parked", parked))
		}
		return nil
	})
}

func (w *world) audit(ctx context.Context) {
	if output, err := w.cluster.Run(ctx, "audit"); err != nil {
		w.findings = append(w.findings, fmt.Sprintf("P6: %s: %s", err, strings.TrimSpace(string(output))))
	}
}
