package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

const attributesOfPost = `query($id: ID!) { post(id: $id) { attributes author { attributes } } }`

func TestAttributesComeBackAsTheyWereSentFromEveryStore(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	const sent = `{"big":123456789012345678901234567890.10,"far":1e308,"list":[[],{},null,true],"text":"<数\u0000\"'>"}`
	attributes := json.RawMessage(sent)
	ana.UpdateProfile(V{"attributes": attributes})
	post := ana.Post("rated", V{"attributes": attributes})
	app.CatchUp()
	for _, reader := range []*apptest.Person{ben, ben.At(app.Serve())} {
		shown := reader.Do(attributesOfPost, V{"id": post})
		require.Equal(t, []string{sent, sent}, []string{unescaped(shown.Get("attributes").Raw), unescaped(shown.Get("author.attributes").Raw)})
	}
	app.RequireNoDrift()
	exported := unzipped(t, ana.Export())
	require.Contains(t, exported["profile.json"], sent)
	require.Contains(t, exported["posts.json"], sent)
}

// unescaped undoes what an encoder may do for the sake of HTML.
func unescaped(raw string) string {
	return strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(raw)
}

func TestAttributesAreReplacedKeptAndCleared(t *testing.T) {
	_, ana := startWithAna(t)
	root := ana.Post("root")
	post := ana.Do(fmt.Sprintf(`mutation { createReply(input: {parentId: %q, text: "x", attributes: {b: [], a: {c: [[]]}}}) { post { id } } }`, root)).Get("post.id").Str
	shown := func() string {
		return ana.Do(attributesOfPost, V{"id": post}).Get("[attributes,author.attributes]").Raw
	}
	set := func(fields V) {
		ana.UpdateProfile(fields)
		ana.Edit(post, fields)
	}
	require.JSONEq(t, `[{"a": {"c": [[]]}, "b": []}, null]`, shown())
	set(V{"attributes": V{"n": 1}})
	ana.UpdateProfile(V{"bio": "more"})
	ana.Edit(post, V{"text": "more"})
	require.JSONEq(t, `[{"n": 1}, {"n": 1}]`, shown())
	set(V{"attributes": nil})
	require.JSONEq(t, `[null, null]`, shown())
}

func TestAttributesAreOneSmallObject(t *testing.T) {
	_, ana := startWithAna(t)
	ofSize := func(bytes int) string { return fmt.Sprintf(`{a: %q}`, strings.Repeat("<", bytes-len(`{"a":""}`))) }
	for _, mutation := range []string{`createPost(input: {text: "x", attributes: %s})`, `updateProfile(input: {attributes: %s})`} {
		ana.Do(change(fmt.Sprintf(mutation, ofSize(4096))))
		tooLong := ana.Try(change(fmt.Sprintf(mutation, ofSize(4097))))
		require.Equal(t, []string{"BAD_USER_INPUT", "attributes"}, []string{tooLong.Code(), tooLong.Field()})
		for _, other := range []string{`[1]`, `"{}"`, `5`} {
			require.Contains(t, ana.Try(change(fmt.Sprintf(mutation, other))).Message(), "a JSON object", other)
		}
		for _, unreadable := range []string{`{a: 1e999}`, `{a: [99999999999999999999]}`} {
			require.Equal(t, "GRAPHQL_VALIDATION_FAILED", ana.Try(change(fmt.Sprintf(mutation, unreadable))).Code(), unreadable)
		}
		nested := func(lists int) string { return strings.Repeat("[", lists) + strings.Repeat("]", lists) }
		for value, problem := range map[string]string{nested(15): "^$", nested(16): "at most 16 deep", nested(2000): "deep", "1e309": "too large"} {
			sent := V{"a": json.RawMessage(`{"a": ` + value + `, "b": {}}`)}
			require.Regexp(t, problem, ana.Try(`mutation($a: JSON) { `+fmt.Sprintf(mutation, "$a")+` { __typename } }`, sent).Message())
		}
	}
}
