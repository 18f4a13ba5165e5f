package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/refract/refract/e2e/chaos/history"
)

type community struct {
	id, slug string
	owner    *person
}

func (p *person) createCommunity(ctx context.Context, slug string) error {
	a := p.retry(ctx, `mutation($slug: String!) { createCommunity(input: {slug: $slug, name: $slug}, idempotencyKey: $slug) { community { id } } }`, object{"slug": slug})
	w := p.world
	w.communities, w.history.Owners[slug] = append(w.communities, community{a.data.Get("community.id").Str, slug, p}), p.handle
	history.Add(w.history, &w.history.Writes, history.Write{Span: a.Span, Fact: history.Fact{Kind: history.Member, A: p.handle, B: slug}, Value: history.Yes, Acknowledged: true})
	return a.err
}

func (p *person) someCommunity() community { return pick(p.random, p.world.communities...) }

// relate changes who may see what.
func (p *person) relate(ctx context.Context) error {
	other, place := p.someone(), slices.Index(p.world.people, p)
	switch n := p.random.IntN(100); {
	case n < 32:
		return p.enter(ctx, history.Fact{Kind: history.Follows, A: p.handle, B: other.handle}, `setFollowing(userId: $id, following: %t)`, other.id)
	case n < 35:
		return p.write(ctx, history.Fact{Kind: history.Follows, A: other.handle, B: p.handle}, history.No, `removeFollower(userId: $id)`, other.id, "")
	case n < 50: // only some pairs, since a block withdraws the notifications that the judge would count
		other = p.world.people[(place+1+p.random.IntN(2))%population]
		return p.toggle(ctx, history.Fact{Kind: history.Blocks, A: p.handle, B: other.handle}, 40, `setBlocked(userId: $id, blocked: %t)`, other.id)
	case n < 70 && place%3 == 1: // only some people, so that the others' posts must always show
		return p.guardAccount(ctx)
	default:
		if c := p.someCommunity(); c.owner != p {
			return p.enter(ctx, history.Fact{Kind: history.Member, A: p.handle, B: c.slug}, `setJoined(communityId: $id, joined: %t)`, c.id)
		}
		return p.moderate(ctx)
	}
}

// enter follows or joins, or less often leaves.
func (p *person) enter(ctx context.Context, fact history.Fact, field, id string) error {
	if p.chance(80) {
		return p.write(ctx, fact, history.Asked, fmt.Sprintf(field, true), id, "")
	}
	return p.write(ctx, fact, history.No, fmt.Sprintf(field, false), id, "")
}

func (p *person) guardAccount(ctx context.Context) error {
	if p.chance(40) {
		return p.toggle(ctx, history.Fact{Kind: history.Private, A: p.handle}, 50, `updateProfile(input: {isPrivate: %t})`, "")
	}
	a := p.ask(ctx, `{ followRequests { edges { node { id handle } } } }`, nil)
	err := a.err
	for _, asker := range a.data.Get("edges.#.node").Array() {
		err = cmp.Or(err, p.write(ctx, history.Fact{Kind: history.Follows, A: asker.Get("handle").Str, B: p.handle}, history.Approved,
			`answerFollowRequest(userId: $id, accept: true)`, asker.Get("id").Str, ""))
	}
	return err
}

// moderate is for a community's owner.
func (p *person) moderate(ctx context.Context) error {
	c := p.world.communities[slices.IndexFunc(p.world.communities, func(c community) bool { return c.owner == p })]
	switch n := p.random.IntN(10); {
	case n < 3:
		return p.toggle(ctx, history.Fact{Kind: history.Private, A: c.slug}, 55, `updateCommunity(input: {id: $id, isPrivate: %t})`, c.id)
	case n < 5 && !p.world.isOnRelease.Load():
		other := p.world.people[slices.Index(p.world.people, p)+1+p.random.IntN(2)]
		return p.toggle(ctx, history.Fact{Kind: history.Banned, A: other.handle, B: c.slug}, 40, `setCommunityBanned(communityId: "`+c.id+`", userId: $id, banned: %t)`, other.id)
	case n < 7:
		member := p.someone()
		return p.write(ctx, history.Fact{Kind: history.Member, A: member.handle, B: c.slug}, history.No,
			`removeCommunityMember(communityId: "`+c.id+`", userId: $id)`, member.id, "")
	}
	a := p.ask(ctx, `query($slug: String!) { community(slug: $slug) { joinRequests { edges { node { id handle } } } } }`, object{"slug": c.slug})
	err := a.err
	for _, asker := range a.data.Get("joinRequests.edges.#.node").Array() {
		err = cmp.Or(err, p.write(ctx, history.Fact{Kind: history.Member, A: asker.Get("handle").Str, B: c.slug}, history.Approved,
			`setCommunityMember(communityId: "`+c.id+`", userId: $id, role: MEMBER)`, asker.Get("id").Str, ""))
	}
	return err
}
