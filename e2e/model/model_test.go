// Package model plays random mutations against Refract and against a small model of who may see
// what, and compares the two after every step. The model follows the schema and the documented
// rules, and shares no code with the product.
//
// To play another game: go test ./e2e/model -seed 7 -rounds 5
package model

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

var (
	onlySeed = flag.Uint64("seed", 0, "play only this seed")
	rounds   = flag.Int("rounds", 2, "how often a game stops and starts the workers")
)

const (
	changesPerPhase = 15
	mostExtraDraws  = 5000
)

func TestRandomPlayAgreesWithTheModel(t *testing.T) {
	seeds := []uint64{1, 2}
	if *onlySeed != 0 {
		seeds = []uint64{*onlySeed}
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			g := newGame(t, seed)
			g.populate()
			for range *rounds {
				g.playPhase()
				g.catchUp()
				g.stopWorkers()
				g.playPhase()
				g.catchUp()
			}
			g.playWhatNeverSucceeded()
			g.catchUp()
			for _, sight := range []string{"hidden post", "post to judge", "hidden person", "placeholder", "refusal", "notification", "lapsed notification", "delta", "ranked post"} {
				require.Positive(t, g.met[sight], "the game never met a %s", sight)
			}
			t.Logf("%d changes, %d posts, met %v", g.clock, len(g.posts), g.met)
		})
	}
}

type game struct {
	world
	t       *testing.T
	app     *apptest.App
	random  *rand.Rand
	screens map[*person]*screen
	// stranger has no token, and admin no profile.
	stranger, admin *person
	mover           *person
	deck            []step
	// quiet means that no worker can change an inbox, and caughtUp that none has anything to do.
	stopped, quiet, caughtUp bool
	log                      []string
	succeeded, met           map[string]int
}

func newGame(t *testing.T, seed uint64) *game {
	g := &game{
		t: t, app: apptest.Start(t, apptest.Option{"MAX_COST": "10000000", "MAX_ALIASES": "1000"}), random: rand.New(rand.NewPCG(seed, 0)),
		stranger: &person{handle: "a stranger"}, admin: &person{handle: "the admin", admin: true},
		succeeded: map[string]int{}, met: map[string]int{},
	}
	g.screens = map[*person]*screen{g.stranger: newScreen(g.app.Anonymous()), g.admin: newScreen(g.app.Admin())}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d, after these steps:\n%s", seed, strings.Join(g.log, "\n"))
		}
	})
	return g
}

// populate gives the game something to hide.
func (g *game) populate() {
	for range 5 {
		g.play(g.signUp())
	}
	for range 10 {
		for _, s := range []step{
			{make: (*game).found}, {make: (*game).follow}, {make: (*game).join}, {make: (*game).write},
			{make: (*game).reply}, {make: (*game).repost}, {make: (*game).save}, {make: (*game).view},
		} {
			g.try(s)
		}
	}
	g.catchUp()
}

func (g *game) playPhase() {
	for end := g.clock + changesPerPhase; g.clock < end; {
		g.step(30)
	}
}

func (g *game) neverSucceeded() []step {
	return where(steps, func(s step) bool { return g.succeeded[s.mutation] == 0 })
}

func (g *game) playWhatNeverSucceeded() {
	for draws := 0; len(g.neverSucceeded()) > 0; draws++ {
		require.Less(g.t, draws, mostExtraDraws, "%s never succeeded", g.neverSucceeded()[0].mutation)
		g.step(90)
	}
}

// step prefers, with a chance in percent, a mutation that has never succeeded. A refusal
// needs no check of its own: if it changed something, the next check finds that.
func (g *game) step(preference int) {
	s, before := pick(g, g.neverSucceeded()), g.clock
	if s.make == nil || !g.chance(preference) {
		s = g.draw()
	}
	if g.try(s); g.clock > before {
		g.check()
	}
}

// draw deals from a shuffled deck, so that a short game still plays the rare steps.
func (g *game) draw() step {
	if len(g.deck) == 0 {
		for _, s := range steps {
			g.deck = append(g.deck, slices.Repeat([]step{s}, s.weight)...)
		}
		g.random.Shuffle(len(g.deck), func(i, j int) { g.deck[i], g.deck[j] = g.deck[j], g.deck[i] })
	}
	s := g.deck[0]
	g.deck = g.deck[1:]
	return s
}

// try looks for someone who can take a step.
func (g *game) try(s step) {
	for range 20 {
		if m := s.make(g, pick(g, g.living())); m != nil {
			g.play(m)
			return
		}
	}
}

func (g *game) play(m *move) {
	allowed := m.allowed && (m.by.active() || m.harmless)
	mutation, _, _ := strings.Cut(m.call, "(")
	g.mover = m.by
	g.log = append(g.log, fmt.Sprintf("%s: %s allowed=%t", m.by.handle, g.named(m.call), allowed))
	reply := g.screens[m.by].Try("mutation { " + m.call + " { __typename " + m.selection + " } }")
	if !allowed {
		require.Contains(g.t, []string{"FORBIDDEN", "NOT_FOUND", "BAD_USER_INPUT", "CONFLICT"}, reply.Code(), "not refused: %s", reply.Raw)
		g.met["refusal"]++
		return
	}
	require.Empty(g.t, reply.Code(), reply.Raw)
	g.succeeded[mutation]++
	g.clock++
	m.apply(reply.Get("data.*.*.id").Str + reply.Get("data.*.reportId").Str)
	g.reviewCauses()
	g.quiet, g.caughtUp = g.stopped, false
	if m.by.deleted && !g.stopped {
		// The model cannot know how far a running erasure has come.
		g.catchUp()
	}
}

func (g *game) stopWorkers() {
	g.log = append(g.log, "the workers stop")
	g.app.StopWorkers()
	g.stopped = true
}

func (g *game) catchUp() {
	g.log = append(g.log, "the workers catch up")
	if g.stopped {
		g.app.StartWorkers()
	}
	g.app.Eventually("deleted accounts are erased", func() bool { return g.app.Number(`SELECT count(*) FROM erasures`) == 0 })
	g.app.CatchUp()
	g.erase()
	g.reviewCauses()
	g.deliver()
	g.stopped, g.quiet, g.caughtUp = false, true, true
	g.check()
}

// named replaces quoted ids with names, for a reader of failures.
func (g *game) named(text string) string {
	var pairs []string
	for _, p := range g.people {
		pairs = append(pairs, strconv.Quote(p.id), p.handle)
	}
	for _, c := range g.communities {
		pairs = append(pairs, strconv.Quote(c.id), c.slug)
	}
	for i, x := range g.posts {
		pairs = append(pairs, strconv.Quote(x.id), fmt.Sprint("post", i))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func (g *game) living() []*person {
	return where(g.people, func(p *person) bool { return !p.deleted })
}

func (g *game) chance(percent int) bool { return g.random.IntN(100) < percent }

// pick returns the zero value if there is nothing to pick.
func pick[T any](g *game, all []T) (one T) {
	if len(all) == 0 {
		return one
	}
	return all[g.random.IntN(len(all))]
}

func nodes(connection gjson.Result) []gjson.Result { return connection.Get("edges.#.node").Array() }
