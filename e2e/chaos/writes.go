package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/refract/refract/e2e/chaos/history"
)

// anchor is the word of each person's first post, which never changes.
const anchor = "anchor"

// person acts on one goroutine, and subscribes on another.
type person struct {
	caller
	handle, id string
	random     *rand.Rand
	sequence   int
	own        []ownPost
	// pinned is edited and read all through the run, so that after a restore it reaches a lost version again.
	pinned ownPost
	bills  []history.BillWrite
	// replies are those in their threads. The world's lock guards them.
	replies []string
	// cursor is that of the last delta received.
	cursor atomic.Value
	// lost is why it is unknown whether a post was created. The history then cannot be judged.
	lost error
}

type ownPost struct {
	id, mention string
	// hasAudience is false for a reply, and in a community.
	hasAudience bool
	hasPicture  bool
}

func (p *person) unique() string {
	p.sequence++
	return fmt.Sprintf("%sx%d", p.handle, p.sequence)
}

func (p *person) topic() string { return fmt.Sprint("topic", p.random.IntN(topics)) }

const topics = 6

func (p *person) chance(percent int) bool { return p.random.IntN(100) < percent }

func (p *person) audience() string {
	return pick(p.random, "PUBLIC", "PUBLIC", "PUBLIC", "PUBLIC", "FOLLOWERS", "FOLLOWERS", "PRIVATE")
}

// recent favours the last few, so that reads meet the writes that have just been made.
func recent[T any](random *rand.Rand, all []T) T {
	return all[max(0, len(all)-1-int(random.ExpFloat64()*float64(pick(random, 3, 3, 30))))]
}

func (p *person) somePost() string {
	if p.chance(20) {
		return pick(p.random, p.world.people...).pinned.id
	}
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	return recent(p.random, p.world.posts)
}

// someThread returns a post that has been replied to.
func (p *person) someThread() string {
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	return recent(p.random, p.world.parents)
}

func (p *person) someone() *person {
	for {
		if other := pick(p.random, p.world.people...); other != p {
			return other
		}
	}
}

func (p *person) act(ctx context.Context) error {
	if len(p.own) > 0 && !p.chance(p.world.writes) {
		return p.read(ctx)
	}
	switch n := p.random.IntN(54); {
	case n < 9 || len(p.own) == 0:
		return p.post(ctx)
	case n < 15:
		return p.change(ctx, recent(p.random, p.own))
	case n < 17:
		return p.edit(ctx, p.pinned)
	case n < 26:
		post := p.somePost()
		return p.toggle(ctx, history.Fact{Kind: history.Likes, A: p.handle, B: post}, 75, `setLiked(postId: $id, liked: %t)`, post)
	case n < 29:
		post := p.somePost()
		return p.toggle(ctx, history.Fact{Kind: history.Reposts, A: p.handle, B: post}, 75, `setReposted(postId: $id, reposted: %t)`, post)
	case n < 32:
		post, saved := p.somePost(), p.chance(60)
		field := map[bool]string{true: "addFavorite", false: "removeFavorite"}[saved]
		return p.write(ctx, history.Fact{Kind: history.Saved, A: p.handle, B: post}, history.YesIf(saved), field+`(postId: $id)`, post, "")
	case n < 42:
		return p.relate(ctx)
	case n < 47 || p.world.isOnRelease.Load():
		return p.record(ctx, p.someBill(), p.someBill())
	case n < 51:
		return p.restrain(ctx)
	default:
		return p.tidy(ctx)
	}
}

func (p *person) toggle(ctx context.Context, fact history.Fact, percent int, field, id string) error {
	on := p.chance(percent)
	return p.write(ctx, fact, history.YesIf(on), fmt.Sprintf(field, on), id, "")
}

// write tries twice, and then leaves the outcome unknown, as a user who gives up would.
func (c *caller) write(ctx context.Context, fact history.Fact, value, field, id, text string) (err error) {
	var variables string
	switch {
	case text != "":
		variables = "($id: ID!, $text: String)"
	case id != "":
		variables = "($id: ID!)"
	}
	for range 2 {
		a := c.ask(ctx, "mutation"+variables+" { "+field+" { __typename } }", object{"id": id, "text": text})
		if a.refused() {
			return nil
		}
		history.Add(c.world.history, &c.world.history.Writes, history.Write{Span: a.Span, Fact: fact, Value: value, Acknowledged: a.err == nil})
		if err = a.err; err == nil {
			break
		}
	}
	return err
}
