package e2e

import (
	"fmt"
	"testing"
	"unicode/utf16"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

func TestSearchFindsWordsInAnyScript(t *testing.T) {
	app, ana := startWithAna(t)
	for _, text := range []string{
		"数据库设计", "数据在收据库存里", "热力学第二定律", "热爱学习的力量", "天很热。力学很难", "用Go写服务", "データベース入門", "데이터베이스를 배워요",
		"Café CRÈME in Łódź", "ＦＵＬＬ width", "I like C++ and a/b tests", "to be or NOT to be", "party 🎉 time", "ana's bike",
	} {
		ana.Post(text)
	}
	app.CatchUp()
	for query, want := range map[string][]string{
		"数据库": {"数据库设计"}, "热力学": {"热力学第二定律"}, "库": {"数据库设计", "数据在收据库存里"}, "设计 数据": {"数据库设计"},
		"go": {"用Go写服务"}, "用go写": {"用Go写服务"}, "ﾃﾞｰﾀ": {"データベース入門"}, "베이스": {"데이터베이스를 배워요"},
		"cafe creme lodz": {"Café CRÈME in Łódź"}, "cafe\u0301": {"Café CRÈME in Łódź"}, "full": {"ＦＵＬＬ width"},
		"c++": {"I like C++ and a/b tests"}, "a/b": {"I like C++ and a/b tests"}, "NOT": {"to be or NOT to be"},
		"🎉": {"party 🎉 time"}, "ana": {"ana's bike"}, "cafe bike": {}, "caf": {},
		`"`: {}, "*": {}, "text:*": {}, `{"match_all":{}}`: {}, `\`: {},
	} {
		pages := app.Anonymous().Walk(apptest.SearchQuery, "", V{"query": query})
		require.ElementsMatch(t, want, apptest.Strings("edges.#.node.text", pages...), query)
	}
}

func TestSearchPagesStayInStepWhilePostsArrive(t *testing.T) {
	app, ana := startWithAna(t)
	best := ana.Post("plum plum plum")
	posts := ana.PostMany(6, "plum")
	app.CatchUp()
	first := ana.Do(apptest.SearchQuery, V{"query": "plum", "first": 3})

	ana.PostMany(20, "some other fruit, at greater length")
	app.CatchUp()
	rest := ana.Do(apptest.SearchQuery, V{"query": "plum", "after": first.Get("pageInfo.endCursor").Str})
	require.Equal(t, append([]string{best}, posts...), apptest.IDs(first, rest))
}

func TestSearchingPeople(t *testing.T) {
	app := apptest.Start(t)
	for handle, name := range map[string]string{"ann": "Zed", "anna": "Zoe", "annie_b": "Bea", "zhang": "张伟", "smith": "Ánnette Smith", "bob": "Bob"} {
		app.SignUp(handle).UpdateProfile(V{"displayName": name})
	}
	viewer := app.SignUp("viewer")
	app.SignUp("annoyed").Block(viewer)
	app.CatchUp()
	for query, want := range map[string][]string{
		"@ANN": {"ann", "anna", "annie_b", "smith"}, "annie_": {"annie_b"}, "伟": {"zhang"}, "smi annet": {"smith"}, "*": {},
	} {
		require.Equal(t, want, viewer.FindUsers(query), query)
	}
}

func TestSearchSyntax(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ana.Post("green tea, green hills")
	ana.Post("#Tea that is green", withPicture)
	ben.Post("black tea #tea #茶")
	ben.UpdateProfile(V{"handle": "benedict"})
	app.CatchUp()
	const hills, picture, black = "green tea, green hills", "#Tea that is green", "black tea #tea #茶"
	for query, want := range map[string][]string{
		`green tea`: {picture, hills}, `"green tea"`: {hills}, `“green tea`: {hills}, `tea -green`: {black}, `tea -"green tea"`: {black, picture},
		`#TEA`: {black, picture}, `#茶，`: {black}, `tea -#tea`: {hills}, `has:media`: {picture}, `green -has:media`: {hills},
		`from:@Benedict`: {black}, `from:ben`: {}, `from:ana from:benedict #tea`: {black, picture}, `tea -from:ana`: {black}, `tea -from:nobody -`: {black, picture, hills},
	} {
		require.Equal(t, want, app.Anonymous().List(fmt.Sprintf(`searchPosts(query: %q, orderBy: NEWEST, %%s`, query), "", `node { text }`, "node.text"), query)
	}
	require.Equal(t, hills, app.Anonymous().Do(apptest.SearchQuery, V{"query": "green"}).Get("edges.0.node.text").Str)
}

func TestHighlightsCountUTF16(t *testing.T) {
	app := apptest.Start(t)
	const text = "👨‍👩‍👧 CAFÉ 和数据库，𠮷野家的数据 #Go go™"
	app.SignUp("ana").Post(text)
	app.CatchUp()
	units := utf16.Encode([]rune(text))
	for query, want := range map[string][]string{
		"cafe": {"CAFÉ"}, "数据": {"数据", "数据"}, "数据库 据库 𠮷": {"数据库", "𠮷"}, "#go": {"#Go"}, "go -tea": {"Go", "go"}, "👨‍👩‍👧": {"👨‍👩‍👧"}, "from:ana": {},
	} {
		found := app.Anonymous().Do(`query($q: String!) { searchPosts(query: $q) { edges { highlights { start end } } } }`, V{"q": query})
		require.Len(t, found.Get("edges").Array(), 1, query)
		require.Equal(t, want, xslices.Map(found.Get("edges.0.highlights").Array(), func(r gjson.Result) string {
			return string(utf16.Decode(units[r.Get("start").Int():r.Get("end").Int()]))
		}), query)
	}
}

func TestSearchSaysWhenItsIndexIsBehind(t *testing.T) {
	app, ana := startWithAna(t)
	delayed := func(server string) bool {
		return ana.At(server).Do(`{ searchPosts(query: "a") { indexDelayed } }`).Get("indexDelayed").Bool()
	}
	const age = `UPDATE outbox SET created_at = created_at - interval '1 minute'`
	post := ana.Post("first")
	app.CatchUp()
	app.Exec(age)
	app.StopWorkers()
	require.False(t, delayed(app.Serve()), "stopped workers are no delay while nothing waits")

	ana.Edit(post, V{"text": "second"})
	app.Exec(age)
	require.True(t, delayed(app.URL))
	app.StartWorkers()
	app.Eventually("the index is current", func() bool { return !delayed(app.URL) })
}

func TestAnIndexStaysCurrentWhileNobodySearches(t *testing.T) {
	app, ana := startWithAna(t)
	app.CatchUp()
	// The engine would otherwise take 30 s to call the index idle.
	require.True(t, app.Search("PUT", "post_search_g1/_settings", `{"search.idle.after": "0s"}`).Get("acknowledged").Bool())

	post := ana.Post("plum")
	app.Eventually("the post is searchable before any search has to wait for it", func() bool {
		return app.Search("GET", "post_search_g1/_segments", "").Get(`@dig:search|#(==true)`).Exists()
	})
	require.Equal(t, []string{post}, apptest.IDs(ana.Do(apptest.SearchQuery, V{"query": "plum"})))
}
