package e2e

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func handles(viewer *apptest.Client, query, connection string) []string {
	return viewer.List(query, connection, `node { handle }`, "node.handle")
}

func TestListsOfPeople(t *testing.T) {
	app := apptest.Start(t)
	ana, ben, cy, dee, eve := app.SignUp("ana"), app.SignUp("ben"), app.SignUp("cy"), app.SignUp("dee"), app.SignUp("eve")
	for _, fan := range []*apptest.Person{ben, cy, dee} {
		fan.Follow(ana)
	}
	ana.Follow(cy)
	const followers, following = `user(handle: "ana") { followers(%s }`, `user(handle: "ana") { following(%s }`
	require.Equal(t, []string{"dee", "cy", "ben"}, handles(app.Anonymous(), followers, "followers"))
	require.Equal(t, []string{"cy"}, handles(app.Anonymous(), following, "following"))

	ana.UpdateProfile(V{"isPrivate": true})
	eve.Follow(ana)
	ana.Call("removeFollower", "userId", dee.ID)
	cy.Block(ben)
	require.Equal(t, []string{"eve"}, handles(ana.Client, `followRequests(%s`, ""))
	require.Equal(t, []string{"ben"}, handles(ben.Client, followers, "followers"))
	require.Equal(t, "FORBIDDEN", dee.Try(`{ user(handle: "ana") { followers { __typename } } }`).Code())
	require.JSONEq(t, `["NONE", false, 2, 1]`, followStatus(dee, ana))

	ben.Block(cy)
	ben.Block(dee)
	ben.Mute(dee)
	app.Admin().Suspend(dee, true)
	require.Equal(t, []string{"dee", "cy"}, handles(ben.Client, `blockedUsers(%s`, ""), "hidden people stay, so that it can be undone")
	require.Equal(t, []string{"dee"}, handles(ben.Client, `mutedUsers(%s`, ""))
	require.Equal(t, "NOT_FOUND", cy.Try(change(`setMuted(userId: "`+dee.ID+`", muted: true)`)).Code(), "a mute is no way to a hidden profile")
	require.Equal(t, "FORBIDDEN", ben.Try(`{ blockedUsers { edges { node { following { __typename } } } } }`).Code())
}

func TestTwoHundredConcurrentLikes(t *testing.T) {
	app, ana := startWithAna(t)
	post := ana.Post("viral")
	app.StopWorkers()
	var fans sync.WaitGroup
	start := make(chan struct{})
	for i := range 200 {
		fan := app.SignUp(fmt.Sprint("fan", i))
		fans.Go(func() {
			<-start
			fan.Like(post)
		})
	}
	app.StartWorkers()
	close(start)
	fans.Wait()
	require.EqualValues(t, 200, ana.Open(post).Get("likeCount").Int())
	app.CatchUp()
	require.Equal(t, []string{"200"}, apptest.Strings("actorCount", ana.Inbox()...))
}

func TestConcurrentFollowsBlocksAndJoinsKeepExactCounts(t *testing.T) {
	app := apptest.Start(t)
	people := xslices.Map([]string{"a", "b", "c", "d"}, app.SignUp)
	clubs := []string{app.SignUp("owner").CreateCommunity("one", false), people[0].CreateCommunity("two", false)}
	var crowd sync.WaitGroup
	for seed := range uint64(8) {
		crowd.Go(func() {
			random := rand.New(rand.NewPCG(seed, 6))
			for range 60 {
				order := random.Perm(len(people))
				actor, other, flag := people[order[0]], people[order[1]], random.IntN(3) > 0
				reply := actor.Try(change(pick(random,
					fmt.Sprintf(`setFollowing(userId: %q, following: %t)`, other.ID, flag),
					fmt.Sprintf(`setBlocked(userId: %q, blocked: %t)`, other.ID, random.IntN(5) == 0),
					fmt.Sprintf(`removeFollower(userId: %q)`, other.ID),
					fmt.Sprintf(`setJoined(communityId: %q, joined: %t)`, pick(random, clubs...), flag),
				)))
				assert.Contains(t, []string{"", "NOT_FOUND", "FORBIDDEN", "CONFLICT"}, reply.Code())
			}
		})
	}
	crowd.Wait()
	require.Zero(t, app.Number(`SELECT count(*) FROM users u
		WHERE follower_count <> (SELECT count(*) FROM follows WHERE followee_id = u.id)
			OR following_count <> (SELECT count(*) FROM follows WHERE follower_id = u.id)`))
	require.Zero(t, app.Number(`SELECT count(*) FROM communities c WHERE member_count <> (SELECT count(*) FROM community_members WHERE community_id = c.id)`))
	require.Zero(t, app.Number(`SELECT count(*) FROM follows JOIN blocks ON (blocker_id, blocked_id) IN ((follower_id, followee_id), (followee_id, follower_id))`))
}
