package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/samber/lo"

	"github.com/refract/refract/e2e/chaos/history"
)

// draft is a post to be created. It has one of an audience, a community and a parent.
type draft struct {
	word, audience, parent string
	// Only a post with an audience has these.
	quoted, picture string
	community       community
	mentioned       *person
}

func (p *person) post(ctx context.Context) error {
	d := draft{word: p.topic()}
	switch n := p.random.IntN(40); {
	case n < 12 || p.world.isOnRelease.Load():
		d.audience, d.mentioned = p.audience(), pick(p.random, nil, nil, p.someone())
	case n < 13:
		return p.postPicture(ctx)
	case n < 17:
		d.audience, d.quoted = p.audience(), p.somePost()
	case n < 25:
		d.community, d.mentioned = p.someCommunity(), pick(p.random, nil, nil, p.someone())
	default:
		d.parent = p.somePost()
	}
	return p.create(ctx, d)
}

func (d draft) mutation() (query string, variables object) {
	switch {
	case d.parent != "":
		return `mutation($text: String!, $id: ID!, $key: String) {
			createReply(input: {text: $text, parentId: $id}, idempotencyKey: $key) { post { id } } }`, object{"id": d.parent}
	case d.community.id != "":
		return `mutation($text: String!, $id: ID, $key: String) {
			createPost(input: {text: $text, communityId: $id}, idempotencyKey: $key) { post { id } } }`, object{"id": d.community.id}
	default:
		return `mutation($text: String!, $audience: Visibility, $quoted: ID, $media: [MediaInput!], $key: String) {
			createPost(input: {text: $text, visibility: $audience, quotedPostId: $quoted, media: $media}, idempotencyKey: $key) { post { id } } }`,
			object{"audience": d.audience, "quoted": lo.EmptyableToPtr(d.quoted), "media": lo.Ternary(d.picture == "", nil, []object{{"kind": "IMAGE", "uploadId": d.picture}})}
	}
}

// create retries under one idempotency key until it knows the post's id, or is refused.
func (p *person) create(ctx context.Context, d draft) error {
	key, post := p.unique(), ownPost{hasAudience: d.audience != "", hasPicture: d.picture != ""}
	creation := history.Creation{Author: p.handle, Parent: d.parent, Community: d.community.slug, Quoted: d.quoted, HasPicture: post.hasPicture}
	if d.mentioned != nil {
		post.mention, creation.Mentioned = " @"+d.mentioned.handle, d.mentioned.handle
	}
	creation.Text, creation.Begin = d.word+" "+key+post.mention, p.world.now()
	query, variables := d.mutation()
	variables["text"], variables["key"] = creation.Text, key
	var a answer
	attempts := 0
	if err := await(ctx, func() error {
		attempts++
		if a = p.ask(ctx, query, variables); a.refused() {
			return nil
		}
		return a.err
	}); err != nil {
		p.lost = fmt.Errorf("%s could not post: %w", p.handle, err)
		return p.lost
	}
	post.id = a.data.Get("post.id").Str
	creation.End, creation.Post = a.End, post.id
	h := p.world.history
	if !a.refused() || attempts > 1 {
		history.Add(h, &h.Creations, creation)
	}
	if a.refused() {
		return a.err
	}
	wrote := func(kind history.Kind, value string) {
		history.Add(h, &h.Writes, history.Write{Span: creation.Span, Fact: history.Fact{Kind: kind, A: post.id}, Value: value, Acknowledged: true})
	}
	if wrote(history.Text, creation.Text); d.parent == "" {
		wrote(history.Audience, cmp.Or(d.audience, "COMMUNITY"))
	}
	p.own = append(p.own, post)
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	host := cmp.Or(p.world.hosts[d.parent], p)
	if p.world.posts, p.world.hosts[post.id] = append(p.world.posts, post.id), host; d.parent != "" {
		p.world.parents, host.replies = append(p.world.parents, d.parent), append(host.replies, post.id)
	}
	return nil
}

func (p *person) change(ctx context.Context, post ownPost) error {
	switch n := p.random.IntN(10); {
	case n < 4 && post.hasAudience:
		audience := p.audience()
		return p.write(ctx, history.Fact{Kind: history.Audience, A: post.id}, audience, `updatePost(input: {id: $id, visibility: `+audience+`})`, post.id, "")
	case n < 7:
		return p.edit(ctx, post)
	case n < 8:
		return p.write(ctx, history.Fact{Kind: history.Trashed, A: post.id}, history.Yes, `deletePost(id: $id)`, post.id, "")
	default:
		return p.write(ctx, history.Fact{Kind: history.Trashed, A: post.id}, history.No, `restorePost(id: $id)`, post.id, "")
	}
}

func (p *person) edit(ctx context.Context, post ownPost) error {
	text := p.topic() + " " + p.unique() + post.mention
	return p.write(ctx, history.Fact{Kind: history.Text, A: post.id}, text, `updatePost(input: {id: $id, text: $text})`, post.id, text)
}
