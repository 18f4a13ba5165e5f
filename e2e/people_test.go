package e2e

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func followStatus(viewer, other *apptest.Person) string {
	return viewer.Do(`query($id: ID!) { node(id: $id) { ... on User { viewerFollowState followsViewer followerCount followingCount } } }`,
		V{"id": other.ID}).Get("@values").Raw
}

func TestProfiles(t *testing.T) {
	app := apptest.Start(t)
	require.False(t, app.Anonymous().Do(`{ me { id } }`).IsObject())
	require.False(t, app.Caller("Ana").Do(`{ me { id } }`).IsObject())
	ana := app.SignUp("Ana")
	require.Equal(t, ana.ID, ana.Do(`{ me { id } }`).Get("id").Str)
	for _, handle := range []string{"ana", "@ANA"} {
		require.Equal(t, "Ana", app.Anonymous().Do(`query($h: String!) { user(handle: $h) { handle } }`, V{"h": handle}).Get("handle").Str)
	}

	ana.UpdateProfile(V{"bio": "hello", "avatarUrl": "https://example.com/a.png"})
	require.JSONEq(t, `{"handle": "Ana", "displayName": "安娜", "bio": "hello", "avatarUrl": "https://example.com/a.png", "isPrivate": false}`,
		ana.UpdateProfile(V{"displayName": "安娜", "handle": nil}).Raw)
	require.JSONEq(t, `["", null]`, ana.UpdateProfile(V{"bio": nil, "avatarUrl": nil}).Get("[bio,avatarUrl]").Raw)

	const create = `mutation($h: String!) { createProfile(input: {handle: $h, displayName: "x"}) { user { id } } }`
	taken := app.Caller("other").Try(create, V{"h": "aNA"})
	require.Equal(t, []string{"CONFLICT", "handle"}, []string{taken.Code(), taken.Field()})
	require.Equal(t, "CONFLICT", ana.Try(create, V{"h": "second"}).Code())
}

func TestFollowingAPrivateAccount(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ben.UpdateProfile(V{"isPrivate": true})
	ana.Follow(ben)
	ana.Follow(ben)
	require.JSONEq(t, `["REQUESTED", false, 0, 0]`, followStatus(ana, ben))
	app.CatchUp()
	ben.Set("answerFollowRequest", "userId", ana.ID, "accept", false)
	require.JSONEq(t, `["NONE", false, 0, 0]`, followStatus(ana, ben))

	ana.Follow(ben)
	app.CatchUp()
	ben.Accept(ana)
	ben.Accept(ana)
	app.CatchUp()
	require.JSONEq(t, `["FOLLOWING", false, 1, 0]`, followStatus(ana, ben))
	require.JSONEq(t, `["NONE", true, 0, 1]`, followStatus(ben, ana))
	require.Equal(t, []string{"FOLLOW_REQUEST", "ana", "FOLLOW_REQUEST", "ana"}, apptest.Strings("[kind,target.handle]", ben.Inbox()...), "each request notifies")
	require.Equal(t, []string{"FOLLOW_ACCEPTED", "ben"}, apptest.Strings("[kind,target.handle]", ana.Inbox()...))

	ana.Unfollow(ben)
	ana.Follow(ben)
	ben.UpdateProfile(V{"isPrivate": false})
	ana.Follow(ben)
	require.JSONEq(t, `["FOLLOWING", false, 1, 0]`, followStatus(ana, ben))
}

func TestNoFollowSurvivesARaceWithABlock(t *testing.T) {
	_, ana, ben := startWithAnaAndBen(t)
	const follow = `mutation($id: ID!) { setFollowing(userId: $id, following: true) { userId } }`
	for round := range 40 {
		var race sync.WaitGroup
		race.Go(func() { assert.Contains(t, []string{"", "NOT_FOUND"}, ana.Try(follow, V{"id": ben.ID}).Code()) })
		race.Go(func() { assert.Contains(t, []string{"", "FORBIDDEN"}, ben.Try(follow, V{"id": ana.ID}).Code()) })
		race.Go(func() { ben.Block(ana) })
		race.Wait()
		require.JSONEq(t, `["NONE", false, 0, 0]`, followStatus(ben, ana), fmt.Sprint("round ", round))
		ben.Unblock(ana)
	}
}

func TestNodesKeepTheirOrder(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	post, shop := ana.Post("hello"), ana.OpenShop("UTC")
	ana.Save(post)
	ben.Like(post)
	bill := app.Record(shop.Bill("a/b_c 账")).Get("0.billId").Str
	app.CatchUp()

	ids := V{"ids": []string{bill, post, "nonsense", shop.ID, ben.ID, ana.Favorites()[0].Get("id").Str, ana.Inbox()[0].Get("id").Str, "bill_1_AA"}}
	const query = `query($ids: [ID!]!) { nodes(ids: $ids) { t: __typename } }`
	require.JSONEq(t, `[{"t":"Bill"}, {"t":"Post"}, null, {"t":"Merchant"}, {"t":"User"}, {"t":"Favorite"}, {"t":"Notification"}, null]`, ana.Do(query, ids).Raw)
	for _, other := range []*apptest.Client{ben.Client, app.Anonymous()} {
		require.JSONEq(t, `[null, {"t":"Post"}, null, null, {"t":"User"}, null, null, null]`, other.Do(query, ids).Raw)
	}
}
