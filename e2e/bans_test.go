package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func TestSomeoneWhoIsBannedStaysOut(t *testing.T) {
	app, owner, moderator, troll := startWithAnaBenAndCy(t)
	club := owner.CreateCommunity("club", false)
	moderator.Join(club)
	troll.Join(club)
	owner.Appoint(club, moderator, "MODERATOR")
	welcome, own := owner.Post("welcome", V{"communityId": club}), troll.Post("trolling", V{"communityId": club})
	troll.Block(moderator)
	moderator.Ban(club, troll, true)
	app.CatchUp()

	require.JSONEq(t, `[true,null,2]`, troll.Do(`{ community(slug: "club") { viewerIsBanned viewerRole memberCount } }`).Get("[viewerIsBanned,viewerRole,memberCount]").Raw)
	require.Zero(t, troll.Do(apptest.SearchQuery, V{"query": "welcome"}).Get("scan.physicalScanned").Int())
	join := change(fmt.Sprintf(`setJoined(communityId: %q, joined: true)`, club))
	expectRefusals(app, troll.Client, []refusal{
		{join, "FORBIDDEN", ""}, {`{ community(slug: "club") { posts { __typename } } }`, "FORBIDDEN", ""},
		{change(fmt.Sprintf(`createReply(input: {parentId: %q, text: "x"})`, welcome)), "NOT_FOUND", "parentId"},
		{change(fmt.Sprintf(`createReply(input: {parentId: %q, text: "x"})`, own)), "FORBIDDEN", ""},
		{change(fmt.Sprintf(`updatePost(input: {id: %q, text: "x"})`, own)), "FORBIDDEN", ""},
	})
	ban := func(who *apptest.Person, banned bool) string {
		return change(fmt.Sprintf(`setCommunityBanned(communityId: %q, userId: %q, banned: %t)`, club, who.ID, banned))
	}
	expectRefusals(app, moderator.Client, []refusal{{ban(owner, true), "FORBIDDEN", ""}, {ban(moderator, true), "BAD_USER_INPUT", "userId"}})
	require.Equal(t, "CONFLICT", app.Admin().Try(ban(owner, true)).Code(), "a community keeps its last owner")
	require.Equal(t, "CONFLICT", owner.Try(change(fmt.Sprintf(`setCommunityInvited(communityId: %q, userId: %q, invited: true)`, club, troll.ID))).Code())

	app.Admin().Ban(club, troll, true)
	require.Equal(t, "FORBIDDEN", owner.Try(ban(troll, false)).Code(), "it is an admin's ban now")
	app.Admin().Ban(club, troll, false)
	troll.Do(join)
	require.True(t, troll.Sees(welcome))
}

func TestABanOutlastsTheAccountAndIsNoMessageToAStranger(t *testing.T) {
	app := apptest.Start(t, apptest.Option{"RATE_LIMIT": "1000000"})
	owner, member, stranger := app.SignUp("owner"), app.SignUp("member"), app.SignUp("stranger")
	club := owner.CreateCommunity("club", false)
	member.Join(club)
	own := member.Post("mine", V{"communityId": club})
	reply := owner.Reply(own, "a warning")
	ban := func(who *apptest.Person, reason any) apptest.Reply {
		return owner.Try(change(fmt.Sprintf(`setCommunityBanned(communityId: %q, userId: %q, banned: true, reason: "%v")`, club, who.ID, reason)))
	}
	ban(member, "rude")
	for n := range 30 {
		require.Equal(t, n > 20, ban(stranger, n).Code() == "RATE_LIMITED", n) // each server grants one more by itself
	}
	app.CatchUp()
	require.Equal(t, []string{"rude"}, apptest.Strings("reason", told(member, "MODERATION")...))
	require.Empty(t, stranger.Inbox())
	require.Equal(t, "null", stranger.Actions("myModerationActions(")[0].Get("reason").Raw)
	require.Equal(t, "FORBIDDEN", member.Try(change(fmt.Sprintf(`setReplyHidden(id: %q, hidden: true)`, reply))).Code())

	member.DeleteAccount()
	app.Eventually("the account is erased", func() bool { return app.Number(`SELECT count(*) FROM erasures`) == 0 })
	again := app.SignUp("member")
	require.Equal(t, "FORBIDDEN", again.Try(change(fmt.Sprintf(`setJoined(communityId: %q, joined: true)`, club))).Code())
	owner.Ban(club, again, false)
	again.Join(club)
}

