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
		"User":    strings.Fields(`__typename id handle displayName bio avatarUrl createdAt followerCount viewerFollowState followsViewer viewerHasMuted`),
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

// A mutation's payload is written by gqlgen alone, so it shows what a query's reused JSON must be.
func TestReusedPostsAreWrittenByteForByteAsGqlgenWritesThem(t *testing.T) {
	app := apptest.Start(t)
	ana, ben, cy := app.SignUp("ana"), app.SignUp("ben"), app.SignUp("cy")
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
