package model

import (
	"cmp"
	"fmt"
)

// word is in every post, so that one search finds them all.
const word = "note"

// somePost is mostly one that the person sees.
func (g *game) somePost(p *person) *post {
	if seen := where(g.posts, p.sees); len(seen) > 0 && g.chance(75) {
		return pick(g, seen)
	}
	return pick(g, g.posts)
}

// postIn picks a post in one of some statuses, which is mostly the person's own.
func (g *game) postIn(p *person, statuses ...string) *post {
	status, anyones := pick(g, statuses), g.chance(5)
	return pick(g, where(g.posts, func(x *post) bool { return x.status() == status && (anyones || x.author == p) }))
}

// compose returns a text that no other version of any post has.
func (g *game) compose(x *post) string {
	text := fmt.Sprintf("%s t%d %s", word, g.clock, pick(g, append([]string{"plain", "plain"}, topics...)))
	if x.mentioned != nil {
		text += " @" + x.mentioned.handle
	}
	return text
}

func (g *game) newPost(p *person) *post {
	x := &post{author: p}
	if other := g.someoneElse(p); g.chance(30) && other.active() && !blocked(p, other) {
		x.mentioned = other
	}
	x.root, x.text = x, g.compose(x)
	return x
}

func (g *game) add(x *post, draft bool) func(id string) {
	return func(id string) {
		x.id = id
		g.posts = append(g.posts, x)
		if x.parent != nil {
			x.write(x.parent, g.clock)
		}
		if !draft {
			g.release(x)
		}
	}
}

func (g *game) release(x *post) {
	if x.publishedAt = g.clock; x.parent == nil {
		x.write(x, g.clock)
	}
	g.announce(x)
}

func (g *game) someVisibility() string {
	return pick(g, []string{"PUBLIC", "PUBLIC", "PUBLIC", "FOLLOWERS", "FOLLOWERS", "PRIVATE"})
}

func (x *post) mayBePostedBy(p *person) bool {
	return x.community == nil || x.community.members.has(p) && !x.community.down
}

func (g *game) write(p *person) *move {
	x, draft := g.newPost(p), g.chance(20)
	x.visibility = g.someVisibility()
	more := "visibility: " + x.visibility
	if c := pick(g, g.communities); g.chance(50) && (c.members.has(p) || g.chance(20)) {
		x.visibility, x.community, more = "COMMUNITY", c, fmt.Sprintf("communityId: %q", c.id)
	}
	if g.chance(15) {
		x.warning = pick(g, topics)
		more += fmt.Sprintf(", contentWarning: %q, attributes: {about: %[1]q}", x.warning)
	}
	if len(g.posts) > 0 && g.chance(30) {
		x.quoted = g.somePost(p)
		more += fmt.Sprintf(", quotedPostId: %q", x.quoted.id)
	}
	return p.calls(`createPost(input: {text: %q, draft: %t, %s})`, x.text, draft, more).
		onlyIf(x.mayBePostedBy(p) && (x.quoted == nil || p.takesPart(x.quoted))).creates("post", g.add(x, draft))
}

func (g *game) reply(p *person) *move {
	x := g.newPost(p)
	if x.parent = g.somePost(p); x.parent == nil {
		return nil
	}
	x.root = x.parent.root
	return p.calls(`createReply(input: {parentId: %q, text: %q})`, x.parent.id, x.text).
		onlyIf(p.mayReply(x.parent)).creates("post", g.add(x, false))
}

// announceAgain allows, but does not demand, a notification that the post could not cause before.
func (g *game) announceAgain(x *post) {
	for _, c := range where(g.causes, func(c *cause) bool { return c.target == x.id && c.actor == x.author && !c.spent && !c.pending }) {
		c.pending, c.steady = true, false
	}
}

