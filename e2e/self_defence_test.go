package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

const flood = 3500 // several batches of a sweep, and several pages' budgets

// rowsChangedBy counts the notifications that a mutation writes, while the workers are stopped.
func rowsChangedBy(app *apptest.App, person *apptest.Person, mutate func()) int {
	before := app.Number(`SELECT revision FROM inboxes WHERE user_id = $1`, person.Number())
	mutate()
	return app.Number(`SELECT count(*) FROM notifications WHERE revision > $1`, before)
}

func unreadKinds(person *apptest.Person) []string {
	return apptest.Strings("edges.#.node.kind", person.Do(`{ inbox(unreadOnly: true) { edges { node { kind } } } }`))
}

func TestABlockOrMuteCostsTheSameAtAnySize(t *testing.T) {
	for name, defend := range map[string]func(*apptest.Person, *apptest.Person){"block": (*apptest.Person).Block, "mute": (*apptest.Person).Mute} {
		t.Run(name, func(t *testing.T) {
			app := apptest.Start(t)
			ana, friend, spammer := app.SignUp("ana"), app.SignUp("friend"), app.SignUp("spammer")
			posts := ana.PostMany(8, "mine")
			for _, post := range posts {
				friend.Like(post)
				spammer.Like(post)
			}
			app.Settle()
			app.FloodWithMentions(ana, spammer, flood)
			friend.Follow(ana)
			app.CatchUp()
			app.StopWorkers()
			stream := ana.Subscribe(nil)
			require.EqualValues(t, flood+9, stream.Next().Get("badge.unreadCount").Int())

			require.Equal(t, 200, rowsChangedBy(app, ana, func() { defend(ana, spammer) }))
			onlyTheFriend := func() {
				t.Helper()
				page := ana.Do(apptest.InboxQuery)
				require.Equal(t, slices.Repeat([]string{`[1,["friend"]]`}, 9), apptest.Strings("edges.#.node.[actorCount,actors.#.handle]", page))
				require.False(t, page.Get("pageInfo.hasNextPage").Bool())
			}
			onlyTheFriend()
			require.Equal(t, "SYNC", stream.Next().Get("kind").Str)
			ana.Unblock(spammer)
			ana.Unmute(spammer)
			onlyTheFriend()

			app.StartWorkers()
			app.CatchUp()
			onlyTheFriend()
			require.Equal(t, 9, ana.Unread())
			require.JSONEq(t, `["SYNC", 9]`, stream.Next().Get("[kind,badge.unreadCount]").Raw, "subscribers hear of the end, and not of each batch")
			require.Equal(t, "PROJECTION", ana.Do(apptest.InboxQuery).Get("scan.source").Str)
		})
	}
}

func TestABlocksSweepGoesBeforeOthers(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	app.CatchUp()
	app.StopWorkers()
	app.FloodWithMentions(ana, ben, 300)
	app.Exec(`INSERT INTO sweeps (target, scope, subject_id) SELECT 'INBOXES', 'RECIPIENT', n FROM generate_series(1, 100) n`)
	ana.Block(ben)
	blocks := app.Number(`SELECT max(id) FROM river_job`)
	app.StartWorkers()
	app.CatchUp()
	require.Zero(t, app.Number(`SELECT count(*) FROM river_job WHERE kind = 'sweep_inboxes' AND attempted_at < (
		SELECT attempted_at FROM river_job WHERE id = $1)`, blocks), "none that was queued earlier began earlier")
	require.Zero(t, ana.Unread())
}

func TestWhatArrivesAfterAnUnblockOutlastsTheSweep(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	app.CatchUp()
	app.StopWorkers()
	app.FloodWithMentions(ana, ben, 300)
	ana.Block(ben)
	ana.Unblock(ben)
	app.Exec(`UPDATE river_job SET scheduled_at = now() + interval '1 day' WHERE kind = 'sweep_inboxes'`)
	app.StartWorkers()
	later := ben.Post("@ana sorry")
	app.Settle("notify")
	require.Equal(t, 1, ana.Unread(), "of 101 that are stored")
	app.RunNow("sweep_inboxes")
	app.CatchUp()
	require.Equal(t, []string{later}, apptest.Strings("target.id", ana.Inbox()...))
}

func TestMarkingAllReadCostsTheSameAtAnySize(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	post := ana.Post("mine")
	app.FloodWithMentions(ana, ben, flood)
	ben.Like(post)
	app.CatchUp()
	app.StopWorkers()

	require.Equal(t, 200, rowsChangedBy(app, ana, ana.ReadAll))
	require.Zero(t, ana.Unread())
	require.False(t, ana.Do(`{ inbox(unreadOnly: true) { pageInfo { hasNextPage } } }`).Get("pageInfo.hasNextPage").Bool())
	require.NotContains(t, apptest.Strings("edges.#.node.isRead", ana.Do(apptest.InboxQuery)), "false")

	// A like that arrives before the sweep does not join the group that counts as read.
	app.Exec(`UPDATE river_job SET scheduled_at = now() + interval '1 day' WHERE kind = 'sweep_inboxes'`)
	app.StartWorkers()
	cy.Like(post)
	app.Settle("notify")
	app.RunNow("sweep_inboxes")
	app.CatchUp()
	require.Equal(t, []string{"1", "false", "1", "true"}, apptest.Strings("[actorCount,isRead]", ana.Do(apptest.InboxQuery, V{"first": 2}).Get("edges.#.node").Array()...))
	require.Equal(t, []int{1, 1}, []int{ana.Unread(), app.Number(`SELECT unread FROM inboxes WHERE user_id = $1`, ana.Number())})
}

