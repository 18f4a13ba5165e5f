package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

// admit lets someone into a private community.
func admit(owner *apptest.Person, community string, people ...*apptest.Person) {
	for _, person := range people {
		person.Join(community)
		owner.Appoint(community, person, "MEMBER")
	}
}

func setPrivate(owner *apptest.Person, community string, private bool) {
	owner.Do(change(fmt.Sprintf(`updateCommunity(input: {id: %q, isPrivate: %t})`, community, private)))
}

// opens returns those of some posts that a viewer can open.
func opens(viewer *apptest.Client, posts ...string) []string {
	return slices.DeleteFunc(slices.Clone(posts), func(post string) bool { return !viewer.Sees(post) })
}

func TestAFormerMemberLosesAccessAtOnce(t *testing.T) {
	app := apptest.Start(t)
	owner, removed, leaver := app.SignUp("owner"), app.SignUp("removed"), app.SignUp("leaver")
	club := owner.CreateCommunity("club", true)
	admit(owner, club, removed, leaver)
	for person, end := range map[*apptest.Person]func(){removed: func() { owner.Expel(club, removed) }, leaver: func() { leaver.Leave(club) }} {
		thread, trashed := person.Post("mine", V{"communityId": club}), person.Post("trashed", V{"communityId": club})
		earlier := owner.Reply(thread, "earlier")
		reply, trashedReply := person.Reply(earlier, "my reply"), person.Reply(earlier, "trashed reply")
		person.Delete(trashed)
		person.Delete(trashedReply)
		app.Settle()
		person.ReadAll()
		end()

		later := owner.Reply(thread, "laterword @"+person.Handle)
		owner.Like(thread)
		app.CatchUp()
		require.Equal(t, []string{thread, reply, trashed}, opens(person.Client, thread, earlier, reply, later, trashed))
		require.Equal(t, "mine", outline(person.Client, thread))
		require.Empty(t, person.SurfacesShowing(later, "laterword"))
		require.Zero(t, person.Unread())
		var refusals []refusal
		for _, post := range []string{thread, reply} {
			for _, mutation := range []string{
				`updatePost(input: {id: %q, text: "x"})`, `createReply(input: {parentId: %q, text: "x"})`,
				`setLiked(postId: %q, liked: true)`, `createPost(input: {quotedPostId: %q, text: "x"})`,
			} {
				refusals = append(refusals, refusal{change(fmt.Sprintf(mutation, post)), "FORBIDDEN", ""})
			}
		}
		expectRefusals(app, person.Client, append(refusals,
			refusal{change(`restorePost(id: "` + trashed + `")`), "FORBIDDEN", ""}, refusal{change(`restorePost(id: "` + trashedReply + `")`), "FORBIDDEN", ""}))
		person.Delete(reply)
		person.Delete(thread)
		require.False(t, owner.Sees(thread))
	}
}

func TestARemovedFollowerCannotEditTheirReply(t *testing.T) {
	_, ana, ben := startWithAnaAndBen(t)
	ben.Follow(ana)
	reply := ben.Reply(ana.Post("for followers", V{"visibility": "FOLLOWERS"}), "kind words")
	ana.Call("removeFollower", "userId", ben.ID)
	require.Equal(t, "FORBIDDEN", ben.Try(change(`updatePost(input: {id: "`+reply+`", text: "abuse"})`)).Code())
}

func TestABlockHidesNothingFromAModerator(t *testing.T) {
	app := apptest.Start(t)
	owner, troll, asker, member := app.SignUp("owner"), app.SignUp("troll"), app.SignUp("asker"), app.SignUp("member")
	club := owner.CreateCommunity("club", true)
	admit(owner, club, troll, member)
	asker.Join(club)
	troll.Block(owner)
	troll.Block(member)
	asker.Block(owner)
	inside, outside := troll.Post("nettle", V{"communityId": club}), troll.Post("nettle elsewhere")
	troll.Reply(inside, "more")
	app.CatchUp()

	const posts = `community(slug: "club") { posts(%s }`
	require.Equal(t, []string{"troll"}, owner.List(posts, "posts", `node { author { handle } }`, "node.author.handle"))
	require.Equal(t, "nettle(more)", outline(owner.Client, inside))
	require.Equal(t, []string{inside}, owner.Find("nettle"))
	require.Equal(t, []string{inside}, owner.Find("nettle from:troll"))
	require.Contains(t, members(owner, "club"), "troll")
	require.Equal(t, []string{"asker"}, handles(owner.Client, `community(slug: "club") { joinRequests(%s }`, "joinRequests"))

	require.False(t, owner.Sees(outside), "outside the community the block holds")
	require.False(t, owner.Do(`{ user(handle: "troll") { id } }`).IsObject())
	require.Equal(t, "FORBIDDEN", owner.Try(change(`createReply(input: {parentId: "`+inside+`", text: "x"})`)).Code(), "to see is not to answer")
	require.False(t, member.Sees(inside))
	require.NotContains(t, members(member, "club"), "troll")
}

