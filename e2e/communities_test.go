package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func members(viewer *apptest.Person, slug string) []string {
	return viewer.List(`community(slug: "`+slug+`") { members(%s }`, "members", `role node { handle }`, "[node.handle,role]|@flatten")
}

func TestLosingAPrivateCommunityActsOnTheNextRead(t *testing.T) {
	app := apptest.Start(t)
	owner, leaver, expelled := app.SignUp("owner"), app.SignUp("leaver"), app.SignUp("expelled")
	club := owner.CreateCommunity("club", true)
	admit(owner, club, leaver, expelled)
	post := owner.Post("@leaver @expelled medlar", V{"communityId": club})
	for _, member := range []*apptest.Person{leaver, expelled} {
		member.Save(post)
		member.View(post)
	}
	app.CatchUp()
	require.ElementsMatch(t, everySurface, leaver.SurfacesShowing(post, "medlar"))
	require.Equal(t, "COMMUNITY", leaver.Do(apptest.FeedQuery).Get("edges.0.reason").Str)
	app.StopWorkers()

	leaver.Leave(club)
	owner.Expel(club, expelled)
	for _, former := range []*apptest.Person{leaver, expelled} {
		require.Empty(t, former.SurfacesShowing(post, "medlar"))
		require.Empty(t, apptest.IDs(former.Do(forYou)))
		require.Equal(t, []string{"RESTRICTED"}, former.List(`history(%s`, "", `node { post { ... on UnavailablePost { reason } } }`, "node.post.reason"))
		lists := former.Try(`{ community(slug: "CLUB") { memberCount viewerRole posts { __typename } members { __typename } } }`)
		require.JSONEq(t, `{"memberCount": 1, "viewerRole": null, "posts": null, "members": null}`, lists.Get("data.community").Raw)
		require.Equal(t, []string{"FORBIDDEN", "FORBIDDEN"}, apptest.Strings("errors.#.extensions.code", lists.Result))
		require.Equal(t, "RESTRICTED", former.Favorites()[0].Get("post.reason").Str)
		former.Unsave(post)
		require.Empty(t, former.Favorites())
	}

	owner.Do(change(`updateCommunity(input: {id: "` + club + `", isPrivate: false})`))
	require.Equal(t, []string{post}, app.Anonymous().List(`community(slug: "club") { posts(%s }`, "posts", `node { id }`, "node.id"))
}

func TestRequestsAndRoles(t *testing.T) {
	app := apptest.Start(t)
	owner, moderator, ana, ben := app.SignUp("owner"), app.SignUp("moderator"), app.SignUp("ana"), app.SignUp("ben")
	club := owner.CreateCommunity("club", true)
	moderator.Join(club)
	owner.Appoint(club, moderator, "MODERATOR")
	ana.Join(club)
	ben.Join(club)
	app.CatchUp()
	require.Equal(t, []string{"ana", "ben"}, moderator.List(`community(slug: "club") { joinRequests(%s }`, "joinRequests", `node { handle }`, "node.handle"))
	require.True(t, ana.Do(`{ community(slug: "club") { viewerHasRequested } }`).Get("viewerHasRequested").Bool())

	role := func(person *apptest.Person, role string) string {
		return change(`setCommunityMember(communityId: "` + club + `", userId: "` + person.ID + `", role: ` + role + `)`)
	}
	remove := func(person *apptest.Person) string {
		return change(`removeCommunityMember(communityId: "` + club + `", userId: "` + person.ID + `")`)
	}
	expectRefusals(app, moderator.Client, []refusal{
		{role(ana, "MODERATOR"), "FORBIDDEN", ""}, {role(owner, "MEMBER"), "FORBIDDEN", ""},
		{role(moderator, "OWNER"), "FORBIDDEN", ""}, {remove(owner), "FORBIDDEN", ""},
	})
	expectRefusals(app, owner.Client, []refusal{
		{role(owner, "MEMBER"), "CONFLICT", "userId"}, {remove(owner), "CONFLICT", "userId"},
		{change(`setJoined(communityId: "` + club + `", joined: false)`), "CONFLICT", "communityId"},
		{role(app.SignUp("stranger"), "MEMBER"), "NOT_FOUND", "userId"},
		{change(`createCommunity(input: {slug: "Club", name: "again"})`), "CONFLICT", "slug"},
	})

	moderator.Appoint(club, ana, "MEMBER")
	moderator.Expel(club, ben)
	ben.Join(club)
	app.CatchUp()
	require.Equal(t, []string{"owner", "OWNER", "moderator", "MODERATOR", "ana", "MEMBER"}, members(ana, "club"))
	require.Equal(t, []string{"club"}, ana.List(`myCommunities(%s`, "", `node { slug }`, "node.slug"))
	require.Empty(t, ben.List(`myCommunities(%s`, "", `node { slug }`, "node.slug"))
	for person, moderated := range map[*apptest.Person][]string{owner: {"club"}, moderator: {"club"}, ana: {}, ben: {}} {
		require.ElementsMatch(t, moderated, person.List(`moderatedCommunities(%s`, "", `node { slug }`, "node.slug"))
	}
	inbox := func(person *apptest.Person) []string {
		return person.List(`inbox(%s`, "", `node { kind actors { handle } target { ... on Community { slug } } }`, "node.[kind,actors.0.handle,target.slug]")
	}
	require.Equal(t, []string{`["JOIN_ACCEPTED","moderator","club"]`}, inbox(ana))
	require.Equal(t, []string{`["JOIN_REQUEST","ben","club"]`, `["JOIN_REQUEST","ben","club"]`, `["JOIN_REQUEST","ana","club"]`}, inbox(owner)[:3])
}
