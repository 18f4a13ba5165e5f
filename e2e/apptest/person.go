package apptest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers"
)

// Person is a client with a profile. Their token has the diagnostics scope.
type Person struct {
	*Client
	ID, Handle string
}

func (a *App) SignUp(handle string) *Person {
	a.T.Helper()
	client := a.Caller(handle, auth.Diagnostics)
	created := client.Do(`mutation($handle: String!) { createProfile(input: {handle: $handle, displayName: $handle}) { user { id } } }`, V{"handle": handle})
	return &Person{client, created.Get("user.id").Str, handle}
}

// Context is for calling a writer directly as the person.
func (p *Person) Context() context.Context {
	return auth.With(p.t.Context(), auth.Caller{Subject: p.Handle})
}

// Number is the person's id in the database.
func (p *Person) Number() int64 { return ident.User.Parse(p.ID) }

// At is the same person on another server.
func (p *Person) At(url string) *Person { return &Person{p.Client.At(url), p.ID, p.Handle} }

func (p *Person) UpdateProfile(input V) gjson.Result {
	p.t.Helper()
	return p.Do(`mutation($input: UpdateProfileInput!) { updateProfile(input: $input) { user { handle displayName bio avatarUrl isPrivate } } }`,
		V{"input": input}).Get("user")
}

// Set calls a mutation that takes an id and a Boolean, such as setLiked(postId:, liked:).
func (c *Client) Set(mutation, idName, id, flagName string, flag bool) {
	c.t.Helper()
	c.Do(`mutation($id: ID!, $flag: Boolean!) { `+mutation+`(`+idName+`: $id, `+flagName+`: $flag) { __typename } }`, V{"id": id, "flag": flag})
}

// Call calls a mutation that takes only an id.
func (c *Client) Call(mutation, idName, id string) {
	c.t.Helper()
	c.Do(`mutation($id: ID!) { `+mutation+`(`+idName+`: $id) { __typename } }`, V{"id": id})
}

func (p *Person) Follow(other *Person) { p.Set("setFollowing", "userId", other.ID, "following", true) }
func (p *Person) Unfollow(other *Person) {
	p.Set("setFollowing", "userId", other.ID, "following", false)
}
func (p *Person) Accept(other *Person) {
	p.Set("answerFollowRequest", "userId", other.ID, "accept", true)
}
func (p *Person) Block(other *Person)   { p.Set("setBlocked", "userId", other.ID, "blocked", true) }
func (p *Person) Unblock(other *Person) { p.Set("setBlocked", "userId", other.ID, "blocked", false) }
func (p *Person) Mute(other *Person)    { p.Set("setMuted", "userId", other.ID, "muted", true) }
func (p *Person) Unmute(other *Person)  { p.Set("setMuted", "userId", other.ID, "muted", false) }
func (p *Person) Like(post string)      { p.Set("setLiked", "postId", post, "liked", true) }
func (p *Person) Unlike(post string)    { p.Set("setLiked", "postId", post, "liked", false) }
func (p *Person) Publish(post string)   { p.Call("publishPost", "id", post) }
func (p *Person) Delete(post string)    { p.Call("deletePost", "id", post) }
func (p *Person) Restore(post string)   { p.Call("restorePost", "id", post) }
func (p *Person) Save(post string)      { p.Call("addFavorite", "postId", post) }
func (p *Person) Unsave(post string)    { p.Call("removeFavorite", "postId", post) }

// Post creates a post, with any further fields of its input, and returns its id.
func (p *Person) Post(text string, more ...V) string {
	p.t.Helper()
	input := lo.Assign(V{"text": text}, lo.Assign(more...))
	return p.Do(`mutation($input: CreatePostInput!) { createPost(input: $input) { post { id } } }`, V{"input": input}).Get("post.id").Str
}

// PostAs creates a post under an id that the test knows beforehand.
func (p *Person) PostAs(id int64, text string) string {
	p.t.Helper()
	id, err := p.app.direct.Writers().Posts.Create(ident.Choose(p.Context(), id), writers.NewPost{Content: social.Content{Text: text}}, nil)
	require.NoError(p.t, err)
	return ident.Post.Format(id)
}

// PostMany creates numbered posts, and returns their ids as a feed lists them: the newest first.
func (p *Person) PostMany(count int, text string) (ids []string) {
	p.t.Helper()
	for batch := range slices.Chunk(make([]struct{}, count), 40) {
		var fields strings.Builder
		for i := range batch {
			fmt.Fprintf(&fields, "p%d: createPost(input: {text: %q}) { post { id } }\n", i, fmt.Sprint(text, " ", len(ids)+i))
		}
		reply := p.Try("mutation {" + fields.String() + "}")
		require.Empty(p.t, reply.Code())
		ids = append(ids, Strings("data.@values.#.post.id", reply.Result)...)
	}
	slices.Reverse(ids)
	return ids
}

func (p *Person) Edit(post string, changes V) {
	p.t.Helper()
	input := lo.Assign(V{"id": post}, changes)
	p.Do(`mutation($input: UpdatePostInput!) { updatePost(input: $input) { post { id } } }`, V{"input": input})
}

// Prefer changes a kind of notification from its defaults.
func (p *Person) Prefer(kind string, changes V) {
	p.t.Helper()
	p.Do(`mutation($kind: NotificationKind!, $inbox: Boolean! = true, $push: Boolean! = true, $onlyFromFollowed: Boolean) {
		setNotificationPreference(kind: $kind, inbox: $inbox, push: $push, onlyFromFollowed: $onlyFromFollowed) { __typename } }`, V{"kind": kind}, changes)
}