func TestWhoeverMayModerateSomethingCanOpenIt(t *testing.T) {
	app := apptest.Start(t)
	ana, ben, moderator, admin := app.SignUp("ana"), app.SignUp("ben"), app.SignUp("moderator"), app.Admin()
	club := moderator.CreateCommunity("club", true)
	admit(moderator, club, ana, ben)
	inClub := V{"communityId": club}
	followers, takenDown, clubPost := ana.Post("sumac", V{"visibility": "FOLLOWERS"}), ana.Post("sumac"), ana.Post("sumac", inClub)
	clubTakenDown, bySuspended := ana.Post("sumac", inClub), ben.Post("sumac", inClub)
	private, draft, trashed := ana.Post("sumac", V{"visibility": "PRIVATE"}), ana.Post("sumac", inClub, V{"draft": true}), ana.Post("sumac", inClub)
	underPrivate := ana.Reply(private, "sumac")
	ana.Delete(trashed)
	admin.TakeDown(takenDown, true)
	moderator.TakeDown(clubTakenDown, true)
	admin.Suspend(ben, true)
	app.CatchUp()

	all := []string{followers, takenDown, clubPost, clubTakenDown, bySuspended, private, draft, trashed, underPrivate}
	require.Equal(t, all[:5], opens(admin, all...))
	require.Equal(t, all[2:5], opens(moderator.Client, all...))
	require.JSONEq(t, `["TAKEN_DOWN", "sumac"]`, moderator.Open(clubTakenDown).Get("[status,text]").Raw)
	require.Empty(t, admin.Find("sumac"), "lists stay as they are")
	require.Equal(t, []string{clubPost}, moderator.Find("sumac"))
	for _, lookUp := range []string{`node(id: "` + ben.ID + `")`, `user(handle: "ben")`} {
		query := `{ ` + lookUp + ` { ... on User { handle isSuspended } } }`
		require.JSONEq(t, `{"handle": "ben", "isSuspended": true}`, admin.Do(query).Raw)
		require.False(t, moderator.Do(query).IsObject())
	}

	admin.Suspend(moderator, true)
	require.Equal(t, []string{clubPost}, opens(moderator.Client, all...), "a suspended moderator reads as a member")
	ana.DeleteAccount()
	require.Equal(t, []string{bySuspended}, opens(admin, all...))
}

func TestWideningAThreadOpensOnlyItsAuthorsPosts(t *testing.T) {
	app := apptest.Start(t)
	ana, ben, stranger := app.SignUp("ana"), app.SignUp("ben"), app.SignUp("stranger")
	ben.Follow(ana)
	root := ana.Post("root", V{"visibility": "FOLLOWERS"})
	forFew := ben.Reply(root, "fewword")
	own := ana.Reply(forFew, "own")
	ana.Edit(root, V{"visibility": "PUBLIC"})
	below, forAll := ben.Reply(forFew, "below"), ben.Reply(root, "forall")
	app.CatchUp()
	all := []string{root, own, forAll, forFew, below}
	require.Equal(t, all[:3], opens(stranger.Client, all...))
	require.Equal(t, "root(RESTRICTED(own) forall)", outline(stranger.Client, root))
	require.Empty(t, stranger.SurfacesShowing(forFew, "fewword"))
	require.False(t, stranger.Sees(ana.Reply(below, "afterwards")), "she has widened nothing since she wrote this")
	require.Equal(t, all, opens(ben.Client, all...))
	require.Equal(t, []string{"FOLLOWERS", "PUBLIC"}, apptest.Strings("visibility", ana.Open(forFew), ana.Open(forAll)))
	require.Equal(t, "FORBIDDEN", ana.Try(change(`setReposted(postId: "`+forFew+`", reposted: true)`)).Code())

	ana.Edit(root, V{"visibility": "FOLLOWERS"})
	require.Empty(t, opens(stranger.Client, all...), "narrowing applies to every reply")
	ben.Edit(forAll, V{"text": "now for few"})
	ana.Edit(root, V{"visibility": "PUBLIC"})
	require.Equal(t, all[:2], opens(stranger.Client, all...), "an edit counts as new text")
}

