package model

import (
	"fmt"
	"slices"
)

func (g *game) someoneElse(p *person) *person {
	return pick(g, where(g.people, func(other *person) bool { return other != p }))
}

func (g *game) signUp() *move {
	p := &person{
		handle:  fmt.Sprint("user", len(g.people)),
		follows: since[*person]{}, asked: since[*person]{}, blocks: since[*person]{}, mutes: since[*person]{},
		likes: since[*post]{}, reposts: since[*post]{}, favorites: since[*post]{}, visits: since[*post]{},
		folders: since[string]{}, mutedWords: since[string]{}, mutedThreads: since[*post]{}, filed: map[*post]string{}, approved: since[*person]{},
		private: len(g.people)%3 == 1,
	}
	g.screens[p] = newScreen(g.app.Caller(p.handle))
	return p.calls(`createProfile(input: {handle: %q, displayName: "Someone", isPrivate: %t})`, p.handle, p.private).creates("user", func(id string) {
		p.id = id
		g.people = append(g.people, p)
		g.screens[p].subscribe()
	})
}

func (g *game) arrive(*person) *move {
	if len(g.living()) > 5 {
		return nil
	}
	return g.signUp()
}

func (g *game) depart(p *person) *move {
	if len(g.living()) < 5 || slices.ContainsFunc(g.communities, func(c *community) bool { return c.heirUnclear(p) }) {
		return nil
	}
	return p.callsHarmless(`deleteAccount`).then(func() {
		for _, c := range g.communities {
			c.passOn(p)
			c.remove(p)
		}
		p.deleted = true
		g.screens[p].stream.Close()
	})
}

func (g *game) togglePrivacy(p *person) *move {
	return p.calls(`updateProfile(input: {isPrivate: %t})`, !p.private).then(func() { p.private = !p.private })
}

// suspend keeps at most one person suspended, so that most moves are still allowed.
func (g *game) suspend(p *person) *move {
	by, target := g.admin, pick(g, where(g.living(), func(p *person) bool { return p.suspended }))
	if target == nil {
		target = p
	}
	if g.chance(10) {
		by = p
	}
	return by.calls(`setUserSuspended(id: %q, suspended: %t)`, target.id, !target.suspended).onlyIf(by == g.admin).
		then(func() {
			target.suspended = !target.suspended
			g.enforce(by, action{kind: "SUSPEND", subject: target.id, against: target}, target.suspended)
		})
}

func (g *game) follow(p *person) *move {
	other := g.someoneElse(p)
	return p.calls(`setFollowing(userId: %q, following: true)`, other.id).onlyIf(other.active() && !blocked(p, other)).then(func() {
		switch {
		case p.follows.has(other):
		case !other.private:
			delete(p.asked, other)
			p.follows[other] = g.clock
			g.notify(other, p, subject{kind: "FOLLOW"}, func() bool { return p.follows.has(other) })
		case !p.asked.has(other):
			p.asked[other] = g.clock
			g.notifyAnew(other, p, subject{kind: "FOLLOW_REQUEST"}, func() bool { return p.asked.has(other) })
		}
	})
}

func (p *person) stopFollowing(other *person) {
	delete(p.follows, other)
	delete(p.asked, other)
	delete(p.approved, other)
}

func (g *game) unfollow(p *person) *move {
	other := pick(g, append(p.follows.newestFirst(), p.asked.newestFirst()...))
	if other == nil {
		return nil
	}
	return p.callsHarmless(`setFollowing(userId: %q, following: false)`, other.id).then(func() { p.stopFollowing(other) })
}

func (g *game) answer(p *person) *move {
	other, accept := pick(g, where(g.people, func(other *person) bool { return other.active() && other.asked.has(p) })), g.chance(75)
	if other == nil {
		return nil
	}
	return p.calls(`answerFollowRequest(userId: %q, accept: %t)`, other.id, accept).harmlessIf(!accept).then(func() {
		delete(other.asked, p)
		if accept {
			other.follows[p], other.approved[p] = g.clock, g.clock
			g.notifyAnew(other, p, subject{kind: "FOLLOW_ACCEPTED"}, func() bool { return other.follows.has(p) })
		}
	})
}

func (g *game) removeFollower(p *person) *move {
	other := g.someoneElse(p)
	if !other.follows.has(p) {
		return nil
	}
	return p.callsHarmless(`removeFollower(userId: %q)`, other.id).then(func() { other.stopFollowing(p) })
}

// toToggle prefers someone in the set, so that blocks and mutes do not pile up.
func (g *game) toToggle(p *person, set since[*person]) *person {
	if len(set) > 0 {
		return pick(g, set.newestFirst())
	}
	if other := g.someoneElse(p); other.active() && g.chance(60) {
		return other
	}
	return nil
}

func (g *game) block(p *person) *move {
	other := g.toToggle(p, p.blocks)
	if other == nil {
		return nil
	}
	on := !p.blocks.has(other)
	return p.callsHarmless(`setBlocked(userId: %q, blocked: %t)`, other.id, on).then(func() {
		p.blocks.set(other, on, g.clock)
		p.stopFollowing(other)
		other.stopFollowing(p)
	})
}

func (g *game) mute(p *person) *move {
	other := g.toToggle(p, p.mutes)
	if other == nil {
		return nil
	}
	on := !p.mutes.has(other)
	return p.callsHarmless(`setMuted(userId: %q, muted: %t)`, other.id, on).then(func() {
		p.mutes.set(other, on, g.clock)
	})
}
