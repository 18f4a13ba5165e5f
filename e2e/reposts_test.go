package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func feedReasons(reader *apptest.Person) []string {
	return reader.List(`feed(%s`, "", `reason node { text } repostedBy { handle }`, "[node.text,reason,repostedBy.handle]")
}

func TestARepostedPostAppearsOnceAtItsEarliestActivity(t *testing.T) {
	app := apptest.Start(t)
	ana, ben, cy, dee := app.SignUp("ana"), app.SignUp("ben"), app.SignUp("cy"), app.SignUp("dee")
	ana.Follow(ben)
	ana.Follow(cy)
	post, followed := dee.Post("shared"), ben.Post("followed")
	ben.Repost(post)
	ben.Post("between")
	app.StopWorkers()
	since := ana.Do(apptest.FeedQuery).Get("pageInfo.startCursor").Str
	cy.Repost(post)
	cy.Repost(followed)
	const between, original = `["between","FOLLOWED_AUTHOR"]`, `["followed","FOLLOWED_AUTHOR"]`
	require.Equal(t, []string{between, `["shared","REPOST","ben"]`, original}, feedReasons(ana))

	ben.Unrepost(post)
	require.Equal(t, []string{`["shared","REPOST","cy"]`, between, original}, feedReasons(ana), "it moves to the repost that is left")
	require.EqualValues(t, 1, newPostCount(ana, since))
	cy.Repost(dee.Post("fresh"))
	app.Admin().Suspend(cy, true)
	require.NotContains(t, ana.Feed(), post)
	require.Zero(t, newPostCount(ana, since))
	app.Admin().Suspend(cy, false)
	require.EqualValues(t, 2, newPostCount(ana, since))
	ana.Mute(dee)
	require.NotContains(t, ana.Feed(), post)

	closed := dee.Post("for followers", V{"visibility": "FOLLOWERS"})
	require.Equal(t, "FORBIDDEN", dee.Try(change(`setReposted(postId: "`+closed+`", reposted: true)`)).Code())
}

func TestRepostsDoNotDisturbPaging(t *testing.T) {
	app := apptest.Start(t)
	ana, ben, cy, dee := app.SignUp("ana"), app.SignUp("ben"), app.SignUp("cy"), app.SignUp("dee")
	ana.Follow(ben)
	ana.Follow(cy)
	shared, tooNew := dee.Post("shared"), dee.Post("reposted too late")
	oldest := ben.Post("oldest")
	ben.Repost(shared)
	middle := ben.PostMany(3, "middle")
	cy.Repost(shared)
	newest := ben.PostMany(2, "newest")
	app.StopWorkers()

	first := ana.Do(apptest.FeedQuery, V{"first": 3})
	ben.Unrepost(shared) // its earliest activity is now one that Ana has passed
	cy.Repost(tooNew)
	cy.Repost(newest[0])
	cy.Repost(oldest)
	rest := ana.Do(apptest.FeedQuery, V{"after": first.Get("pageInfo.endCursor").Str})
	require.Equal(t, slices.Concat(newest, middle, []string{shared, oldest}), apptest.IDs(first, rest))
	require.Equal(t, slices.Concat([]string{tooNew}, newest, []string{shared}, middle, []string{oldest}), ana.Feed())
}
