package apptest

import (
	"fmt"

	"github.com/refract/refract/internal/auth"
)

func (p *Person) Repost(post string)    { p.Set("setReposted", "postId", post, "reposted", true) }
func (p *Person) Unrepost(post string)  { p.Set("setReposted", "postId", post, "reposted", false) }
func (p *Person) View(post string)      { p.Call("recordPostView", "postId", post) }
func (p *Person) Join(community string) { p.Set("setJoined", "communityId", community, "joined", true) }
func (p *Person) Leave(community string) {
	p.Set("setJoined", "communityId", community, "joined", false)
}
func (p *Person) DeleteAccount() { p.Do(`mutation { deleteAccount { deletedId } }`) }

// Reply returns the new reply's id.
func (p *Person) Reply(parent, text string) string {
	p.t.Helper()
	return p.Do(`mutation($id: ID!, $text: String!) { createReply(input: {parentId: $id, text: $text}) { post { id } } }`,
		V{"id": parent, "text": text}).Get("post.id").Str
}

// CreateCommunity returns the new community's id.
func (p *Person) CreateCommunity(slug string, private bool) string {
	p.t.Helper()
	return p.Do(`mutation($slug: String!, $private: Boolean) { createCommunity(input: {slug: $slug, name: $slug, isPrivate: $private}) { community { id } } }`,
		V{"slug": slug, "private": private}).Get("community.id").Str
}

// Appoint admits someone who asked to join, or changes a member's role.
func (p *Person) Appoint(community string, member *Person, role string) {
	p.t.Helper()
	p.Do(`mutation($id: ID!, $user: ID!, $role: CommunityRole!) { setCommunityMember(communityId: $id, userId: $user, role: $role) { __typename } }`,
		V{"id": community, "user": member.ID, "role": role})
}

func (p *Person) Expel(community string, member *Person) {
	p.t.Helper()
	p.Do(`mutation($id: ID!, $user: ID!) { removeCommunityMember(communityId: $id, userId: $user) { __typename } }`, V{"id": community, "user": member.ID})
}

// NewFolder returns the new folder's id.
func (p *Person) NewFolder(name string) string {
	p.t.Helper()
	return p.Do(`mutation($name: String!) { createFavoriteFolder(name: $name) { folder { id } } }`, V{"name": name}).Get("folder.id").Str
}

func (p *Person) SaveTo(folder, post string) {
	p.t.Helper()
	p.Do(`mutation($post: ID!, $folder: ID) { addFavorite(postId: $post, folderId: $folder) { __typename } }`, V{"post": post, "folder": folder})
}

// Admin has the admin scope, and no profile.
func (a *App) Admin() *Client { return a.Caller("the admin", auth.Admin) }

func (c *Client) TakeDown(post string, down bool) {
	c.Set("setPostTakenDown", "id", post, "takenDown", down)
}

func (c *Client) Suspend(person *Person, suspended bool) {
	c.Set("setUserSuspended", "id", person.ID, "suspended", suspended)
}

// List pages through a connection, two at a time, and collects a path from each edge. The
// query has a %s for the connection's last arguments and its selection.
func (c *Client) List(query, connection, selection, path string) []string {
	c.t.Helper()
	query = "query($after: String) {" + fmt.Sprintf(query, "first: 2, after: $after) { edges {"+selection+"}"+Paging+"}") + "}"
	return Strings("edges.#."+path, c.Walk(query, connection)...)
}