func TestAnAccountThatTurnsPublicOpensOnlyItsOwnPosts(t *testing.T) {
	app := apptest.Start(t)
	ana, ben, asker, latecomer := app.SignUp("ana"), app.SignUp("ben"), app.SignUp("asker"), app.SignUp("latecomer")
	ben.Follow(ana)
	ana.UpdateProfile(V{"isPrivate": true})
	root := ana.Post("yuzu")
	forFew := ben.Reply(root, "yuzu")
	asker.Follow(ana)
	ana.UpdateProfile(V{"isPrivate": false})
	ana.Accept(asker)
	latecomer.Follow(ana)
	app.CatchUp()
	for viewer, want := range map[*apptest.Client][]string{
		app.Anonymous(): {root}, latecomer.Client: {root}, asker.Client: {root, forFew}, ana.Client: {root, forFew},
	} {
		require.Equal(t, want, opens(viewer, root, forFew))
		require.ElementsMatch(t, want, viewer.Find("yuzu"))
	}
}

func TestMakingACommunityPublicOpensOnlyThatOwnersPosts(t *testing.T) {
	app := apptest.Start(t)
	opener, coOwner, member, latecomer := app.SignUp("opener"), app.SignUp("coowner"), app.SignUp("member"), app.SignUp("latecomer")
	club := opener.CreateCommunity("club", true)
	admit(opener, club, coOwner, member)
	opener.Appoint(club, coOwner, "OWNER")
	inClub := V{"communityId": club}
	own, byCoOwner, byMember, draft := opener.Post("loquat", inClub), coOwner.Post("loquat", inClub), member.Post("loquat", inClub), member.Post("loquat", inClub, V{"draft": true})
	reply, ownUnderMembers := member.Reply(own, "loquat"), opener.Reply(byMember, "loquat")
	setPrivate(opener, club, false)
	member.Publish(draft)
	coOwner.Reply(draft, "in the open")
	latecomer.Join(club)
	app.CatchUp()
	all := []string{own, draft, byCoOwner, byMember, reply, ownUnderMembers}
	for viewer, want := range map[*apptest.Client][]string{app.Anonymous(): all[:2], latecomer.Client: all[:2], member.Client: all} {
		require.Equal(t, want, opens(viewer, all...))
		require.ElementsMatch(t, want, viewer.Find("loquat"))
	}
	require.False(t, latecomer.Sees(opener.Reply(reply, "afterwards")))

	setPrivate(opener, club, true)
	member.Edit(byMember, V{"text": "a typo less"})
	member.Edit(draft, V{"text": "now for members"})
	require.Equal(t, all[:2], opens(latecomer.Client, all...), "an edit admits nobody new")
	app.CatchUp()
	app.RequireNoDrift()
	opener.Appoint(club, latecomer, "MODERATOR")
	require.Equal(t, all, opens(latecomer.Client, all...))
	require.Empty(t, opens(app.Anonymous(), all...))
	secondTime := opener.Post("loquat", inClub)
	setPrivate(coOwner, club, false)
	require.Equal(t, []string{own, byCoOwner}, opens(app.Anonymous(), append(all, secondTime)...))
}

