package main

import (
	"slices"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/event"
)

// explained runs `refract explain`, wants a first broken link or none and some words, and returns the report.
func explained(deployment *apptest.App, broken, finding string, args ...string) gjson.Result {
	t := deployment.T.(*testing.T)
	t.Helper()
	got := launch(t, deployment.Environment(), append([]string{"explain"}, append(args, "--json")...)...).wait(t)
	e := gjson.Parse(got.stdout)
	require.Equal(t, broken, e.Get("firstBroken.link").Str, got.stdout+got.stderr)
	require.Contains(t, got.stdout, finding)
	require.Equal(t, broken != "", got.code == exitFailed)
	return e
}

func TestExplainNamesEachLinkThatBreaks(t *testing.T) {
	deployment := apptest.Start(t)
	ana, ben, cy := deployment.SignUp("ana"), deployment.SignUp("ben"), deployment.SignUp("cy")
	// expect also compares the verdict with the feed itself.
	expect := func(post, broken, finding string) {
		t.Helper()
		e := explained(deployment, broken, finding, slices.Concat([]string{"feed", "@Ana"}, lo.Ternary(post == "", nil, []string{"--post", post}))...)
		require.Equal(t, slices.Contains(ana.Feed(), e.Get("post").Str), e.Get("shown").Bool())
	}
	post, trashed, strangers := ben.Post("durian"), ben.Post("back from the trash"), cy.Post("of a stranger")
	ben.Delete(trashed)
	deployment.CatchUp()
	expect("", "sources", "accounts followed: 0")
	ana.Follow(ben)
	expect("", "", "in the timeline of @ben")
	expect(trashed, "published", "is TRASHED")
	expect(strangers, "reason", "@ana does not follow @cy")
	ben.Restore(trashed)
	ben.Repost(strangers)
	deployment.CatchUp()
	deployment.StopWorkers()
	expect(trashed, "", "in the timeline of @ben")
	expect(strangers, "", "has reposted it")

	fresh := ben.Post("fresh")
	expect(fresh, "sent", "waiting in the outbox")
	history := deployment.History()
	announcement := history[len(history)-1]
	deployment.Exec(`UPDATE outbox SET sent_at = now() WHERE sent_at IS NULL`)
	deployment.Publish(announcement)
	expect(fresh, "consumed", "post_cards_g1 is still behind")
	deployment.StartWorkers()
	deployment.CatchUp()
	deployment.Exec(`INSERT INTO dead_letters (fingerprint, topic, key, message, consumers, reason) VALUES ('x', 'posts', $1, $2, '{post_cards_g1}', 'bad')`,
		[]byte(fresh), []byte(announcement.Value))
	expect(fresh, "consumed", "refract deadletters replay 1")
	deployment.Exec(`DELETE FROM outbox WHERE aggregate_id = $1`, fresh)
	expect(fresh, "outbox", "no event for it")

	_, err := deployment.Mongo().Collection("post_cards_g1").DeleteOne(t.Context(), bson.M{"_id": post})
	require.NoError(t, err)
	expect(post, "projected", "refract audit --repair")
	hidden := ben.Post("for nobody", V{"visibility": "PRIVATE"})
	expect(hidden, "gate", "hidden as AUDIENCE")
	ana.Set("setThreadMuted", "postId", trashed, "muted", true)
	expect(trashed, "gate", "hidden as MUTED")
	ana.Block(cy)
	text := launch(t, deployment.Environment(), "explain", "feed", "ana", "--post", strangers).wait(t).stdout
	require.Regexp(t, `(?s)^ok +published .*BROKEN +gate +it is hidden as BLOCKED\n.*The first broken link is "gate". Nothing is faulty: a block stands .*\n$`, text)
}

