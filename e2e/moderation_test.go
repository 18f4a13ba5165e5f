package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func TestTakeDownAndSuspensionActOnTheNextRead(t *testing.T) {
	app := apptest.Start(t)
	ana, ben, admin := app.SignUp("ana"), app.SignUp("ben"), app.Admin()
	ana.Follow(ben)
	post := ben.Post("@ana soursop")
	ana.Save(post)
	app.CatchUp()
	app.StopWorkers()

	admin.Suspend(ben, true)
	require.Empty(t, ana.SurfacesShowing(post, "soursop"))
	require.False(t, ana.Do(`{ user(handle: "ben") { id } }`).IsObject())
	require.JSONEq(t, `[1, []]`, ana.Inbox()[0].Get("[actorCount,actors]").Raw)
	require.Zero(t, ana.Unread())
	require.Equal(t, "FORBIDDEN", ben.Try(change(`createPost(input: {text: "still here"})`)).Code())
	admin.Suspend(ben, false)
	require.ElementsMatch(t, everySurface, ana.SurfacesShowing(post, "soursop"))

	admin.TakeDown(post, true)
	require.Empty(t, ana.SurfacesShowing(post, "soursop"))
	for _, undoing := range []string{`restorePost(id: %q)`, `publishPost(id: %q)`, `updatePost(input: {id: %q, text: "x"})`, `setPostTakenDown(id: %q, takenDown: false)`} {
		require.Equal(t, "FORBIDDEN", ben.Try(change(fmt.Sprintf(undoing, post))).Code(), undoing)
	}
	ben.Delete(post)
	ben.Restore(post)
	require.Equal(t, "TAKEN_DOWN", ben.Open(post).Get("status").Str)
	admin.TakeDown(post, false)
	require.True(t, ana.Sees(post))
}

func TestModeratorsActOnlyInsideTheirCommunity(t *testing.T) {
	app := apptest.Start(t)
	owner, troll := app.SignUp("owner"), app.SignUp("troll")
	club := owner.CreateCommunity("club", false)
	own := owner.Post("welcome", V{"communityId": club})
	reply, outside := troll.Reply(own, "rude"), troll.Post("elsewhere")
	setTakenDown := func(post string, down bool) string {
		return owner.Try(change(fmt.Sprintf(`setPostTakenDown(id: %q, takenDown: %t)`, post, down))).Code()
	}
	require.Equal(t, "FORBIDDEN", setTakenDown(outside, true))

	troll.Block(owner)
	require.Empty(t, setTakenDown(reply, true), "a block does not stop a moderator")
	require.False(t, app.Anonymous().Sees(reply))
	require.Empty(t, setTakenDown(reply, false))
	app.Admin().TakeDown(reply, true)
	require.Equal(t, "FORBIDDEN", setTakenDown(reply, false))
}