func (g *game) edit(p *person) *move {
	x := g.postIn(p, "PUBLISHED", "PUBLISHED", "PUBLISHED", "DRAFT", "TRASHED", "TAKEN_DOWN")
	if x == nil {
		return nil
	}
	text, visibility, policy, more := g.compose(x), x.visibility, x.policy, ""
	if x.parent == nil && x.community == nil {
		visibility = g.someVisibility()
		more = ", visibility: " + visibility
	}
	if x.parent == nil {
		policy = pick(g, []string{"", "FOLLOWERS", "FOLLOWED", "MENTIONED", "NOBODY"})
		more += ", replyPolicy: " + cmp.Or(policy, "EVERYONE")
	}
	return p.calls(`updatePost(input: {id: %q, text: %q%s})`, x.id, text, more).onlyIf(p.mayChange(x) && !x.trashed && !x.down).then(func() {
		if x.published() && x.root.visibility != "PRIVATE" {
			x.earlier = append([]string{x.text}, x.earlier...)
		}
		if x.text, x.visibility, x.policy = text, visibility, policy; x.publishedAt > 0 {
			x.write(x, g.clock)
		}
		g.announceAgain(x)
	})
}

func (g *game) publish(p *person) *move {
	x := g.postIn(p, "DRAFT", "DRAFT", "DRAFT", "TRASHED", "TAKEN_DOWN")
	if x == nil {
		return nil
	}
	return p.calls(`publishPost(id: %q)`, x.id).onlyIf(x.author == p && x.status() == "DRAFT" && x.mayBePostedBy(p)).
		then(func() { g.release(x) })
}

func (g *game) trash(p *person) *move {
	x := g.postIn(p, "PUBLISHED", "PUBLISHED", "DRAFT", "TAKEN_DOWN")
	if x == nil {
		return nil
	}
	return p.callsHarmless(`deletePost(id: %q)`, x.id).onlyIf(x.author == p).then(func() { x.trashed = true })
}

func (g *game) restore(p *person) *move {
	x := g.postIn(p, "TRASHED")
	if x == nil {
		return nil
	}
	return p.calls(`restorePost(id: %q)`, x.id).onlyIf(p.mayChange(x)).then(func() {
		x.trashed = false
		g.announceAgain(x)
	})
}

func (g *game) takeDown(p *person) *move {
	down := g.chance(60)
	x := pick(g, where(g.posts, func(x *post) bool { return x.publishedAt > 0 && !x.trashed && !x.author.deleted && x.down != down }))
	if x == nil {
		return nil
	}
	moderates := x.moderatedBy(p)
	by := p
	if !moderates && g.chance(80) {
		by = g.admin
	}
	allowed := by == g.admin || moderates && (down || !x.byAdmin && x.author != p)
	return by.calls(`setPostTakenDown(id: %q, takenDown: %t)`, x.id, down).onlyIf(allowed).then(func() { g.setDown(by, x, down) })
}

func (g *game) setDown(by *person, x *post, down bool) {
	x.down, x.byAdmin = down, by == g.admin
	g.announceAgain(x)
	g.enforce(by, action{kind: "TAKE_DOWN", subject: x.id, against: x.author, community: x.root.community, post: x}, down)
}

func (g *game) like(p *person) *move {
	return g.react(p, "setLiked(postId: %q, liked: %t)", "LIKE", p.likes, p.takesPart)
}

func (g *game) repost(p *person) *move {
	return g.react(p, "setReposted(postId: %q, reposted: %t)", "REPOST", p.reposts, func(x *post) bool { return p.takesPart(x) && g.stranger.sees(x) })
}

func (g *game) pin(p *person) *move {
	x := pick(g, where(g.posts, func(x *post) bool { return x.author == p || g.chance(5) }))
	switch x {
	case nil:
		return nil
	case p.pinned:
		return p.callsHarmless("setPinned(postId: %q, pinned: false)", x.id).then(func() { p.pinned = nil })
	}
	return p.calls("setPinned(postId: %q, pinned: true)", x.id).onlyIf(x.author == p && x.published()).then(func() { p.pinned = x })
}

func (g *game) react(p *person, call, kind string, reactions since[*post], may func(*post) bool) *move {
	x, on := g.somePost(p), true
	if x == nil {
		return nil
	}
	if len(reactions) > 0 && g.chance(35) {
		x, on = pick(g, reactions.newestFirst()), false
	}
	return p.calls(call, x.id, on).harmlessIf(!on).onlyIf(!on || may(x)).then(func() {
		if on && !reactions.has(x) {
			g.notify(x.author, p, subject{kind, x.id}, func() bool { return reactions.has(x) && x.author.takesPart(x) })
		}
		reactions.set(x, on, g.clock)
	})
}
