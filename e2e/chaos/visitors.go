package main

import (
	"cmp"
	"context"
	"time"

	"github.com/refract/refract/e2e/chaos/history"
	"github.com/refract/refract/internal/loop"
)

const visitorCount = 8

func (w *world) nextVisit(ctx context.Context) error {
	if len(w.visitors) == 0 {
		return nil
	}
	visitor := w.visitors[0]
	w.visitors = w.visitors[1:]
	return visitor.visit(ctx)
}

// visit leaves a post, a reply, a like and a follow for others to meet, and then deletes the account.
func (p *person) visit(ctx context.Context) error {
	host := p.someone()
	_ = p.create(ctx, draft{word: p.topic(), audience: "PUBLIC", mentioned: host}) // the history holds what failed, here and below
	_ = p.create(ctx, draft{word: p.topic(), parent: host.pinned.id})
	_ = p.toggle(ctx, history.Fact{Kind: history.Likes, A: p.handle, B: host.pinned.id}, 100, `setLiked(postId: $id, liked: %t)`, host.pinned.id)
	_ = p.write(ctx, history.Fact{Kind: history.Follows, A: p.handle, B: host.handle}, history.Asked, `setFollowing(userId: $id, following: true)`, host.id, "")
	loop.Pause(ctx, time.Second)
	_ = p.write(ctx, history.Fact{Kind: history.Deleted, A: p.handle}, history.Yes, `deleteAccount`, "", "")
	return cmp.Or(p.lost, ctx.Err())
}