func TestNobodyCanChangeAnotherPersonsData(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	club, folder, shop := ben.CreateCommunity("club", true), ben.NewFolder("mine"), ben.OpenShop("UTC")
	cy.Join(club)
	public, draft := ben.Post("public"), ben.Post("draft", V{"draft": true})
	app.CatchUp()
	notification := ben.Inbox()[0].Get("id").Str

	var refusals []refusal
	covered := map[string]bool{}
	add := func(code, field, mutation string, ids ...any) {
		name, _, _ := strings.Cut(mutation, "(")
		covered[name], refusals = true, append(refusals, refusal{change(fmt.Sprintf(mutation, ids...)), code, field})
	}
	for _, mutation := range []string{
		`updatePost(input: {id: %q, text: "x"})`, `publishPost(id: %q)`, `deletePost(id: %q)`, `restorePost(id: %q)`, `setPostTakenDown(id: %q, takenDown: true)`,
		`setReplyHidden(id: %q, hidden: true)`,
	} {
		add("FORBIDDEN", "", mutation, public)
		add("NOT_FOUND", "id", mutation, draft)
	}
	for _, mutation := range []string{`setLiked(postId: %q, liked: true)`, `setReposted(postId: %q, reposted: true)`, `addFavorite(postId: %q)`, `recordPostView(postId: %q)`, `setThreadMuted(postId: %q, muted: true)`} {
		add("NOT_FOUND", "postId", mutation, draft)
	}
	add("NOT_FOUND", "postId", `setPinned(postId: %q, pinned: true)`, public)
	add("NOT_FOUND", "parentId", `createReply(input: {parentId: %q, text: "x"})`, draft)
	add("NOT_FOUND", "quotedPostId", `createPost(input: {quotedPostId: %q, text: "x"})`, draft)
	add("NOT_FOUND", "folderId", `addFavorite(postId: %q, folderId: %q)`, public, folder)
	add("NOT_FOUND", "id", `renameFavoriteFolder(id: %q, name: "x")`, folder)
	add("NOT_FOUND", "id", `deleteFavoriteFolder(id: %q)`, folder)
	add("NOT_FOUND", "ids", `markNotificationsRead(ids: [%q])`, notification)
	add("NOT_FOUND", "id", `dismissNotification(id: %q)`, notification)
	add("FORBIDDEN", "", `createPost(input: {communityId: %q, text: "x"})`, club)
	add("FORBIDDEN", "", `updateCommunity(input: {id: %q, isPrivate: false})`, club)
	add("FORBIDDEN", "", `setCommunityMember(communityId: %q, userId: %q, role: MEMBER)`, club, cy.ID)
	add("FORBIDDEN", "", `removeCommunityMember(communityId: %q, userId: %q)`, club, cy.ID)
	add("NOT_FOUND", "userId", `answerFollowRequest(userId: %q, accept: true)`, cy.ID)
	add("FORBIDDEN", "", `setUserSuspended(id: %q, suspended: true)`, ben.ID)
	add("NOT_FOUND", "merchantId", `setMerchantMember(merchantId: %q, userId: %q, role: OWNER)`, shop.ID, ana.ID)
	add("NOT_FOUND", "merchantId", `removeMerchantMember(merchantId: %q, userId: %q)`, shop.ID, ben.ID)
	add("NOT_FOUND", "merchantId", `createBillExport(merchantId: %q)`, shop.ID)
	add("NOT_FOUND", "merchantId", `createDiscrepancyExport(merchantId: %q)`, shop.ID)
	add("NOT_FOUND", "merchantId", `resolveDiscrepancies(merchantId: %q, filter: {}, note: "x")`, shop.ID)
	add("NOT_FOUND", "merchantId", `closePeriod(merchantId: %q, from: "2026-01-01", to: "2026-01-31")`, shop.ID)
	upload := ben.Upload("a.csv", "x")
	add("NOT_FOUND", "merchantId", `createStatementImport(input: {merchantId: %q, uploadIds: [%q], side: BILLS})`, shop.ID, upload)
	add("NOT_FOUND", "id", `undoStatementImport(id: %q)`, shop.Import("BILLS", upload).Get("id").Str)
	add("NOT_FOUND", "id", `resolveDiscrepancy(id: "discrepancy_0_%d_YQ", note: "x")`, shop.Number())
	add("NOT_FOUND", "subjectId", `createReport(subjectId: %q, reason: SPAM)`, draft)
	add("NOT_FOUND", "id", `resolveReport(id: %q, outcome: DISMISS)`, ana.Report(public, "SPAM", ""))
	app.Admin().TakeDown(ben.Post("spam"), true)
	add("NOT_FOUND", "id", `appealModerationAction(id: %q, comment: "x")`, ben.Actions("myModerationActions(")[0].Get("id").Str)
	add("FORBIDDEN", "", `setCommunityBanned(communityId: %q, userId: %q, banned: true)`, club, cy.ID)
	add("FORBIDDEN", "", `setCommunityInvited(communityId: %q, userId: %q, invited: true)`, club, cy.ID)
	add("FORBIDDEN", "", `setCommunityTakenDown(id: %q, takenDown: true)`, club)
	add("FORBIDDEN", "", `deleteCommunity(id: %q)`, club)
	add("FORBIDDEN", "", `setScreenedTerm(phrase: "x", action: REFUSE)`)
	add("FORBIDDEN", "", `recordBills(bills: [])`)
	expectRefusals(app, ana.Client, append(refusals,
		refusal{`{ favorites(filter: {folderId: "` + folder + `"}) { __typename } }`, "NOT_FOUND", "folderId"},
		refusal{`{ community(slug: "club") { joinRequests { __typename } } }`, "FORBIDDEN", ""}))
	require.False(t, ana.Do(`{ node(id: "`+folder+`") { id } }`).IsObject())

	// A new mutation must join the table, or this list of those that change only what is the viewer's own.
	ownOnly := strings.Fields(`createProfile updateProfile deleteAccount setFollowing removeFollower setBlocked setMuted createCommunity
		setJoined removeFavorite createFavoriteFolder removeFromHistory clearHistory markAllNotificationsRead createMerchant setWordMuted createAccountExport createUpload
		setNotificationPreference registerPushDevice unregisterPushDevice`)
	require.ElementsMatch(t, apptest.Strings("fields.#.name", ana.Do(`{ __type(name: "Mutation") { fields { name } } }`)),
		slices.AppendSeq(ownOnly, maps.Keys(covered)))
}