func TestASuspendedPersonCanProtectThemselvesAndLeave(t *testing.T) {
	app := apptest.Start(t)
	ana, ben, admin := app.SignUp("ana"), app.SignUp("ben"), app.Admin()
	ana.Follow(ben)
	club, liked, own := ben.CreateCommunity("club", false), ben.Post("@ana"), ana.Post("mine")
	ana.Join(club)
	ana.Like(liked)
	ana.UpdateProfile(V{"bio": "about me", "attributes": V{"age": 30}})
	ben.Mute(ana)
	app.Settle()
	require.JSONEq(t, `{"me": {"isSuspended": false}, "user": {"isSuspended": null}}`, ana.Try(`{ me { isSuspended } user(handle: "ben") { isSuspended } }`).Get("data").Raw)

	admin.Suspend(ana, true)
	require.True(t, ana.Do(`{ me { isSuspended } }`).Get("isSuspended").Bool())
	require.JSONEq(t, `{"handle": "ana", "bio": "", "attributes": null, "isSuspended": null}`, ben.Do(`{ mutedUsers { edges { node { handle bio attributes isSuspended } } } }`).Get("edges.0.node").Raw)
	require.Equal(t, "FORBIDDEN", ana.Try(change(`createPost(input: {text: "x"})`)).Code())
	ana.ReadAll()
	ana.Unlike(liked)
	ana.Delete(own)
	ana.Leave(club)
	ana.Unfollow(ben)
	ana.Mute(ben)
	ana.Block(ben)
	ana.DeleteAccount()
	app.Eventually("the account is erased", func() bool { return app.Number(`SELECT count(*) FROM erasures`) == 0 })

	require.Equal(t, "FORBIDDEN", ana.Try(change(`createProfile(input: {handle: "ana2", displayName: "Ana"})`)).Code())
	require.False(t, ana.Do(`{ me { id } }`).IsObject())
	admin.Suspend(ana, false)
	require.NotEqual(t, ana.ID, app.SignUp("ana").ID)
}

func TestASuspendedOwnerOfAMerchantCanStillLeave(t *testing.T) {
	app := apptest.Start(t)
	owner, clerk, outsider := app.SignUp("owner"), app.SignUp("clerk"), app.SignUp("outsider")
	staffed := owner.OpenShop("UTC")
	owner.OpenShop("UTC")
	staffed.SetMember(clerk, "VIEWER")
	app.Admin().Suspend(owner, true)
	require.Equal(t, "CONFLICT", owner.Try(change("deleteAccount")).Code())
	require.Equal(t, "FORBIDDEN", owner.Try(setMember, V{"id": staffed.ID, "user": outsider.ID, "role": "OWNER"}).Code())
	require.Equal(t, "FORBIDDEN", owner.Try(setMember, V{"id": staffed.ID, "user": clerk.ID, "role": "FINANCE"}).Code())
	staffed.SetMember(clerk, "OWNER")
	owner.DeleteAccount()
	require.Equal(t, []string{"OWNER"}, apptest.Strings("edges.#.node.viewerRole", clerk.Do(`{ myMerchants { edges { node { viewerRole } } } }`)))
}

func TestAPrivateAccountsPostsAreClosedNotEmpty(t *testing.T) {
	_, ana, ben := startWithAnaAndBen(t)
	ana.UpdateProfile(V{"isPrivate": true})
	const posts = `{ user(handle: "ana") { handle posts { edges { cursor } } } }`
	require.JSONEq(t, `["FORBIDDEN", {"handle": "ana", "posts": null}]`, ben.Try(posts).Get("[errors.0.extensions.code,data.user]").Raw)
	ben.Follow(ana)
	ana.Accept(ben)
	require.Equal(t, "[]", ben.Do(posts).Get("posts.edges").Raw)
}

func TestTheRuleDeniesWhatItDoesNotKnow(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	ben.Follow(ana)
	newAudience, newStatus, byNewStatus := ana.Post("a"), ana.Post("b"), cy.Post("c")
	reply := cy.Reply(newAudience, "d")
	app.StopWorkers()
	// Before PUBLIC, where a comparison would take it for the widest.
	app.Exec(`ALTER TYPE visibility ADD VALUE 'CLOSE_FRIENDS' BEFORE 'PUBLIC'; ALTER TYPE post_status ADD VALUE 'HELD'; ALTER TYPE user_status ADD VALUE 'DORMANT'`)
	app.Exec(`UPDATE posts SET visibility = 'CLOSE_FRIENDS' WHERE text = 'a'; UPDATE posts SET status = 'HELD' WHERE text = 'b'`)
	require.Equal(t, []string{byNewStatus}, opens(ben.Client, newAudience, newStatus, reply, byNewStatus))
	app.Exec(`UPDATE users SET status = 'DORMANT' WHERE handle = 'cy'`)
	for _, viewer := range []*apptest.Client{ben.Client, app.Anonymous(), app.Admin()} {
		require.Empty(t, opens(viewer, newAudience, newStatus, reply, byNewStatus))
	}
}
