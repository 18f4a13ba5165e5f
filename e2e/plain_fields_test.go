package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

// anySelection draws from a type's fields, with aliases, repeats, fragments and directives.
func anySelection(random *rand.Rand, object string, depth int) string {
	fields := map[string][]string{
		"Post": strings.Fields(`__typename id text hashtags status visibility version createdAt publishedAt editedAt likeCount replyCount repostCount
			viewerHasLiked viewerHasReposted viewerHasFavorited author>User author>User media>Media mentions>Mention quoted>Post`),
		"User":    strings.Fields(`__typename id handle displayName bio attributes avatarUrl createdAt followerCount viewerFollowState followsViewer viewerHasMuted`),
		"Media":   {"kind", "url", "altText"},
		"Mention": {"__typename", "user>User"},
	}[object]
	selection := "{ ... @include(if: $on) { __typename } "
	for range 1 + random.IntN(8) {
		field, below, nested := strings.Cut(fields[random.IntN(len(fields))], ">")
		if nested && depth == 0 {
			continue
		}
		directive := []string{"", "", "", " @include(if: $on)", " @skip(if: $on)"}[random.IntN(5)]
		if random.IntN(12) == 0 {
			field = "my_" + field + ": " + field
		}
		if field += directive; nested {
			field += " { ... on " + below + anySelection(random, below, depth-1) + " }"
		}
		selection += field + " "
	}
	return selection + "}"
}

// A mutation's payload is written by gqlgen alone, so it shows what a query's plain fields must be.
func TestPlainFieldsAreWrittenByteForByteAsGqlgenWritesThem(t *testing.T) {
	_, ana, ben, cy := startWithAnaBenAndCy(t)
	ana.Follow(ben)
	cy.Follow(ben)
	quoted := cy.Post("quoted")
	post := ben.Post("\"<b>\\ \u2028 数据库\t@ana #tea", V{"quotedPostId": quoted, "media": []V{{"kind": "IMAGE", "url": "https://example.com/a?b&c", "altText": "a\nb"}}})
	random := rand.New(rand.NewPCG(1, 1))
	selections := []string{
		`{ author { id createdAt } id @include(if: $on) }`,
		`{ author { id ... on Node { ... on Post { createdAt } } } id @include(if: $on) }`,
		`{ text likeCount viewerHasLiked author { displayName viewerFollowState followsViewer } id @include(if: $on) }`,
	}
	for range 25 {
		selections = append(selections, anySelection(random, "Post", 2))
	}
	for _, change := range []func(){
		func() {},
		func() { cy.Like(post) },
		func() { ben.Edit(post, V{"text": "edited"}) },
		func() { ben.Do(`mutation { updateProfile(input: {displayName: "Benjamin"}) { __typename } }`) },
		func() { ben.Follow(ana) },
		func() { cy.Delete(quoted) },
	} {
		change()
		for _, selection := range selections {
			for _, viewer := range []*apptest.Person{ana, cy} {
				variables := V{"on": random.IntN(2) == 0}
				want := viewer.Do(fmt.Sprintf(`mutation($on: Boolean!) { setReposted(postId: %q, reposted: false) { post %s } }`, post, selection), variables).Get("post").Raw
				reply := viewer.Try(fmt.Sprintf(`query($on: Boolean!) { post(id: %[1]q) %[2]s node(id: %[1]q) { ...F } feed(first: 1) { edges { node { ...F } } } }
					fragment F on Post %[2]s`, post, selection), variables)
				require.Equal(t, fmt.Sprintf(`{"post":%[1]s,"node":%[1]s,"feed":{"edges":[{"node":%[1]s}]}}`, want), reply.Get("data").Raw, selection)
			}
		}
	}
}

// Each step changes one field, so two fields that were mixed up would differ from gqlgen's at some step.
func TestEveryScalarOfAPostAndAPersonIsWrittenAsGqlgenWritesIt(t *testing.T) {
	_, ana, ben, cy := startWithAnaBenAndCy(t)
	scalarsOf := func(object string) (names string) {
		for _, field := range ana.Do(`query($name: String!) { __type(name: $name) { fields { name type { kind ofType { kind } } } } }`, V{"name": object}).Get("fields").Array() {
			if kinds := field.Get("type").Raw; strings.Contains(kinds, "SCALAR") || strings.Contains(kinds, "ENUM") {
				names += field.Get("name").Str + " "
			}
		}
		return strings.NewReplacer(" followsViewer", "", " postCount", "").Replace(names) // each has a resolver, which would leave each list to gqlgen
	}
	fragments := fmt.Sprintf(`fragment Person on User { %s } fragment Body on Post { %s hashtags media { %s } author { ...Person } }
		fragment All on Post { ...Body author { posts { edges { node { ...Body } } } followers { edges { node { ...Person } } } } }`,
		scalarsOf("User"), scalarsOf("Post"), scalarsOf("Media"))
	post := ben.Post("#tea", V{"draft": true, "media": []V{
		{"kind": "VIDEO", "url": "https://example.com/a", "altText": "a", "width": 3, "height": 4}, {"kind": "IMAGE", "url": "https://example.com/b"},
	}})
	for step, change := range []func(){
		func() { ben.Publish(post) },
		func() { ana.Follow(ben) },
		func() { ana.Like(post) },
		func() { ana.Repost(post); cy.Repost(post) },
		func() { ana.Save(post) },
		func() { ben.Edit(post, V{"text": "#coffee", "visibility": "FOLLOWERS"}) },
		func() { ana.Reply(post, "a"); ana.Reply(post, "b"); ana.Reply(post, "c") },
		func() {
			ben.UpdateProfile(V{"bio": "bio", "attributes": V{"a": []any{"<", 1.5}}, "avatarUrl": "https://example.com/c", "isPrivate": true})
		},
		func() { ana.Mute(ben) },
		func() { ben.Delete(post) },
	} {
		change()
		for _, viewer := range []*apptest.Person{ana, ben} {
			isLiked := viewer.Open(post).Get("viewerHasLiked").Bool()
			mutation := fmt.Sprintf(`setLiked(postId: $id, liked: %t)`, isLiked) // which changes nothing
			want := viewer.Do(`mutation($id: ID!) { `+mutation+` { post { ...All } } } `+fragments, V{"id": post}).Get("post").Raw
			require.Equal(t, want, viewer.Do(`query($id: ID!) { post(id: $id) { ...All } } `+fragments, V{"id": post}).Raw, "step %d", step)
		}
	}
}