func TestExplainFollowsAPostIntoSearchAndFavorites(t *testing.T) {
	deployment := apptest.Start(t)
	ana, ben := deployment.SignUp("ana"), deployment.SignUp("ben")
	post, hidden := ben.Post("durian"), ben.Post("durian for followers", V{"visibility": "FOLLOWERS"})
	search := func(post, broken, finding string) {
		t.Helper()
		e := explained(deployment, broken, finding, "search", "ana", "--post", post)
		require.Equal(t, slices.Contains(ana.Find("durian"), post), e.Get("shown").Bool())
	}
	favorites := func(broken, finding string) {
		t.Helper()
		e := explained(deployment, broken, finding, "favorites", "ana", "--post", post)
		require.Equal(t, len(ana.Favorites()) == 1, e.Get("shown").Bool())
	}
	deployment.CatchUp()
	search(post, "", "post_search_g1 has this version")
	search(hidden, "gate", "hidden as AUDIENCE")
	favorites("saved", "has not saved it")

	deployment.StopWorkers()
	ana.Call("addFavorite", "postId", post)
	search(ben.Post("a fresh durian"), "sent", "waiting in the outbox")
	favorites("sent", "favorites_g1 does not have it")
	deployment.StartWorkers()
	deployment.CatchUp()
	favorites("", "favorites_g1 has this version")
	deployment.Search("DELETE", "post_search_g1/_doc/"+post+"?refresh", "")
	search(post, "projected", "refract rebuild post_search")
}

func TestExplainFollowsAnActIntoAnInbox(t *testing.T) {
	deployment := apptest.Start(t)
	ana, ben, cy := deployment.SignUp("ana"), deployment.SignUp("ben"), deployment.SignUp("cy")
	expect := func(post, broken, finding string, flags ...string) bool {
		t.Helper()
		return explained(deployment, broken, finding, append([]string{"inbox", "ana", "--post", post}, flags...)...).Get("shown").Bool()
	}
	post := ana.Post("durian")
	require.False(t, expect(post, "cause", "nothing about it concerns @ana"))
	ana.Set("setMuted", "userId", cy.ID, "muted", true)
	ben.Repost(post)
	cy.Repost(post)
	reply, unseen := ben.Reply(post, "yes, @ana"), ben.Post("@ana", V{"visibility": "FOLLOWERS"})
	deployment.CatchUp()
	require.Len(t, ana.Inbox(), 2)
	require.True(t, expect(reply, "", "a REPLY by @ben"))
	require.True(t, expect(post, "", "PostReposted was written", "--by", "@Ben"))
	require.False(t, expect(post, "notified", "a block, a mute"))
	require.False(t, expect(unseen, "notified", "could not see the post"))

	require.False(t, expect(ben.Post("soon, @ana", V{"draft": true}), "published", "is DRAFT"))

	deployment.StopWorkers()
	mention := ben.Post("look, @ana")
	require.False(t, expect(mention, "sent", "Its event has not been handled"))
	_, err := deployment.Mongo().Collection("inbox_g1").DeleteMany(t.Context(), bson.M{"doc.kind": "REPLY"})
	require.NoError(t, err)
	expect(reply, "projected", "inbox_g1 does not have it")
}

func TestExplainFollowsABillIntoItsIndexAndWindow(t *testing.T) {
	deployment := apptest.Start(t)
	shop := deployment.SignUp("mei").OpenShop("UTC")
	expect := func(trade, broken, finding string) {
		t.Helper()
		e := explained(deployment, broken, finding, "bill", trade, "--merchant", shop.ID)
		require.Equal(t, slices.Contains(shop.Trades(), trade), e.Get("shown").Bool())
	}
	deployment.Record(shop.Bill("agreed"), shop.Bill("disputed"))
	deployment.Send(event.TradeIngest, shop.Bill("agreed"), shop.Bill("disputed", V{"gross": "0.01"}))
	deployment.CatchUp()
	deployment.CloseWindows()
	expect("agreed", "", "was MISMATCHED at")
	expect("disputed", "window", "has its open AMOUNT_MISMATCH")
	expect("unknown", "recorded", "has no bill with the trade id")
	deployment.StopWorkers()
	deployment.Record(shop.Bill("fresh", V{"tradeTime": "2026-02-02T10:00:00Z"}))
	expect("fresh", "sent", "has no window")
}
