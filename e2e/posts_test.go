package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func TestAPostsLife(t *testing.T) {
	app, ana := startWithAna(t)
	state := func(post string) string {
		p := ana.Open(post)
		return fmt.Sprint(p.Get("status").Str, " v", p.Get("version"), " published:", p.Get("publishedAt").Str != "",
			" edited:", p.Get("editedAt").Str != "", " trashed:", p.Get("trashedAt").Str != "")
	}
	picture := V{"kind": "IMAGE", "url": "https://example.com/a.png", "altText": "a cat", "width": 640, "height": nil}
	post := ana.Post("", V{"draft": true, "media": []V{picture}})
	ana.Edit(post, V{"text": "#Cats"})
	ana.Delete(post)
	ana.Restore(post)
	require.Equal(t, "DRAFT v4 published:false edited:false trashed:false", state(post))
	ana.Publish(post)
	ana.Publish(post)
	ana.Like(post)
	ana.Edit(post, V{"text": "#Cats"})
	require.Equal(t, "PUBLISHED v5 published:true edited:false trashed:false", state(post))

	app.CatchUp()
	require.JSONEq(t, ana.Open(post).Raw, ana.At(app.Serve()).Open(post).Raw, "PostgreSQL's card and MongoDB's are the same")
	require.JSONEq(t, ana.Open(post).Raw, ana.At(app.Serve()).Open(post).Raw, "and so is Redis's")
	require.JSONEq(t, `[["cats"], [{"kind": "IMAGE", "url": "https://example.com/a.png", "altText": "a cat", "width": 640, "height": null}]]`,
		ana.Open(post).Get("[hashtags,media]").Raw)

	ana.Edit(post, V{"media": []V{}, "expectedVersion": 5})
	outdated := ana.Try(`mutation($id: ID!) { updatePost(input: {id: $id, text: "x", expectedVersion: 5}) { post { id } } }`, V{"id": post})
	require.Equal(t, []string{"CONFLICT", "expectedVersion"}, []string{outdated.Code(), outdated.Field()})
	ana.Delete(post)
	require.Equal(t, "TRASHED v7 published:true edited:true trashed:true", state(post))
	require.Empty(t, ana.Feed())
}

func TestAnIdempotencyKeyMakesOnePost(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	const create = `mutation($text: String!) { createPost(input: {text: $text}, idempotencyKey: "k") { post { id } } }`
	ids := make([]string, 8)
	var retries sync.WaitGroup
	for i := range ids {
		retries.Go(func() { ids[i] = ana.Do(create, V{"text": "once"}).Get("post.id").Str })
	}
	retries.Wait()
	require.Equal(t, slices.Compact(ids), ana.Feed())

	other := ana.Try(create, V{"text": "twice"})
	require.Equal(t, []string{"CONFLICT", "idempotencyKey"}, []string{other.Code(), other.Field()})
	require.NotEqual(t, ids[0], ben.Do(create, V{"text": "once"}).Get("post.id").Str)
	app.Exec(`UPDATE idempotency_keys SET expires_at = expires_at - interval '24 hours'`)
	require.NotEqual(t, ids[0], ana.Do(create, V{"text": "twice"}).Get("post.id").Str)
}

func TestAMentionKeepsItsPersonWhenTheHandleMoves(t *testing.T) {
	_, ana, ben, cy := startWithAnaBenAndCy(t)
	post := ana.Post("👨‍👩‍👧 @Ben's idea, not @nobody's")
	require.JSONEq(t, `[{"range": {"start": 9, "end": 13}, "user": {"id": "`+ben.ID+`"}}]`, ana.Open(post).Get("mentions").Raw)

	ben.UpdateProfile(V{"handle": "benedict"})
	cy.UpdateProfile(V{"handle": "ben"})
	ana.Edit(post, V{"text": "still @ben"})
	require.Equal(t, []string{ben.ID, cy.ID}, apptest.Strings("mentions.#.user.id", ana.Open(post), ana.Open(ana.Post("now @ben"))))
	ben.Block(ana)
	require.Equal(t, "null", ana.Open(post).Get("mentions.0.user").Raw)
}

func TestLengthIsCountedInCharacters(t *testing.T) {
	app, ana := startWithAna(t)
	longest := strings.Repeat("👨‍👩‍👧‍👦", 5000)
	post := ana.Post(longest)
	require.Equal(t, longest, ana.Open(post).Get("text").Str)
	require.Equal(t, "BAD_USER_INPUT", ana.Try(`mutation($t: String!) { createPost(input: {text: $t}) { post { id } } }`, V{"t": longest + "a"}).Code())

	oneWord := ana.Post("findable " + strings.Repeat("\U0001D400\u0915\u094D\u0937\u093F", 1500))
	app.CatchUp()
	require.Equal(t, []string{oneWord}, ana.Find("findable"), "no word is too long for the index")
}

func TestFavoritesOutliveTheirPosts(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	posts := ben.PostMany(5, "saved")
	for _, post := range slices.Backward(posts) {
		ana.Save(post)
	}
	ana.Save(posts[4])
	ben.Delete(posts[1])
	ben.Edit(posts[2], V{"visibility": "PRIVATE"})
	list := func() []string {
		return ana.List(`favorites(%s`, "", `node { post { ... on Post { id } ... on UnavailablePost { reason } } }`, "node.post.*")
	}
	app.CatchUp()
	require.Equal(t, []string{posts[0], "DELETED", "RESTRICTED", posts[3], posts[4]}, list())

	app.StopWorkers()
	ben.Restore(posts[1])
	const remove = `mutation($id: ID!) { removeFavorite(postId: $id) { deletedId post { id } } }`
	restricted := ana.Favorites()[2].Get("id").Str
	require.JSONEq(t, `{"deletedId": "`+restricted+`", "post": null}`, ana.Do(remove, V{"id": posts[2]}).Raw)
	require.JSONEq(t, `{"deletedId": null, "post": null}`, ana.Do(remove, V{"id": posts[2]}).Raw)
	require.Equal(t, []string{posts[0], posts[1], posts[3], posts[4]}, list())
	require.Equal(t, ana.Favorites()[0].Get("id").Str,
		ana.Do(`query($id: ID!) { post(id: $id) { viewerFavorite { id } } }`, V{"id": posts[0]}).Get("viewerFavorite.id").Str)
}
