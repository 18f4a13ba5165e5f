package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/ident"
)

func TestSearchIgnoresSpellingButNotLetters(t *testing.T) {
	app, ana := startWithAna(t)
	ana.UpdateProfile(V{"displayName": "عَلِي Müller"})
	for _, text := range []string{"#café", "كَتَبَ", "#کتاب\u200cخانه", "がき", "かき", "мой", "C# tips", "C++17", "vitamin C"} {
		ana.Post(text)
	}
	app.CatchUp()
	for query, want := range map[string]string{
		"#cafe": "#café", "#CAFÉ from:\u202a＠ana\u202c": "#café", "كتب": "كَتَبَ", "#كتابخانه": "#کتاب\u200cخانه", "かき": "かき", "мои": "",
		"C#": "C# tips", "c++": "C++17", "C": "vitamin C",
	} {
		found := ana.Do(`query($q: String!) { searchPosts(query: $q) { edges { highlights { start } node { text } } } }`, V{"q": query})
		if want == "" {
			require.Empty(t, found.Get("edges").Array(), query)
			continue
		}
		require.Equal(t, []string{want}, apptest.Strings("edges.#.node.text", found), query)
		require.Len(t, found.Get("edges.0.highlights").Array(), 1, query)
	}
	for _, query := range []string{"muller", "علی", "\u202a@ana\u202c"} {
		require.Equal(t, []string{"ana"}, app.Anonymous().FindUsers(query), query)
	}
}

func TestSearchAndTopicsTakeTagsFromTheText(t *testing.T) {
	app, ana := startWithAna(t)
	app.StopWorkers()
	post := ana.Post("#Crème #ラ〜メン example.org/#top")
	app.Exec(`UPDATE posts SET hashtags = '{crème,ラ,top}'`)
	app.StartWorkers()
	app.CatchUp()
	require.Equal(t, []string{post}, ana.Find("#creme #ラ～メン -#top"))
	var stored struct{ Doc struct{ Topics []string } }
	require.NoError(t, app.Mongo().Collection("feed_features_g1").FindOne(t.Context(), bson.M{"_id": post}).Decode(&stored))
	require.Equal(t, []string{"creme", "ラ~メン"}, stored.Doc.Topics)
}

func TestInvisibleTextAndBidiControlsAreRefused(t *testing.T) {
	_, ana := startWithAna(t)
	refuse := func(operation string, values ...string) {
		for _, value := range values {
			require.Equal(t, "BAD_USER_INPUT", ana.Try(operation, V{"s": value}).Code(), "%s %+q", operation, value)
		}
	}
	blanks := []string{"\u3164", "\u200e", "\u2800 \u200d"}
	for _, naming := range []string{
		`updateProfile(input: {displayName: $s})`, `createCommunity(input: {slug: "tea", name: $s})`,
		`createFavoriteFolder(name: $s)`, `createMerchant(input: {name: $s})`,
	} {
		operation := `mutation($s: String!) { ` + naming + ` { __typename } }`
		refuse(operation, append(blanks, "\u202eana")...)
		ana.Do(operation, V{"s": "علی\u200cرضا 👨‍👩‍👧"})
	}
	refuse(`mutation($s: String!) { createPost(input: {text: $s}) { __typename } }`, blanks...)
	refuse(`mutation($s: String!) { resolveDiscrepancy(id: "discrepancy_0_1_dDE", note: $s) { __typename } }`, blanks...)
	refuse(`query($s: String!) { searchPosts(query: $s) { __typename } }`, blanks...)
	refuse(`query($s: String!) { searchUsers(query: $s) { __typename } }`, blanks...)
}

