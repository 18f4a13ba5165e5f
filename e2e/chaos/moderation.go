package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/refract/refract/e2e/chaos/history"
)

// restrain mutes, hides, takes down or suspends. Most choices lift what was done, so that most posts still show.
func (p *person) restrain(ctx context.Context) error {
	place := slices.Index(p.world.people, p)
	switch n := p.random.IntN(100); {
	case n < 20:
		other := p.world.people[(place+3+p.random.IntN(2))%population]
		return p.toggle(ctx, history.Fact{Kind: history.Mutes, A: p.handle, B: other.handle}, 40, `setMuted(userId: $id, muted: %t)`, other.id)
	case n < 30:
		root := p.world.people[(place+p.random.IntN(3))%population].pinned.id
		return p.toggle(ctx, history.Fact{Kind: history.MutesThread, A: p.handle, B: root}, 35, `setThreadMuted(postId: $id, muted: %t)`, root)
	case n < 50 && place%4 == 2:
		word := p.topic()
		return p.toggle(ctx, history.Fact{Kind: history.MutesWord, A: p.handle, B: word}, 30, `setWordMuted(phrase: "`+word+`", muted: %t)`, "")
	case n < 70 && place%4 == 3: // who owns no community
		return p.haveAdminSet(ctx, history.Fact{Kind: history.Suspended, A: p.handle}, p.chance(25), `setUserSuspended(id: $id, suspended: %t)`, p.id)
	case n < 80:
		reply := p.someReplyToMe()
		return p.toggle(ctx, history.Fact{Kind: history.Hidden, A: reply}, 60, `setReplyHidden(id: $id, hidden: %t)`, reply)
	default:
		post := recent(p.random, p.own).id
		return p.haveAdminSet(ctx, history.Fact{Kind: history.TakenDown, A: post}, p.chance(55), `setPostTakenDown(id: $id, takenDown: %t)`, post)
	}
}

func (p *person) haveAdminSet(ctx context.Context, fact history.Fact, on bool, field, id string) error {
	admin := caller{world: p.world, token: p.world.adminToken}
	return admin.write(ctx, fact, history.YesIf(on), fmt.Sprintf(field, on), id, "")
}

// someReplyToMe returns a reply in one of the person's threads. Until there is one it returns a root, which cannot be hidden.
func (p *person) someReplyToMe() string {
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	if len(p.replies) == 0 {
		return p.pinned.id
	}
	return recent(p.random, p.replies)
}