func TestAFloodersErasureAndSuspensionGoInBatches(t *testing.T) {
	app := apptest.Start(t)
	ana, suspended, deleted := app.SignUp("ana"), app.SignUp("suspended"), app.SignUp("deleted")
	app.FloodWithMentions(ana, suspended, 1200)
	app.FloodWithMentions(ana, deleted, 500)
	app.SignUp("friend").Follow(ana)
	app.CatchUp()
	app.Admin().Suspend(suspended, true)
	deleted.DeleteAccount()
	app.Eventually("the account is erased", func() bool { return app.Number(`SELECT count(*) FROM erasures`) == 0 })
	app.CatchUp()
	require.Equal(t, []int{1, 1}, []int{ana.Unread(), app.Number(`SELECT unread FROM inboxes WHERE user_id = $1`, ana.Number())})
	require.Equal(t, []string{"FOLLOW"}, unreadKinds(ana))
	require.Zero(t, app.Number(`SELECT count(*) FROM notification_causes WHERE actor_id = $1`, deleted.Number()))
}

func TestANotificationWhoseCauseIsGoneLeavesTheBadge(t *testing.T) {
	app := apptest.Start(t)
	admin := app.Admin()
	// Each makes some notifications for ana, and returns what makes them lapse.
	cases := map[string]func(ana, ben *apptest.Person) func(){
		"deleted": func(ana, ben *apptest.Person) func() {
			posts := ben.PostMany(30, "@"+ana.Handle)
			return func() {
				for _, post := range posts {
					ben.Delete(post)
				}
			}
		},
		"unmentioned": func(ana, ben *apptest.Person) func() {
			post := ben.Post("@" + ana.Handle)
			return func() { ben.Edit(post, V{"text": "nobody"}) }
		},
		"takendown": func(ana, ben *apptest.Person) func() {
			post := ben.Post("@" + ana.Handle)
			return func() { admin.TakeDown(post, true) }
		},
		"suspended": func(ana, ben *apptest.Person) func() {
			ben.Follow(ana)
			ben.Like(ana.Post("mine"))
			ben.Post("@" + ana.Handle)
			return func() { admin.Suspend(ben, true) }
		},
		"threadgone": func(ana, ben *apptest.Person) func() {
			root := ben.Post("root")
			ben.Reply(root, "@"+ana.Handle)
			return func() { ben.Delete(root) }
		},
		"shutout": func(ana, ben *apptest.Person) func() {
			ana.Follow(ben)
			ben.Post("@"+ana.Handle, V{"visibility": "FOLLOWERS"})
			return func() { ben.Call("removeFollower", "userId", ana.ID) }
		},
		"undone": func(ana, ben *apptest.Person) func() {
			post := ana.Post("mine")
			ben.Like(post)
			ben.Repost(post)
			ben.Follow(ana)
			return func() { ben.Unlike(post); ben.Unrepost(post); ben.Unfollow(ana) }
		},
		"accepted": func(ana, ben *apptest.Person) func() {
			ana.UpdateProfile(V{"isPrivate": true})
			ben.Follow(ana)
			return func() { ana.Accept(ben) }
		},
		"declined": func(ana, ben *apptest.Person) func() {
			ana.UpdateProfile(V{"isPrivate": true})
			ben.Follow(ana)
			return func() { ana.Set("answerFollowRequest", "userId", ben.ID, "accept", false) }
		},
		"admitted": func(ana, ben *apptest.Person) func() {
			club := ana.CreateCommunity("admitted", true)
			ben.Join(club)
			return func() { ana.Appoint(club, ben, "MEMBER") }
		},
	}
	people, lapses := map[string]*apptest.Person{}, []func(){}
	keeper := app.SignUp("keeper")
	for name, prepare := range cases {
		people[name] = app.SignUp(name + "_ana")
		keeper.Post("@" + people[name].Handle)
		lapses = append(lapses, prepare(people[name], app.SignUp(name+"_ben")))
	}
	app.CatchUp()
	app.StopWorkers()
	streams := map[string]*apptest.Stream{}
	for name, ana := range people {
		streams[name] = ana.Subscribe(nil)
		require.Greater(t, streams[name].Next().Get("badge.unreadCount").Int(), int64(1), name)
	}

	for _, lapse := range lapses {
		lapse()
	}
	for name, ana := range people {
		require.Equal(t, 1, ana.Unread(), name)
		require.Equal(t, []string{"MENTION"}, unreadKinds(ana), name)
	}
	app.StartWorkers()
	app.CatchUp()
	for name, ana := range people {
		require.Equal(t, 1, app.Number(`SELECT unread FROM inboxes WHERE user_id = $1`, ana.Number()), name)
		for unread := int64(0); unread != 1; {
			delta := streams[name].Next()
			require.Equal(t, "READ", delta.Get("kind").Str, name)
			unread = delta.Get("badge.unreadCount").Int()
		}
	}
}
