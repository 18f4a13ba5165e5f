package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

var withPicture = V{"media": []V{{"kind": "IMAGE", "url": "https://example.com/a.png"}}}

const textOrPlaceholder = `post { ... on Post { shown: text } ... on UnavailablePost { why: reason } }`

// shown lists favorites or history entries by their text, or their placeholder's reason.
func shown(person *apptest.Person, list string) []string {
	return person.List(list+` %s`, "", `node {`+textOrPlaceholder+`}`, "node.post.*")
}

func TestFavoriteFoldersFiltersAndOrders(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	a, b, c, d := ben.Post("a"), ben.Post("b", withPicture), ben.Post("c", withPicture), ben.Post("d")
	app.CatchUp()
	app.StopWorkers()
	folder, other := ana.NewFolder("Recipes"), ana.NewFolder("Other")
	ana.SaveTo(other, c)
	ana.SaveTo(folder, a)
	ana.Save(d)
	ana.SaveTo(folder, b)
	ben.Delete(c)
	ana.SaveTo(folder, c)
	ben.Edit(d, withPicture)

	for _, source := range []string{"OWNER", "PROJECTION"} {
		require.Equal(t, source, ana.Do(apptest.FavoritesQuery).Get("scan.source").Str)
		for arguments, want := range map[string][]string{
			``:                           {"b", "d", "a", "DELETED"},
			`orderBy: SAVED_AT_ASC`:      {"DELETED", "a", "d", "b"},
			`orderBy: PUBLISHED_AT_DESC`: {"d", "DELETED", "b", "a"},
			`filter: {hasMedia: true}`:   {"b", "d"},
			`filter: {hasMedia: false}`:  {"a"},
			`filter: {folderId: "` + folder + `"}, orderBy: SAVED_AT_ASC`: {"DELETED", "a", "b"},
			`filter: {folderId: "` + folder + `", availableOnly: true}`:   {"b", "a"},
		} {
			require.Equal(t, want, shown(ana, "favorites("+arguments), "%s from %s", arguments, source)
		}
		app.StopWorkers()
		app.StartWorkers()
		app.CatchUp()
	}

	ana.Do(change(`renameFavoriteFolder(id: "` + folder + `", name: "Food")`))
	require.JSONEq(t, `[{"name": "Food", "favoriteCount": 3}, {"name": "Other", "favoriteCount": 0}]`, ana.Do(`{ favoriteFolders { name favoriteCount } }`).Raw)
	require.EqualValues(t, 2, ana.Do(`mutation { removeFavorite(postId: "`+a+`") { folder { favoriteCount } } }`).Get("folder.favoriteCount").Int())
	ana.Call("deleteFavoriteFolder", "id", folder)
	app.CatchUp()
	require.Equal(t, []string{"", "", ""}, ana.List(`favorites(%s`, "", `node { folder { name } }`, "node.folder"))
}

func TestHistory(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	app.Stop("kafka")
	a, b, c := ben.Post("a"), ben.Post("b"), ben.Post("c")
	for _, post := range []string{a, b, a, c, c, ana.Post("draft", V{"draft": true})} {
		ana.View(post)
	}
	ben.Delete(c)
	require.Equal(t, []string{"DELETED", "a", "b"}, shown(ana, "history("))

	app.Exec(`UPDATE visits SET viewed_at = '2026-01-01Z'::timestamptz + (SELECT count(*) FROM posts p, posts own WHERE own.id = post_id AND p.created_at <= own.created_at) * interval '1 day'`)
	require.Equal(t, []string{"b", "a"}, shown(ana, `history(from: "2026-01-02T00:00:00Z", to: "2026-01-04T00:00:00Z"`))
	require.EqualValues(t, 1, ana.Do(`mutation { removeFromHistory(postIds: ["`+c+`", "post_99"]) { removedCount } }`).Get("removedCount").Int())
	require.EqualValues(t, 2, ana.Do(`mutation { clearHistory { removedCount } }`).Get("removedCount").Int())
	ana.View(a)
	require.Equal(t, []string{"a"}, shown(ana, "history("))
}

func TestTheContentCentreAndTheProfile(t *testing.T) {
	_, ana, ben, cy := startWithAnaBenAndCy(t)
	plain, picture := ana.Post("plain"), ana.Post("picture", withPicture)
	ana.Post("draft", V{"draft": true})
	ana.Delete(ana.Post("trashed"))
	ana.Reply(ana.Post("closed", V{"visibility": "FOLLOWERS"}), "closed reply")
	ana.Reply(ben.Post("another's"), "reply")
	ben.Like(plain)
	ben.Like(picture)
	cy.Like(plain)

	for arguments, want := range map[string][]string{
		``: {"reply", "closed reply", "closed", "draft", "picture", "plain"},
		`filter: {isReply: false, statuses: [PUBLISHED]}, orderBy: OLDEST`: {"plain", "picture", "closed"},
		`orderBy: MOST_LIKED`:             {"plain", "picture", "reply", "closed reply", "closed", "draft"},
		`filter: {statuses: [TRASHED]}`:   {"trashed"},
		`filter: {hasMedia: true}`:        {"picture"},
		`filter: {visibility: FOLLOWERS}`: {"closed reply", "closed"},
	} {
		require.Equal(t, want, ana.List("myPosts("+arguments+" %s", "", `node { text }`, "node.text"), arguments)
	}
	profile := func(viewer *apptest.Person, arguments string) []string {
		return viewer.List(`user(handle: "ana") { posts(`+arguments+` %s }`, "posts", `node { text }`, "node.text")
	}
	require.Equal(t, []string{"closed", "picture", "plain"}, profile(ana, ""))
	require.Equal(t, []string{"reply", "picture", "plain"}, profile(cy, "includeReplies: true"))
}
