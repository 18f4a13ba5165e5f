package apptest

import (
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"
)

// Paging is what Walk needs selected.
const Paging = ` pageInfo { hasNextPage hasPreviousPage startCursor endCursor } `

const (
	scan       = ` scan { source itemsReturned scanBudgetExhausted physicalScanned filteredByReason { reason count } } `
	postFields = ` id text version likeCount viewerHasLiked viewerHasFavorited author { id handle displayName viewerFollowState followerCount } `
	postResult = ` __typename ... on Post {` + postFields + `} ... on UnavailablePost { postId reason } `

	notificationFields = ` id kind isRead excerpt actorCount actors { handle } target {` + postResult + `... on User { handle } } `

	// FeedQuery and the others take $first and $after.
	FeedQuery = `query($first: Int, $after: String) { feed(first: $first, after: $after) {
		edges { cursor reason node {` + postFields + `} }` + Paging + scan + `} }`
	SearchQuery = `query($query: String!, $first: Int, $after: String) { searchPosts(query: $query, first: $first, after: $after) {
		edges { node {` + postFields + `} }` + Paging + scan + `} }`
	InboxQuery = `query($first: Int, $after: String) { inbox(first: $first, after: $after) {
		deltaCursor edges { node {` + notificationFields + `} }` + Paging + scan + `} }`
	FavoritesQuery = `query($first: Int, $after: String) { favorites(first: $first, after: $after) {
		edges { node { id savedAt post {` + postResult + `} } }` + Paging + scan + `} }`
)

// Feed returns the ids in the whole feed.
func (p *Person) Feed() []string {
	p.t.Helper()
	return IDs(p.Walk(FeedQuery, "", V{"first": 100})...)
}

// Find returns the ids of all posts that a search finds.
func (c *Client) Find(query string) []string {
	c.t.Helper()
	return IDs(c.Walk(SearchQuery, "", V{"query": query})...)
}

// FindUsers returns the handles that a search finds.
func (c *Client) FindUsers(query string) []string {
	c.t.Helper()
	return Strings("edges.#.node.handle", c.Walk(`query($query: String!, $after: String) {
		searchUsers(query: $query, first: 2, after: $after) { edges { node { handle } }`+Paging+`} }`, "", V{"query": query})...)
}

// Open returns a post by its id, which is null if it is hidden.
func (c *Client) Open(post string) gjson.Result {
	c.t.Helper()
	return c.Do(`query($id: ID!) { post(id: $id) {`+postFields+`status visibility hashtags publishedAt editedAt trashedAt
		mentions { range { start end } user { id } } media { kind url altText width height } } }`, V{"id": post})
}

// Sees reports whether a post opens.
func (c *Client) Sees(post string) bool { return c.Open(post).IsObject() }

// Inbox returns all notifications.
func (p *Person) Inbox() []gjson.Result { return nodes(p.Walk(InboxQuery, "")) }

// Favorites returns all favorites.
func (p *Person) Favorites() []gjson.Result { return nodes(p.Walk(FavoritesQuery, "")) }

func (p *Person) Unread() int {
	return int(p.Do(`{ inboxBadge { unreadCount } }`).Get("unreadCount").Int())
}

func (p *Person) ReadAll() { p.Do(`mutation { markAllNotificationsRead { badge { unreadCount } } }`) }

func nodes(pages []gjson.Result) []gjson.Result {
	return lo.FlatMap(pages, func(page gjson.Result, _ int) []gjson.Result { return page.Get("edges.#.node").Array() })
}

// SurfacesShowing names every surface on which a post's word shows to the person.
func (p *Person) SurfacesShowing(post, word string) (surfaces []string) {
	p.t.Helper()
	byID := V{"id": post}
	for surface, pages := range map[string][]gjson.Result{
		"post":      {p.Open(post)},
		"node":      {p.Do(`query($id: ID!) { node(id: $id) {`+postResult+`} }`, byID)},
		"nodes":     {p.Do(`query($id: ID!) { nodes(ids: [$id]) {`+postResult+`} }`, byID)},
		"feed":      p.Walk(FeedQuery, ""),
		"search":    p.Walk(SearchQuery, "", V{"query": word}),
		"inbox":     p.Walk(InboxQuery, ""),
		"favorites": p.Walk(FavoritesQuery, ""),
	} {
		if slices.ContainsFunc(pages, func(page gjson.Result) bool { return strings.Contains(page.Raw, word) }) {
			surfaces = append(surfaces, surface)
		}
	}
	return surfaces
}
