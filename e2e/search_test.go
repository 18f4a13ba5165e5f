package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func TestSearchFindsWordsInAnyScript(t *testing.T) {
	app := apptest.Start(t)
	ana := app.SignUp("ana")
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
	app := apptest.Start(t)
	ana := app.SignUp("ana")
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