func TestStoredTextThatBreaksTheRulesBlocksNothingAndReordersNothing(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	post, community, shop := ana.Post("x"), ana.CreateCommunity("tea", false), ana.OpenShop("UTC")
	ana.NewFolder("x")
	app.Record(shop.Bill("T1", V{"counterpartyName": "\u202ePayer"}))
	app.CatchUp()
	const rename = `UPDATE users SET display_name = $1, version = version + 1 WHERE id = $2`
	app.Exec(rename, "\u202eAna", ident.User.Parse(ana.ID))
	app.Exec(rename, "\u3164", ident.User.Parse(ben.ID))
	app.Exec(`UPDATE posts SET text = $1, version = version + 1`, "\u200e")
	for _, table := range []string{"communities", "favorite_folders", "merchants"} {
		app.Exec(`UPDATE `+table+` SET name = $1`, "\u2067Tea")
	}

	require.JSONEq(t, `{"handle": "ana", "displayName": "Ana", "bio": "", "avatarUrl": null, "isPrivate": true}`, ana.UpdateProfile(V{"isPrivate": true}).Raw)
	require.Equal(t, "ben", ben.UpdateProfile(V{"bio": "hello"}).Get("displayName").Str)
	ana.Edit(post, V{"visibility": "PRIVATE"})
	ana.Do(`mutation($id: ID!) { updateCommunity(input: {id: $id, isPrivate: true}) { __typename } }`, V{"id": community})
	shown := ana.Try(`query($post: ID!, $shop: ID!) { post(id: $post) { author { displayName } } community(slug: "tea") { name } favoriteFolders { name }
		merchant(id: $shop) { name bills { edges { node { counterpartyName } } } } }`, V{"post": post, "shop": shop.ID})
	require.Equal(t, []string{"Ana", "Tea", "Tea", "Tea", "Payer"}, apptest.Strings(
		"[post.author.displayName,community.name,favoriteFolders.0.name,merchant.name,merchant.bills.edges.0.node.counterpartyName]", shown.Get("data")))
}

func TestPastedHandlesAndSlugsAreFound(t *testing.T) {
	app := apptest.Start(t)
	ben := app.SignUp("ben")
	community := ben.CreateCommunity("green-tea", false)
	for handle, want := range map[string]string{"\u202a@ben\u202c": ben.ID, "＠Ｂｅｎ\u3000": ben.ID, "@\u2068ben\u2069": ben.ID, "bén": "", "\u200e": ""} {
		require.Equal(t, want, ben.Do(`query($s: String!) { user(handle: $s) { id } }`, V{"s": handle}).Get("id").Str, "%+q", handle)
	}
	for slug, want := range map[string]string{" Green\u2011tea\u200e\n": community, "ｇｒｅｅｎ－ｔｅａ": community, "green tea": ""} {
		require.Equal(t, want, ben.Do(`query($s: String!) { community(slug: $s) { id } }`, V{"s": slug}).Get("id").Str, "%+q", slug)
	}
}

func TestBillsAreFoundByFoldedTextAndPastedIDs(t *testing.T) {
	app, shop := startWithShop(t)
	const odd = "\u202eT2\u3164"
	app.Record(shop.Bill("T1", V{"orderId": "A-1", "counterpartyName": "Müller", "description": "Crème كَتَبَ がき"}),
		shop.Bill(odd, V{"orderId": "Ｂ２"}), shop.Bill("\u200e"))
	require.Equal(t, "APPLIED", app.Record(shop.Bill(odd, V{"orderId": "Ｂ２", "revision": 2})).Get("0.outcome").Str)
	app.CatchUp()
	ask := func(source string) {
		for _, c := range []struct{ field, value, want string }{
			{"counterparty", "muller", "[T1]"}, {"text", "creme كتب", "[T1]"}, {"text", "かき", "[]"},
			{"orderId", "A-1 ", "[T1]"}, {"orderId", "Ａ－１", "[T1]"}, {"tradeId", "\u202aT1\u202c", "[T1]"}, {"orderId", "a-1", "[]"},
			{"tradeId", odd, "[" + odd + "]"}, {"orderId", " Ｂ２", "[" + odd + "]"}, {"tradeId", "\u200e", "[\u200e]"}, {"orderId", " ", "[]"},
		} {
			pages := shop.Bills(V{"filter": V{c.field: c.value}})
			require.Equal(t, c.want, fmt.Sprint(apptest.Strings("edges.#.node.tradeId", pages...)), "%s %+q", source, c)
			require.Equal(t, source, pages[0].Get("source").Str)
		}
	}
	ask("SEARCH_INDEX")
	require.Zero(t, app.Number(`SELECT count(*) FROM dead_letters`))
	app.Stop("search")
	ask("DATABASE")
}

func TestMarkupLeavesLinksAndAddressesAlone(t *testing.T) {
	app := apptest.Start(t)
	ana, ben := app.SignUp("ana"), app.SignUp("ben")
	plain := ana.Post("https://example.org/東京#歴史 blog.example.com/@ben @ben.de@example.org what the h!@ben")
	marked := ana.Post("Hi @ben. #Café #cafe #کتاب\u200cخانه #ラ〜メン")
	app.CatchUp()
	require.Empty(t, apptest.Strings("hashtags", ana.Open(plain)))
	require.Equal(t, []string{"café", "کتاب\u200cخانه", "ラ〜メン"}, apptest.Strings("hashtags", ana.Open(marked)))
	require.Equal(t, 1, ben.Unread())
	require.Equal(t, []string{plain}, ana.Find("東京 blog"))
	require.Empty(t, ana.Find("#歴史"))
}