func TestAdminsModerateAnAbandonedCommunity(t *testing.T) {
	app, owner, ben, cy := startWithAnaBenAndCy(t)
	club, admin := owner.CreateCommunity("club", false), app.Admin()
	ben.Join(club)
	abuse, other := ben.Post("abuse", V{"communityId": club}), ben.Post("harmless", V{"communityId": club})
	ben.Leave(club)
	owner.DeleteAccount()
	admin.Resolve(cy.Report(abuse, "HATE", ""), "BAN", "")
	require.False(t, cy.Sees(abuse))
	for _, down := range []bool{true, false} {
		admin.Do(change(fmt.Sprintf(`setCommunityTakenDown(id: %q, takenDown: %t)`, club, down)))
		require.Equal(t, !down, cy.Sees(other))
	}
	app.CatchUp()
	require.Equal(t, []string{"LIFT_TAKE_DOWN", "TAKE_DOWN", "TAKE_DOWN", "BAN"}, apptest.Strings("kind", admin.Actions("moderationLog(")...))
}

func TestAnInvitationAdmitsToAPrivateCommunity(t *testing.T) {
	app, owner, guest, moderator := startWithAnaBenAndCy(t)
	club, friend := owner.CreateCommunity("club", true), app.SignUp("friend")
	post := owner.Post("members only", V{"communityId": club})
	invitations := func(p *apptest.Person) []string {
		return p.List(`communityInvitations(%s`, "", `node { id }`, "node.id")
	}
	owner.Invite(club, guest, true)
	require.False(t, guest.Sees(post))
	require.Equal(t, []string{club}, invitations(guest))
	require.Equal(t, []string{"ben"}, handles(owner.Client, `community(slug: "club") { invitedUsers(%s }`, "invitedUsers"))
	guest.Leave(club)
	require.Empty(t, invitations(guest), "declined")
	owner.Invite(club, guest, true)
	guest.Join(club)
	require.True(t, guest.Sees(post))
	require.Empty(t, invitations(guest))

	moderator.Join(club)
	owner.Invite(club, moderator, true)
	require.True(t, moderator.Sees(post), "who had asked")
	owner.Appoint(club, moderator, "MODERATOR")
	moderator.Invite(club, friend, true)
	owner.Expel(club, moderator)
	friend.Join(club)
	require.False(t, friend.Sees(post), "an invitation ends with its sender's role")
}

func TestADeletedCommunityHidesItsPostsAndFreesItsSlug(t *testing.T) {
	app, owner, member, outsider := startWithAnaBenAndCy(t)
	club := owner.CreateCommunity("club", false)
	member.Join(club)
	owner.Invite(club, outsider, true)
	post := member.Post("quince", V{"communityId": club})
	app.CatchUp()
	require.Equal(t, 1, outsider.Unread())
	owner.Call("deleteCommunity", "id", club)

	require.Empty(t, owner.SurfacesShowing(post, "quince"))
	require.Zero(t, outsider.Unread())
	require.True(t, member.Sees(post), "its author keeps it")
	require.Equal(t, "NOT_FOUND", member.Try(change(fmt.Sprintf(`createPost(input: {text: "x", communityId: %q})`, club))).Code())
	require.Equal(t, "NOT_FOUND", owner.Try(change(fmt.Sprintf(`setPostTakenDown(id: %q, takenDown: true)`, post))).Code())
	require.NotEqual(t, club, outsider.CreateCommunity("club", false))
	app.CatchUp()
	app.RequireNoDrift()
	app.RunNow("expire_rows")
	app.Eventually("only the new community has a member", func() bool {
		return app.Number(`SELECT (SELECT count(*) FROM community_members) + (SELECT count(*) FROM community_invitations)`) == 1
	})
}
