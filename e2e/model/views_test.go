package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/e2e/apptest"
)

type V = apptest.V

// view is a field of a query, with the answer that the model expects whatever the workers do.
type view struct {
	query string
	want  any
	// minor lists hold nobody else's posts. Their order is not compared.
	minor bool
}

const (
	ref       = `{ ... on Post { text } ... on UnavailablePost { postId } }`
	postList  = `{ edges { node { text } } }`
	userList  = `(first: 100) { edges { node { handle } } }`
	replyList = `replies(first: 100) { edges { node { ... on Post { text }
		... on UnavailablePost { postId replies(first: 100) { edges { node ` + ref + ` } } } } } }`
	postFields = `{ ... on Post { text status author { handle } mentions { user { handle } }
		likeCount repostCount replyCount viewerHasLiked viewerHasReposted viewerHasFavorited
		contentWarning attributes isHidden replyPolicy viewerCanReply viewerHasMutedThread earlierVersions(first: 100) ` + postList + `
		likedBy` + userList + ` repostedBy` + userList + ` quotes(first: 100) ` + postList + `
		quoted ` + ref + ` parent ` + ref + ` root ` + ref + replyList + ` } }`
)

func (g *game) views(viewer *person) []view {
	views := []view{g.postsByID(viewer)}
	for _, p := range g.people {
		views = append(views, g.profileViews(viewer, p)...)
	}
	for _, c := range g.communities {
		views = append(views, g.communityViews(viewer, c)...)
	}
	if viewer != g.stranger {
		views = slices.Concat(views, g.ownViews(viewer), g.safetyViews(viewer))
	}
	return views
}

func (g *game) postsByID(viewer *person) view {
	return view{
		query: fmt.Sprintf(`nodes(ids: %q) %s`, xslices.Map(g.posts, func(x *post) string { return x.id }), postFields),
		want:  xslices.Map(g.posts, func(x *post) any { return g.opened(viewer, x) }),
	}
}

func (g *game) opened(viewer *person, x *post) any {
	if !viewer.opens(x) {
		g.met["hidden post"]++
		return nil
	}
	if x.author != viewer && !viewer.sees(x) {
		g.met["post to judge"]++
	}
	mentions, root := []V{}, x.root
	if x.mentioned != nil {
		mentions = []V{{"user": only(viewer.knows(x.mentioned), handle(x.mentioned))}}
	}
	if x.parent == nil {
		root = nil
	}
	return V{
		"text": x.text, "status": x.status(), "author": handle(x.author), "mentions": mentions,
		"likeCount":      len(where(g.people, func(p *person) bool { return p.likes.has(x) })),
		"repostCount":    len(where(g.people, func(p *person) bool { return p.reposts.has(x) })),
		"replyCount":     len(where(g.replies(x), (*post).published)),
		"viewerHasLiked": viewer.likes.has(x), "viewerHasReposted": viewer.reposts.has(x), "viewerHasFavorited": viewer.favorites.has(x),
		"contentWarning": only(x.warning != "", x.warning), "attributes": only(x.warning != "", V{"about": x.warning}),
		"isHidden": x.hidden, "viewerHasMutedThread": viewer.mutedThreads.has(x.root),
		"replyPolicy": cmp.Or(x.root.policy, "EVERYONE"), "viewerCanReply": viewer.mayReply(x),
		"earlierVersions": only(x.author == viewer || viewer.judges(x), connection(x.earlier, func(text string) V { return V{"text": text} })),
		"quoted":          g.ref(viewer, x.quoted), "parent": g.ref(viewer, x.parent), "root": g.ref(viewer, root),
		"likedBy":    g.reactors(viewer, x, func(p *person) since[*post] { return p.likes }),
		"repostedBy": g.reactors(viewer, x, func(p *person) since[*post] { return p.reposts }),
		"quotes":     connection(g.newestFirst(viewer, func(quote *post) bool { return quote.quoted == x }), text),
		"replies": connection(g.thread(viewer, x), func(reply *post) V {
			node := g.ref(viewer, reply)
			if !viewer.sees(reply) {
				node["replies"] = connection(g.thread(viewer, reply), func(below *post) V { return g.ref(viewer, below) })
			}
			return node
		}),
	}
}

func (g *game) reactors(viewer *person, x *post, reactions func(*person) since[*post]) V {
	found := since[*person]{}
	for _, p := range g.people {
		found.set(p, reactions(p).has(x) && viewer.knows(p) && (!p.private || viewer == p || viewer.follows.has(p) || viewer == x.author), reactions(p)[x])
	}
	return connection(found.newestFirst(), handle)
}

// ref is a post as it shows to someone who holds a reference to it.
func (g *game) ref(viewer *person, x *post) V {
	switch {
	case x == nil:
		return nil
	case viewer.sees(x):
		return text(x)
	}
	g.met["placeholder"]++
	return V{"postId": x.id}
}

