package model

import (
	"slices"
	"strconv"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

const inboxFields = ` inboxBadge { unreadCount } inbox(first: 100) { deltaCursor edges { node { id kind isRead excerpt actorCount actors { handle }
	target { ... on Post { id text } ... on UnavailablePost { postId } ... on User { handle } } } } }`

type inboxScreen struct {
	inbox []gjson.Result
	// These hold ids of notifications.
	read, dismissed, settled map[string]bool
	// sweptUnseen means that "mark all" may have reached notifications that were never listed.
	sweptUnseen bool

	stream    *apptest.Stream
	lastDelta gjson.Result
	// pushable holds the texts and handles that the viewer could see at some time since the stream was last drained.
	pushable []string
}

func (s *screen) subscribe() {
	s.read, s.dismissed, s.settled = map[string]bool{}, map[string]bool{}, map[string]bool{}
	s.stream = s.Subscribe(nil)
	s.lastDelta = s.stream.Next()
}

func subjectOf(notification gjson.Result) subject {
	return subject{notification.Get("kind").Str, notification.Get("target.id").Str + notification.Get("target.postId").Str}
}

// revealed lists the texts and handles in a notification.
func revealed(notification gjson.Result) []string {
	return slices.DeleteFunc(apptest.Strings("[excerpt,target.text,target.handle,actors.#.handle].@flatten", notification),
		func(s string) bool { return s == "" })
}

func (g *game) checkInbox(p *person, inbox gjson.Result, badge int64) {
	s := g.screens[p]
	s.inbox = nodes(inbox)
	visible := append(texts(where(g.posts, p.sees)), handles(where(g.people, p.knows))...)
	visible = append(visible, topics...) // which are also the warnings
	actors, unread := map[subject]int{}, int64(0)
	for _, n := range s.inbox {
		about, id, isRead := subjectOf(n), n.Get("id").Str, n.Get("isRead").Bool()
		message := "the inbox of " + p.handle + " lists " + g.named(n.Raw)
		require.Subset(g.t, visible, revealed(n), message)
		if i := slices.IndexFunc(g.posts, func(x *post) bool { return x.id == about.target }); i >= 0 {
			require.Equal(g.t, p.sees(g.posts[i]), n.Get("target.text").Exists(), message)
			require.False(g.t, p.hasMuted(g.posts[i]), message)
		}
		possible := where(g.causesOf(p, about), func(c *cause) bool { return c.may })
		require.Subset(g.t, xslices.Map(possible, func(c *cause) string { return c.actor.handle }), apptest.Strings("actors.#.handle", n), message)
		actors[about] += max(1, int(n.Get("actorCount").Int()))
		require.LessOrEqual(g.t, actors[about], len(possible), message)

		s.read[id] = s.read[id] || s.sweptUnseen && isRead
		s.settled[id] = s.settled[id] || g.caughtUp
		switch {
		case s.read[id] || !slices.ContainsFunc(possible, (*cause).keepsUnread):
			require.True(g.t, isRead, message)
			if !s.read[id] {
				g.met["lapsed notification"]++
			}
		case !slices.ContainsFunc(g.causesOf(p, about), func(c *cause) bool { return c.lapsed }):
			require.False(g.t, isRead, message)
		}
		require.False(g.t, s.dismissed[id], message)
		if !isRead {
			unread++
		}
		g.met["notification"]++
	}
	s.sweptUnseen = false
	for _, c := range where(g.causes, func(c *cause) bool { return c.recipient == p && c.must }) {
		certain := where(g.causesOf(p, c.subject), func(c *cause) bool { return c.must })
		require.GreaterOrEqual(g.t, actors[c.subject], len(certain), "the inbox of %s lacks %s %s by %s", p.handle, c.kind, g.named(strconv.Quote(c.target)), c.actor.handle)
	}

	s.pushable = append(s.pushable, visible...)
	// While a worker may write, the badge and the list are read at different moments.
	if g.quiet {
		require.Equal(g.t, unread, badge, "the badge of %s", p.handle)
		g.drainStream(p, inbox.Get("deltaCursor").Str)
		if g.caughtUp { // it takes a worker to tell subscribers that a notification has lapsed
			require.Equal(g.t, unread, s.lastDelta.Get("badge.unreadCount").Int(), "the badge last pushed to %s", p.handle)
		}
		s.pushable = visible
	}
}

func (g *game) drainStream(p *person, cursor string) {
	for s := g.screens[p]; s.lastDelta.Get("cursor").Str != cursor; g.met["delta"]++ {
		s.lastDelta = s.stream.Next()
		require.Subset(g.t, s.pushable, revealed(s.lastDelta.Get("notification")), "pushed to %s: %s", p.handle, g.named(s.lastDelta.Raw))
	}
}
