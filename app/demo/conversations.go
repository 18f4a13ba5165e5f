package demo

import (
	"cmp"
	"context"
	"fmt"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers"
)

// converse adds a community, a thread, a pin, a repost, and the demo person's history and preferences.
func (w *world) converse(ctx context.Context) error {
	community, err := w.write.Communities.Create(ident.Choose(as(ctx, Moderator), 1),
		social.Community{Slug: "databases", Name: "Databases 数据库", Description: "Indexes, isolation and war stories."}, new("demo-community"))
	if err != nil {
		return err
	}
	for _, member := range []string{Person, "ben"} {
		if err := w.write.Communities.SetJoined(as(ctx, member), community, true); err != nil {
			return err
		}
	}
	for i, post := range []struct {
		author string
		writers.NewPost
	}{
		{"ben", writers.NewPost{Content: social.Content{Text: "What is the oldest query that you still run?"}, CommunityID: &community}},
		{Person, writers.NewPost{Content: social.Content{Text: "Notes for a talk on read models"}, Draft: true}},
		{"yuki", writers.NewPost{Content: social.Content{Text: "This is my running route too."}, QuotedID: &w.posts[20]}},
	} {
		id, err := w.write.Posts.Create(w.nextPostBy(ctx, post.author), post.NewPost, new(fmt.Sprint("demo-more-", i)))
		if err != nil {
			return err
		}
		if post.CommunityID != nil {
			w.inCommunity = id
		}
	}
	parent := w.posts[2]
	for i, line := range [][2]string{{"wei", "也是对写入速度的承诺。"}, {Person, "And a bill that arrives with every insert."}} {
		if parent, err = w.write.Posts.Reply(w.nextPostBy(ctx, line[0]), parent, social.Content{Text: line[1]}, new(fmt.Sprint("demo-reply-", i))); err != nil {
			return err
		}
	}
	return cmp.Or(
		w.write.History.Record(as(ctx, Person), w.posts[2]),
		w.write.People.SetPinned(as(ctx, "ben"), w.posts[2], true),
		w.write.Reactions.SetReposted(as(ctx, "ben"), w.posts[4], true),
		w.write.Inboxes.SetPreference(as(ctx, Person), social.NotificationPreference{Kind: "LIKE", Inbox: true}),
	)
}
