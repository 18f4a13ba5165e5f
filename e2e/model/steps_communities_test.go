package model

import (
	"fmt"
	"maps"
	"slices"
)

func (c *community) admit(p *person, role string, now int) {
	delete(c.asked, p)
	c.members.set(p, true, now)
	c.roles[p] = role
	delete(c.invited, p)
	c.dropLapsedInvitations()
}

func (c *community) dropLapsedInvitations() {
	maps.DeleteFunc(c.invited, func(_, inviter *person) bool { return !c.moderatedBy(inviter) })
}

func (c *community) remove(p *person) {
	delete(c.asked, p)
	delete(c.members, p)
	delete(c.roles, p)
	delete(c.approved, p)
	delete(c.invited, p)
	c.dropLapsedInvitations()
}

// heirUnclear reports a case that the schema leaves open: no other member, or a suspended one.
func (c *community) heirUnclear(owner *person) bool {
	return c.lastOwner(owner) && (len(c.members) == 1 || len(where(c.members.newestFirst(), (*person).active)) < len(c.members))
}

// passOn gives the community of a last owner to its longest-serving moderator or member.
func (c *community) passOn(owner *person) {
	if !c.lastOwner(owner) {
		return
	}
	others := where(c.members.newestFirst(), func(p *person) bool { return p != owner })
	slices.Reverse(others)
	if heirs := append(where(others, c.moderatedBy), others...); len(heirs) > 0 {
		c.roles[heirs[0]] = "OWNER"
	}
}

func (g *game) found(p *person) *move {
	if len(g.communities) == 2 {
		return nil
	}
	c := &community{
		slug: fmt.Sprint("club", len(g.communities)), private: len(g.communities) == 0,
		members: since[*person]{}, asked: since[*person]{}, roles: map[*person]string{}, approved: since[*person]{}, opened: since[*person]{},
		banned: since[*person]{}, invited: map[*person]*person{},
	}
	return p.calls(`createCommunity(input: {slug: %q, name: "Club", isPrivate: %t})`, c.slug, c.private).creates("community", func(id string) {
		c.id = id
		c.admit(p, "OWNER", g.clock)
		g.communities = append(g.communities, c)
	})
}

func (g *game) toggleCommunity(p *person) *move {
	c := pick(g, g.communities)
	if c.roles[p] == "MODERATOR" || c.roles[p] != "OWNER" && g.chance(90) {
		return nil
	}
	return p.calls(`updateCommunity(input: {id: %q, isPrivate: %t})`, c.id, !c.private).onlyIf(c.roles[p] == "OWNER" && !c.down).
		then(func() {
			if c.private = !c.private; !c.private {
				c.opened[p] = g.clock
			}
		})
}

func (g *game) join(p *person) *move {
	c := pick(g, g.communities)
	return p.calls(`setJoined(communityId: %q, joined: true)`, c.id).onlyIf(!c.down && !c.banned.has(p)).then(func() {
		switch {
		case c.members.has(p):
		case c.invited[p] != nil:
			c.admit(p, "MEMBER", g.clock)
			c.approved[p] = g.clock
		case !c.private:
			c.admit(p, "MEMBER", g.clock)
		case !c.asked.has(p):
			c.asked[p] = g.clock
			for _, other := range g.people {
				g.notifyAnew(other, p, subject{kind: "JOIN_REQUEST"}, func() bool { return c.asked.has(p) && c.moderatedBy(other) && !c.down })
			}
		}
	})
}

func (g *game) leave(p *person) *move {
	c := pick(g, g.communities)
	return p.callsHarmless(`setJoined(communityId: %q, joined: false)`, c.id).onlyIf(!c.lastOwner(p) && !c.down).then(func() { c.remove(p) })
}

// toManage picks a member or an applicant, usually of a community that the person may manage.
func (g *game) toManage(p *person, c *community) *person {
	if !c.moderatedBy(p) && g.chance(90) {
		return nil
	}
	return pick(g, where(append(c.asked.newestFirst(), c.members.newestFirst()...), func(other *person) bool {
		return other != p && other.active()
	}))
}

func (g *game) appoint(p *person) *move {
	c := pick(g, g.communities)
	other, role := g.toManage(p, c), pick(g, []string{"MEMBER", "MEMBER", "MODERATOR", "MODERATOR", "OWNER"})
	if other == nil || c.roles[other] == role {
		return nil
	}
	allowed := c.roles[p] == "OWNER" || c.moderatedBy(p) && role == "MEMBER" && c.asked.has(other)
	return p.calls(`setCommunityMember(communityId: %q, userId: %q, role: %s)`, c.id, other.id, role).onlyIf(allowed && !c.down).then(func() {
		asked := c.asked.has(other)
		c.admit(other, role, g.clock)
		if asked {
			c.approved[other] = g.clock
			g.notifyAnew(other, p, subject{kind: "JOIN_ACCEPTED"}, func() bool { return c.members.has(other) && !c.down })
		}
	})
}

func (g *game) expel(p *person) *move {
	c := pick(g, g.communities)
	other := g.toManage(p, c)
	if other == nil {
		return nil
	}
	return p.calls(`removeCommunityMember(communityId: %q, userId: %q)`, c.id, other.id).
		onlyIf(c.letsExpel(p, other)).then(func() { c.remove(other) })
}

func (c *community) letsExpel(p, other *person) bool {
	return !c.down && (c.roles[p] == "OWNER" || c.moderatedBy(p) && !c.moderatedBy(other))
}

func (g *game) invite(p *person) *move {
	c, guest := pick(g, g.communities), g.someoneElse(p)
	if !c.moderatedBy(p) && g.chance(90) || c.members.has(guest) || c.asked.has(guest) || c.invited[guest] != nil {
		return nil
	}
	return p.calls(`setCommunityInvited(communityId: %q, userId: %q, invited: true)`, c.id, guest.id).
		onlyIf(c.moderatedBy(p) && !c.down && p.knows(guest) && !c.banned.has(guest)).then(func() {
		c.invited[guest] = p
		g.notifyAnew(guest, p, subject{kind: "COMMUNITY_INVITATION"}, func() bool { return c.invited[guest] == p && !c.down })
	})
}
