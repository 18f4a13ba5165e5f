package model

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

// screen is a viewer's client, and what it remembers between checks.
type screen struct {
	*apptest.Client
	inboxScreen
}

func newScreen(client *apptest.Client) *screen {
	return &screen{Client: client}
}

const (
	feedEdges = `edges { node { text } repostedBy { handle } }`
	searches  = ` search: searchPosts(query: "` + word + `", first: 100) ` + postList + ` people: searchUsers(query: "user", first: 100) { edges { node { handle } } }`
	discovery = ` suggested: suggestedUsers(first: 100) { edges { node { handle } } } clubs: searchCommunities(first: 100) { edges { node { slug } } }`
	feeds     = ` feed(first: 100) { ` + feedEdges + ` } ranked: feed(kind: FOR_YOU, first: 2) ` + postList
)

// check reads every surface as every viewer, in one query each. To save time, lists that
// hold nobody else's posts are read by whoever made the last move, and by the others after a catch-up.
func (g *game) check() {
	for _, v := range []view{g.postsByID(g.admin), g.queue(g.admin, nil)} {
		g.checkView(g.admin, v, g.screens[g.admin].Do("{"+v.query+"}"))
	}
	for _, viewer := range append(g.living(), g.stranger) {
		views := where(g.views(viewer), func(v view) bool { return !v.minor || g.caughtUp || viewer == g.mover })
		var query strings.Builder
		for i, v := range views {
			fmt.Fprintf(&query, "v%d: %s\n", i, v.query)
		}
		query.WriteString(searches)
		if g.caughtUp || viewer == g.mover || viewer == g.stranger {
			query.WriteString(discovery)
		}
		if viewer != g.stranger {
			query.WriteString(feeds + inboxFields)
		}
		reply := g.screens[viewer].Try("{" + query.String() + "}")
		// The views say which lists are closed, by expecting null.
		require.Subset(g.t, []string{"FORBIDDEN"}, apptest.Strings("errors.#.extensions.code", reply.Result), reply.Get("errors").Raw)
		data := reply.Get("data").Map()
		for i, v := range views {
			g.checkView(viewer, v, data[fmt.Sprint("v", i)])
		}
		g.checkSearches(viewer, data["search"], data["people"])
		if data["clubs"].Exists() {
			g.checkDiscovery(viewer, data["suggested"], data["clubs"])
		}
		if viewer != g.stranger {
			g.checkFeeds(viewer, data["feed"], data["ranked"])
			g.checkInbox(viewer, data["inbox"], data["inboxBadge"].Get("unreadCount").Int())
		}
	}
}

func (g *game) checkView(viewer *person, v view, answer gjson.Result) {
	want, got := gjson.Parse(g.encode(v.want)).Value(), answer.Value()
	if v.minor {
		sortLists(want)
		sortLists(got)
	}
	if !reflect.DeepEqual(want, got) {
		require.Equal(g.t, g.named(g.encode(want)), g.named(g.encode(got)), "%s asks for %s", viewer.handle, g.named(v.query))
	}
}

func (g *game) encode(value any) string {
	encoded, err := json.MarshalIndent(value, "", " ")
	require.NoError(g.t, err)
	return string(encoded)
}

// shown collects a field from a list's nodes, and fails on a list that is null or repeats itself.
func (g *game) shown(list gjson.Result, field string) []string {
	require.True(g.t, list.IsObject(), "a list is null")
	values := apptest.Strings("edges.#.node."+field, list)
	require.Empty(g.t, lo.FindDuplicates(values), "listed twice")
	return values
}

func texts(posts []*post) []string { return xslices.Map(posts, func(x *post) string { return x.text }) }

func handles(people []*person) []string {
	return xslices.Map(people, func(p *person) string { return p.handle })
}

func (g *game) checkSearches(viewer *person, posts, people gjson.Result) {
	// Not even moderators find a hidden reply by searching.
	findable, found := texts(where(g.posts, func(x *post) bool { return viewer.finds(x) && (!x.hidden || x.author == viewer) })), g.shown(posts, "text")
	require.Subset(g.t, texts(where(g.posts, viewer.finds)), found, "%s searches for posts", viewer.handle)
	known, met := where(g.people, viewer.knows), g.shown(people, "handle")
	require.Subset(g.t, handles(known), met, "%s searches for people", viewer.handle)
	if g.caughtUp {
		require.ElementsMatch(g.t, findable, found, "%s searches for posts", viewer.handle)
		welcome := where(known, func(p *person) bool { return p.active() && !viewer.mutes.has(p) && !viewer.blocks.has(p) })
		require.Subset(g.t, met, handles(welcome), "%s searches for people", viewer.handle)
	}
}

func (g *game) checkDiscovery(viewer *person, people, communities gjson.Result) {
	unmet := where(g.people, func(p *person) bool {
		return p != viewer && viewer.knows(p) && !viewer.follows.has(p) && !viewer.asked.has(p) && !viewer.mutes.has(p) && !viewer.blocks.has(p)
	})
	slugs := xslices.Map(where(g.communities, func(c *community) bool { return !c.down }), func(c *community) string { return c.slug })
	require.Subset(g.t, handles(unmet), g.shown(people, "handle"), "suggestions for %s", viewer.handle)
	require.Subset(g.t, slugs, g.shown(communities, "slug"))
	if g.caughtUp {
		require.Subset(g.t, g.shown(people, "handle"), handles(where(unmet, func(p *person) bool { return !p.private })), "suggestions for %s", viewer.handle)
		require.Len(g.t, nodes(communities), len(slugs))
	}
}

func (g *game) checkFeeds(viewer *person, following, ranked gjson.Result) {
	require.Equal(g.t, texts(g.feed(viewer)), g.shown(following, "text"), "the feed of %s", viewer.handle)
	reposters := where(viewer.follows.newestFirst(), func(p *person) bool { return p.active() && !viewer.mutes.has(p) })
	require.Subset(g.t, handles(reposters), apptest.Strings("edges.#.repostedBy.handle", following), "reposters in the feed of %s", viewer.handle)

	rankable := where(g.posts, func(x *post) bool { return viewer.finds(x) && x.author != viewer })
	require.Subset(g.t, texts(rankable), g.shown(ranked, "text"), "FOR_YOU of %s", viewer.handle)
	g.met["ranked post"] += len(nodes(ranked))
}
