package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
)

// topics are the words that people mute.
var topics = []string{"apple", "pear"}

// action is a line of the log.
type action struct {
	kind, subject                     string
	against                           *person
	community                         *community
	post                              *post
	byAdmin, inForce, appealed, quiet bool
}

// report is an item of the queue, about a post or an action.
type report struct {
	id, evidence string
	post         *post
	action       *action
	accused      *person
	community    *community
	reporters    since[*person]
	open         bool
}

func (g *game) standing(like action) *action {
	return lo.FirstOrEmpty(where(g.actions, func(a *action) bool {
		return a.inForce && a.kind == like.kind && a.subject == like.subject && a.community == like.community
	}))
}

// enforce logs an action or its lifting, tells the person, and closes the report or the appeal that it answers.
func (g *game) enforce(by *person, a action, inForce bool) {
	lifted := g.standing(a)
	if a.byAdmin, a.inForce = by == g.admin, inForce; !inForce {
		lifted.inForce, a.against, a.quiet = false, lifted.against, lifted.quiet
		a.kind = map[string]string{"TAKE_DOWN": "LIFT_TAKE_DOWN", "SUSPEND": "LIFT_SUSPENSION", "BAN": "LIFT_BAN"}[a.kind]
	}
	g.actions = append(g.actions, &a)
	if !a.quiet {
		g.tell(a.against, "MODERATION")
	}
	for _, r := range g.reports {
		if r.open && r.accused != by && (inForce && r.post != nil && r.post == a.post || !inForce && r.action == lifted) {
			g.close(r)
		}
	}
}

func (g *game) tell(p *person, kind string) {
	g.notifyAnew(p, g.admin, subject{kind: kind}, func() bool { return true })
}

func (g *game) close(r *report) {
	r.open = false
	for reporter := range r.reporters {
		g.tell(reporter, "REPORT_RESOLVED")
	}
}

func (r *report) isJudgedBy(p *person) bool {
	return p.admin || p != r.accused && r.community != nil && r.community.isJudgedBy(p)
}

func (c *community) isJudgedBy(p *person) bool { return c.moderatedBy(p) && p.active() && !c.down }

func (m *move) opens(apply func(id string)) *move {
	m.selection, m.apply = "reportId", apply
	return m
}

func (g *game) report(p *person) *move {
	x := g.somePost(p)
	if !p.sees(x) && (blocked(p, x.author) || blocked(p, x.root.author) || x.hidden) { // which may have been seen before
		return nil
	}
	return p.calls(`createReport(subjectId: %q, reason: SPAM)`, x.id).onlyIf(p.sees(x) && x.author != p).opens(func(id string) {
		r, isOpen := lo.Find(g.reports, func(r *report) bool { return r.open && r.post == x })
		if !isOpen {
			r = &report{id: id, evidence: x.transcript(), post: x, accused: x.author, community: x.root.community, reporters: since[*person]{}, open: true}
			g.reports = append(g.reports, r)
		}
		r.reporters[p] = g.clock
	})
}

func (x *post) transcript() string {
	if x.warning == "" {
		return x.text
	}
	return fmt.Sprintf("%s\n%s\n{\"about\":%[1]q}", x.warning, x.text)
}

func (g *game) resolve(p *person) *move {
	r := pick(g, where(g.reports, func(r *report) bool { return r.open }))
	if r == nil {
		return nil
	}
	by := lo.Ternary(r.isJudgedBy(p) || g.chance(20), p, g.admin)
	takesDown := r.post != nil && r.post.published() && !r.accused.deleted && g.chance(50)
	return by.calls(`resolveReport(id: %q, outcome: %s)`, r.id, lo.Ternary(takesDown, "TAKE_DOWN", "DISMISS")).onlyIf(r.isJudgedBy(by)).then(func() {
		if g.close(r); takesDown {
			g.setDown(by, r.post, true)
		}
	})
}

func (g *game) against(p *person) []*action {
	return where(g.actions, func(a *action) bool { return a.against == p })
}

func (g *game) appeal(p *person) *move {
	mine := g.against(p)
	a := pick(g, mine)
	if a == nil {
		return nil
	}
	id := g.screens[p].Actions("myModerationActions(")[len(mine)-1-slices.Index(mine, a)].Get("id").Str
	return p.callsHarmless(`appealModerationAction(id: %q, comment: "unfair")`, id).onlyIf(a.inForce && !a.appealed).opens(func(id string) {
		r := &report{id: id, action: a, accused: p, community: lo.Ternary(a.byAdmin, nil, a.community), reporters: since[*person]{p: g.clock}, open: true}
		if a.appealed = true; a.post != nil {
			r.evidence = a.post.transcript()
		}
		g.reports = append(g.reports, r)
	})
}

