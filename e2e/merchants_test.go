package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

const (
	setMember    = `mutation($id: ID!, $user: ID!, $role: MerchantRole!) { setMerchantMember(merchantId: $id, userId: $user, role: $role) { merchant { id } } }`
	removeMember = `mutation($id: ID!, $user: ID!) { removeMerchantMember(merchantId: $id, userId: $user) { merchant { id } } }`
)

func TestOnlyMembersReachAMerchant(t *testing.T) {
	app := apptest.Start(t)
	mei, ben, cy := app.SignUp("mei"), app.SignUp("ben"), app.SignUp("cy")
	shop := mei.OpenShop("Asia/Shanghai")
	member := func(person *apptest.Person, role string) V { return V{"id": shop.ID, "user": person.ID, "role": role} }
	sees := func(person *apptest.Person) bool { return person.Do(apptest.BillsQuery, V{"id": shop.ID}).IsObject() }
	app.Record(shop.Bill("a"))
	app.CatchUp()
	app.StopWorkers()

	require.False(t, sees(ben))
	require.Equal(t, "NOT_FOUND", ben.Try(setMember, member(ben, "OWNER")).Code())
	mei.Do(setMember, member(ben, "FINANCE"))
	require.True(t, sees(ben))
	require.Equal(t, "FORBIDDEN", ben.Try(setMember, member(cy, "VIEWER")).Code())
	require.Equal(t, "FORBIDDEN", ben.Try(removeMember, member(mei, "")).Code())
	require.Equal(t, "CONFLICT", mei.Try(removeMember, member(mei, "")).Code())
	require.Equal(t, "CONFLICT", mei.Try(setMember, member(mei, "VIEWER")).Code())

	ben.Block(mei)
	mine := mei.Do(`{ myMerchants { edges { node { viewerRole members { edges { node { role user { handle } } } } } } } }`)
	require.JSONEq(t, `[["OWNER", "mei"], ["FINANCE", "ben"]]`, mine.Get("edges.0.node.members.edges.#.node.[role,user.handle]").Raw)
	mei.Do(removeMember, member(ben, ""))
	require.False(t, sees(ben))

	mei.Do(setMember, member(cy, "OWNER"))
	require.JSONEq(t, `{"merchant": null}`, mei.Do(removeMember, member(mei, "")).Raw)
}

func TestTheMembersOfManyMerchantsShareTheirRoundTrips(t *testing.T) {
	app := apptest.Start(t)
	mei, ben, cy := app.SignUp("mei"), app.SignUp("ben"), app.SignUp("cy")
	shop := mei.OpenShop("UTC")
	shop.SetMember(ben, "FINANCE")
	shop.SetMember(cy, "VIEWER")
	for range 7 {
		mei.OpenShop("UTC").SetMember(cy, "FINANCE")
	}
	require.Equal(t, []string{"OWNER", "FINANCE", "VIEWER"}, mei.List(`merchant(id: "`+shop.ID+`") { members(%s }`, "members", "node { role }", "node.role"))

	app.CatchUp()
	mei = mei.At(app.ServeWholeBatches())
	ask := func(first int) apptest.Reply {
		return mei.Try(`query($first: Int) { myMerchants(first: $first) { edges { node { members(first: 2) { edges { node { user { handle } } } } } } } }`, V{"first": first})
	}
	require.JSONEq(t, `[["mei", "ben"], ["mei", "cy"]]`, ask(2).Get("data.myMerchants.edges.#.node.members.edges.#.node.user.handle").Raw)
	require.Equal(t, ask(1).Get("extensions.roundTrips.postgres").Int(), ask(8).Get("extensions.roundTrips.postgres").Int())
}
