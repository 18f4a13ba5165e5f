package bench

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/refract/refract/internal/ident"
)

const (
	capacityClients = 32
	// mostOpen keeps the load within the machine's sockets.
	mostOpen = 3000
)

// flood is what came of a load, as rates a second.
type flood struct{ sent, good, refused, failed float64 }

func isRefusal(err error) bool {
	return err != nil && strings.Contains(err.Error(), "the server is overloaded")
}

// offer starts requests at a fixed rate, however many are open. It counts what ends in the last two thirds of the span, when the queues have filled.
func offer(perSecond float64, span time.Duration, do request) flood {
	var sent, good, refused, failed, open atomic.Int64
	var running sync.WaitGroup
	began := time.Now()
	counts := func() bool { return time.Since(began) > span/3 && time.Since(began) < span }
	for n := 0; time.Since(began) < span; n++ {
		if time.Sleep(time.Until(began.Add(time.Duration(float64(n) / perSecond * float64(time.Second))))); open.Load() >= mostOpen {
			continue
		}
		if open.Add(1); counts() {
			sent.Add(1)
		}
		running.Go(func() {
			defer open.Add(-1)
			switch err := do(n); {
			case !counts():
			case err == nil:
				good.Add(1)
			case isRefusal(err):
				refused.Add(1)
			case failed.Add(1) == 1:
				say("The first failure: %v", err)
			}
		})
	}
	running.Wait()
	rate := func(count *atomic.Int64) float64 { return float64(count.Load()) / (span * 2 / 3).Seconds() }
	return flood{rate(&sent), rate(&good), rate(&refused), rate(&failed)}
}

// overload alternates a closed loop, which gives the capacity, with a multiple of that rate.
func (c *scorecard) overload() {
	viewers, transport := c.everyone(), &lean{}
	c.via = transport
	defer func() { c.via = nil }()
	defer transport.hangUp()
	var turn atomic.Int64
	ask := func(query string, variables func(n int) object) request {
		return func(int) error {
			n := int(turn.Add(1))
			return c.as(subject(viewers[n%len(viewers)].Person)).try(query, variables(n))
		}
	}
	var rows [][]any
	var worst samples
	for _, kind := range []struct {
		name string
		do   request
	}{
		{"feed", ask(feedQuery, func(int) object { return nil })},
		{"search", ask(`query($word: String!) { searchPosts(query: $word) { edges { node `+post+` } } }`, func(n int) object { return object{"word": fmt.Sprint("w", n%2000)} })},
		{"`createPost`", c.writePost},
	} {
		goodRate := func(clients int, span time.Duration) float64 {
			defer c.awaitWorkers()
			var good atomic.Int64
			took := timed(func() {
				closedLoop(c.b, clients, lasting(span), func(n int) error {
					err := kind.do(n)
					if isRefusal(err) {
						time.Sleep(100 * time.Millisecond)
						return nil
					}
					good.Add(1)
					return err
				})
			})
			return float64(good.Load()) / took.Seconds()
		}
		capacity := func() float64 { return goodRate(capacityClients, c.span(3*time.Second)) }
		goodRate(4, c.span(10*time.Second)) // to warm up
		var thrice samples
		before := capacity()
		for _, times := range []float64{3, 3, 3, 10} {
			got := offer(times*before, c.span(9*time.Second), kind.do)
			transport.hangUp()
			c.awaitWorkers()
			after := capacity()
			ratio := got.good / ((before + after) / 2)
			rows, before = append(rows, []any{kind.name, (before + after) / 2, got.sent, got.good, got.refused, got.failed, ratio}), after
			if times == 3 {
				thrice.add(ratio)
			}
		}
		if worst == nil || thrice.median() < worst.median() {
			worst = thrice
		}
	}
	table([]any{"A second", "Capacity", "Sent", "Good", "Refused", "Failed", "Good ÷ capacity"}, rows...)
	c.score("overload_goodput", worst)
}

// bursts has 1,000 connections write to one post or one person, and then to many. One that is refused is sent again a second later.
func (c *scorecard) bursts() {
	fans := c.everyone()
	fans = fans[:min(len(fans), c.scaled(3000))]
	newStar := func() (star caller, id string) {
		handle := fmt.Sprint("star", ident.Random()%1e12)
		star = c.as(handle)
		return star, star.do(`mutation($handle: String!) { createProfile(input: {handle: $handle, displayName: "Star"}) { user { id } } }`, object{"handle": handle}).Get("user.id").Str
	}
	newPerson := func() string { _, id := newStar(); return id }
	newPost := func() string {
		star, _ := newStar()
		return star.do(createPost, object{"text": "hot"}).Get("post.id").Str
	}
	var rows [][]any
	for _, kind := range []struct {
		name, mutation, undo string
		target               func() string
	}{
		{"likes", `setLiked(postId: $id, liked: true)`, "", newPost},
		{"follows", `setFollowing(userId: $id, following: true)`, "DELETE FROM follows WHERE followee_id IN (SELECT id FROM users WHERE handle LIKE 'star%')", newPerson},
	} {
		var refusals atomic.Int64
		rate := func(count int) float64 {
			targets := make([]string, count)
			for n := range targets {
				targets[n] = kind.target()
			}
			c.awaitWorkers()
			return float64(len(fans)) / timed(func() {
				closedLoop(c.b, min(1000, len(fans)/3), upTo(len(fans)), func(n int) error {
					for ; ; time.Sleep(time.Second) {
						err := c.as(subject(fans[n].Person)).try(`mutation($id: ID!) { `+kind.mutation+` { __typename } }`, object{"id": targets[n%count]})
						if !isRefusal(err) {
							return err
						}
						refusals.Add(1)
					}
				})
			}).Seconds()
		}
		var hot, spread samples
		for range 3 {
			hot.add(rate(1))
			spread.add(rate(c.scaled(100)))
		}
		rows = append(rows, []any{kind.name, hot, spread, hot.over(spread), refusals.Load()})
		if c.awaitWorkers(); kind.undo != "" { // or a later run would read other feeds
			c.exec("postgres", kind.undo)
		}
	}
	table([]any{"A second", "On one", "Spread", "On one ÷ spread", "Refusals in all"}, rows...)
}