// ban lifts more often than it bans, so that the communities keep their members.
func (g *game) ban(p *person) *move {
	c := pick(g, g.communities)
	other := cmp.Or(pick(g, c.banned.newestFirst()), g.someoneElse(p))
	if other == p || other.deleted || !c.moderatedBy(p) && g.chance(90) {
		return nil
	}
	on := !c.banned.has(other)
	return p.calls(`setCommunityBanned(communityId: %q, userId: %q, banned: %t)`, c.id, other.id, on).onlyIf(c.letsExpel(p, other)).then(func() {
		isStranger := !c.members.has(other) && !c.asked.has(other) &&
			!slices.ContainsFunc(g.posts, func(x *post) bool { return x.author == other && x.root.community == c && x.publishedAt > 0 })
		c.banned.set(other, on, g.clock)
		c.remove(other)
		g.enforce(p, action{kind: "BAN", subject: other.id, against: other, community: c, quiet: isStranger}, on)
	})
}

func (g *game) takeCommunityDown(*person) *move {
	c := pick(g, where(g.communities, func(c *community) bool { return c.down }))
	if c == nil && g.chance(5) {
		c = pick(g, g.communities)
	}
	if c == nil {
		return nil
	}
	return g.admin.calls(`setCommunityTakenDown(id: %q, takenDown: %t)`, c.id, !c.down).then(func() {
		c.down = !c.down
		owners := where(c.members.newestFirst(), func(p *person) bool { return c.roles[p] == "OWNER" })
		g.enforce(g.admin, action{kind: "TAKE_DOWN", subject: c.id, against: owners[len(owners)-1]}, c.down)
	})
}

func (g *game) hide(p *person) *move {
	anyones := g.chance(10)
	x := pick(g, where(g.posts, func(x *post) bool { return x.parent != nil && !x.erased && (anyones || x.root.author == p) }))
	if x == nil {
		return nil
	}
	isBanned := x.root.community != nil && x.root.community.banned.has(p)
	return p.calls(`setReplyHidden(id: %q, hidden: %t)`, x.id, !x.hidden).harmlessIf(!x.hidden).onlyIf(x.root.author == p && (x.hidden || !isBanned)).then(func() {
		x.hidden = !x.hidden
		g.announceAgain(x)
	})
}

func (g *game) muteWord(p *person) *move {
	topic := cmp.Or(pick(g, p.mutedWords.newestFirst()), pick(g, topics))
	on := !p.mutedWords.has(topic)
	return p.callsHarmless(`setWordMuted(phrase: %q, muted: %t)`, strings.ToUpper(topic), on).then(func() { p.mutedWords.set(topic, on, g.clock) })
}

func (g *game) muteThread(p *person) *move {
	x := cmp.Or(pick(g, p.mutedThreads.newestFirst()), g.somePost(p))
	on := !p.mutedThreads.has(x.root)
	return p.callsHarmless(`setThreadMuted(postId: %q, muted: %t)`, x.id, on).onlyIf(!on || p.sees(x)).then(func() { p.mutedThreads.set(x.root, on, g.clock) })
}

// queue is one community's, or with nil the admins'.
func (g *game) queue(viewer *person, c *community) view {
	items := where(g.reports, func(r *report) bool { return r.open && r.isJudgedBy(viewer) && (c == nil || r.community == c) })
	field, mayRead := `reports(first: 100)`, viewer.admin
	if c != nil {
		field, mayRead = fmt.Sprintf(`reports(communityId: %q, first: 100)`, c.id), c.isJudgedBy(viewer)
	}
	return view{field + ` { edges { node { id evidence reporterCount } } }`, only(mayRead, connection(items, func(r *report) V {
		return V{"id": r.id, "evidence": only(r.evidence != "" && !r.accused.erased, r.evidence), "reporterCount": len(r.reporters)}
	})), true}
}

func (g *game) safetyViews(p *person) []view {
	return append(xslices.Map(g.communities, func(c *community) view { return g.queue(p, c) }), view{
		`myModerationActions(first: 100) { edges { node { kind subjectId isInForce viewerCanAppeal moderator { id } } } }`,
		connection(g.against(p), func(a *action) V {
			return V{"kind": a.kind, "subjectId": a.subject, "isInForce": a.inForce, "viewerCanAppeal": a.inForce && !a.appealed, "moderator": nil}
		}), true,
	})
}