func (g *game) profileViews(viewer, p *person) []view {
	user := fmt.Sprintf(`user(handle: %q)`, p.handle)
	if !viewer.knows(p) {
		g.met["hidden person"]++
		return []view{{query: user + ` { handle }`}, {query: fmt.Sprintf(`node(id: %q) { id }`, p.id)}}
	}
	followers := where(g.people, func(other *person) bool { return other.follows.has(p) })
	open, state := !p.private || viewer == p || viewer.follows.has(p), "NONE"
	if viewer.follows.has(p) {
		state = "FOLLOWING"
	} else if viewer.asked.has(p) {
		state = "REQUESTED"
	}
	return []view{{
		query: user + ` { followerCount followingCount viewerFollowState followsViewer viewerHasBlocked viewerHasMuted
			postCount pinnedPost { text } reposts(first: 100) ` + postList + `
			roots: posts(first: 100) ` + postList + ` all: posts(first: 100, includeReplies: true) ` + postList + ` }`,
		want: V{
			"followerCount": len(followers), "followingCount": len(p.follows), "viewerFollowState": state,
			"followsViewer": p.follows.has(viewer), "viewerHasBlocked": viewer.blocks.has(p), "viewerHasMuted": viewer.mutes.has(p),
			"postCount":  only(open, len(g.newestFirst(viewer, func(x *post) bool { return x.author == p && x.parent == nil && x.community == nil }))),
			"pinnedPost": only(open && p.pinned != nil && viewer.sees(p.pinned), text(cmp.Or(p.pinned, &post{}))),
			"reposts":    only(open, connection(where(p.reposts.newestFirst(), viewer.sees), text)),
			"roots":      only(open, connection(g.newestFirst(viewer, func(x *post) bool { return x.author == p && x.parent == nil }), text)),
			"all":        only(open, connection(g.newestFirst(viewer, func(x *post) bool { return x.author == p }), text)),
		},
	}, {
		query: user + ` { followers` + userList + ` following` + userList + ` }`,
		want: V{
			"followers": only(open, connection(where(followers, viewer.knows), handle)),
			"following": only(open, connection(where(p.follows.newestFirst(), viewer.knows), handle)),
		},
		minor: true,
	}}
}

func (g *game) communityViews(viewer *person, c *community) []view {
	field, open := fmt.Sprintf(`community(slug: %q)`, c.slug), (!c.private || c.members.has(viewer)) && !c.banned.has(viewer)
	if c.down {
		return []view{{query: field + ` { id }`}}
	}
	meets := func(p *person) bool { return viewer.knows(p) || p.active() && viewer.active() && c.moderatedBy(viewer) }
	members := xslices.Map(where(c.members.newestFirst(), meets), func(p *person) V { return V{"node": handle(p), "role": c.roles[p]} })
	return []view{{
		query: field + ` { memberCount viewerRole viewerHasRequested viewerIsBanned viewerIsInvited posts(first: 100) ` + postList + ` }`,
		want: V{
			"memberCount": len(c.members), "viewerRole": only(c.members.has(viewer), c.roles[viewer]), "viewerHasRequested": c.asked.has(viewer),
			"viewerIsBanned": c.banned.has(viewer), "viewerIsInvited": c.invited[viewer] != nil,
			"posts": only(open, connection(g.newestFirst(viewer, func(x *post) bool { return x.community == c }), text)),
		},
	}, {
		query: field + ` { members(first: 100) { edges { role node { handle } } } joinRequests` + userList + ` }`,
		want: V{
			"members":      only(open, V{"edges": members}),
			"joinRequests": only(c.moderatedBy(viewer) && viewer.active(), connection(where(c.asked.newestFirst(), meets), handle)),
		},
		minor: true,
	}}
}

func (g *game) ownViews(p *person) []view {
	favorite := func(x *post) V { return V{"post": g.ref(p, x), "folder": only(p.filed[x] != "", V{"id": p.filed[x]})} }
	folder := func(id string) V {
		return V{"id": id, "favoriteCount": len(where(g.posts, func(x *post) bool { return p.filed[x] == id }))}
	}
	return []view{
		{`favorites(first: 100) { edges { node { folder { id } post ` + ref + ` } } }`, connection(p.favorites.newestFirst(), favorite), false},
		{`favoriteFolders { id favoriteCount }`, xslices.Map(p.folders.newestFirst(), folder), true},
		{`history(first: 100) { edges { node { post ` + ref + ` } } }`, connection(p.visits.newestFirst(), func(x *post) V { return V{"post": g.ref(p, x)} }), false},
		{
			`myPosts(first: 100, filter: {statuses: [DRAFT, PUBLISHED, TRASHED, TAKEN_DOWN]}) ` + postList,
			connection(where(g.posts, func(x *post) bool { return x.author == p }), text), true,
		},
		{`followRequests` + userList, connection(where(g.people, func(other *person) bool { return other.asked.has(p) && p.knows(other) }), handle), true},
		{`me { isSuspended }`, V{"isSuspended": p.suspended}, false},
		{`blockedUsers` + userList, connection(p.blocks.newestFirst(), handle), true},
		{`mutedUsers` + userList, connection(p.mutes.newestFirst(), handle), true},
		{
			`myCommunities { edges { node { slug } } }`,
			connection(where(g.communities, func(c *community) bool { return c.members.has(p) && !c.down }), func(c *community) V { return V{"slug": c.slug} }), true,
		},
		{
			`moderatedCommunities { edges { node { slug } } }`,
			connection(where(g.communities, func(c *community) bool { return c.moderatedBy(p) && !c.down }), func(c *community) V { return V{"slug": c.slug} }), true,
		},
	}
}

func text(x *post) V     { return V{"text": x.text} }
func handle(p *person) V { return V{"handle": p.handle} }

func connection[T any](all []T, node func(T) V) V {
	return V{"edges": xslices.Map(all, func(one T) V { return V{"node": node(one)} })}
}

// only returns null unless the condition holds.
func only(condition bool, value any) any {
	if condition {
		return value
	}
	return nil
}

// sortLists puts every list of a decoded JSON value in one order.
func sortLists(value any) {
	switch value := value.(type) {
	case V:
		for _, field := range value {
			sortLists(field)
		}
	case []any:
		slices.SortFunc(value, func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
}
