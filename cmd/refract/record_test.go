package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/app/demo"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/event"
)

// recordRelease writes what TestWhatEachReleaseStoredStillOpens reads. A release that stores something new adds it here.
func recordRelease(t *testing.T, folder string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(folder), 0o755))
	require.NoError(t, os.Mkdir(folder, 0o755), "a release is recorded once")
	deployment := apptest.Start(t, sameSeal)
	require.NoError(t, demo.Load(t.Context(), deployment.Stores().Writers()))
	zoe, kai, rex := deployment.SignUp("zoe"), deployment.SignUp("kai"), deployment.SignUp("rex")
	zoe.Follow(kai)
	kept, erased := kai.Post("kept 数据库 #upgrade", apptest.V{"visibility": "FOLLOWERS"}), rex.Post("erased")
	kai.Edit(kept, apptest.V{"text": "edited 数据库 #upgrade"})
	kai.Repost("post_5")
	zoe.SaveTo(zoe.NewFolder("later"), kept)
	zoe.Save(erased)
	rex.DeleteAccount()
	zoe.Set("setBlocked", "userId", "user_3", "blocked", true)
	zoe.Set("setMuted", "userId", "user_4", "muted", true)
	own, shop := zoe.Post("mine"), zoe.OpenShop("America/New_York")
	deployment.Record(shop.Bill("may"), shop.Bill("june", apptest.V{"tradeTime": "2026-06-01T02:00:00Z", "currency": "KWD", "gross": "1.250"}))
	shop.Promote()
	storeSafety(deployment, zoe, kai)
	storeBooks(deployment, kai)
	var recorded recording
	recorded.Site = []string{
		`{"type": "person", "key": "7", "subject": "old|7", "handle": "old", "displayName": "Old", "attributes": {"since": 2011}}`,
		`{"type": "post", "key": "p1", "author": "7", "text": "imported", "publishedAt": "2019-03-02T10:00:00Z"}`,
	}
	recorded.importSite(t, deployment)
	deployment.CloseWindows()
	deployment.CatchUp()

	// The last events have left the outbox, and exist only in the broker.
	deployment.StopWorkers()
	kai.Like(own)
	kai.Reply(own, "@ana look")
	for _, row := range deployment.Texts(`WITH gone AS (DELETE FROM outbox WHERE sent_at IS NULL RETURNING *)
		SELECT json_build_object('Topic', topic, 'Key', aggregate_id, 'Value', envelope::text)::text FROM gone ORDER BY id`) {
		var message apptest.Message
		require.NoError(t, json.Unmarshal([]byte(row), &message))
		recorded.Messages = append(recorded.Messages, message)
	}
	for topic, record := range map[event.Topic]apptest.V{
		event.BillIngest:  shop.Bill("may", apptest.V{"revision": 2, "fee": "0.05"}),
		event.TradeIngest: shop.Bill("may", apptest.V{"gross": "2.00"}),
	} {
		value, err := json.Marshal(record)
		require.NoError(t, err)
		recorded.Messages = append(recorded.Messages, apptest.Message{Topic: topic, Key: shop.ID, Value: string(value)})
	}
	dump(t, deployment.DatabaseURLs(), folder)
	require.NoError(t, os.CopyFS(filepath.Join(folder, "files"), os.DirFS(filesOf(deployment))))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "schema.graphqls"), []byte(read("../../schema.graphqls")), 0o644))
	recorded.Pictures = map[string]string{"post_21": pictureDigest(deployment, "post_21")}

	deployment.StartWorkers()
	deployment.Publish(recorded.Messages...)
	deployment.CloseWindows()
	deployment.CatchUp()
	cursor := deployment.Caller(demo.Person).Do(`{ feed(first: 30) { pageInfo { endCursor } } }`).Get("pageInfo.endCursor").Str
	for _, question := range append(questions, [2]string{demo.Person, fmt.Sprintf(`{ feed(after: %q) { edges { node { id } } } }`, cursor)}) {
		reply := deployment.Caller(question[0]).Try(question[1])
		require.Empty(t, reply.Code(), reply.Raw)
		recorded.Answers = append(recorded.Answers, recordedAnswer{question[0], strings.Join(strings.Fields(question[1]), " "), json.RawMessage(reply.Raw)})
	}
	encoded, err := json.MarshalIndent(recorded, "", " ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "recording.json"), append(encoded, '\n'), 0o644))
}

func storeSafety(deployment *apptest.App, zoe, kai *apptest.Person) {
	club, guest, banned := kai.CreateCommunity("club", true), deployment.SignUp("guest"), deployment.SignUp("banned")
	kai.Invite(club, guest, true)
	kai.Ban(club, banned, true)
	warned := guest.Post("first words", apptest.V{"contentWarning": "Spoiler", "replyPolicy": "FOLLOWERS", "attributes": apptest.V{"rating": 5}})
	guest.Edit(warned, apptest.V{"text": "second words"})
	guest.Set("setPinned", "postId", warned, "pinned", true)
	deployment.Admin().TakeDown(banned.Post("taken down"), true)
	deployment.Admin().Do(`mutation { setScreenedTerm(phrase: "free money", action: REFUSE) { __typename } }`)
	zoe.MuteWord("#football", true)
	zoe.MuteThread("post_1", true)
	zoe.Prefer("FOLLOW", apptest.V{"push": false})
}

func storeBooks(deployment *apptest.App, owner *apptest.Person) {
	shop := owner.OpenShop("UTC")
	for _, side := range []string{"BILLS", "TRADES"} {
		shop.Import(side, owner.Upload("march.csv", "trade_id,gross,fee,currency,trade_time,provider", "m1,12.50,0.30,EUR,2026-03-04T10:00:00Z,bank"))
	}
	deployment.Eventually("March closes", func() bool {
		return owner.Try(`mutation($id: ID!) { closePeriod(merchantId: $id, from: "2026-03-01", to: "2026-03-31") { status } }`, apptest.V{"id": shop.ID}).Code() == ""
	})
	deployment.Record(shop.Bill("late", apptest.V{"tradeTime": "2026-03-05T10:00:00Z"}))
}

func dump(t *testing.T, urls map[string]string, folder string) {
	for database, url := range urls {
		file := gzip.NewWriter(create(t, dumpOf(folder, database)))
		require.NoError(t, apptest.RunPostgresTool(t.Context(), nil, file, "pg_dump", "--no-owner", "--no-privileges", url))
		require.NoError(t, file.Close())
	}
}

// questions have a caller each. None may ask for what changes with time, such as the trash or a ranking, or for ids and times that the workers assign.
var questions = [][2]string{
	{"zoe", `{ feed { edges { reason repostedBy { handle } node { id version text hashtags visibility publishedAt editedAt media { url altText } replyCount likeCount } } } }`},
	{"zoe", `{ favoriteFolders { id name favoriteCount } favorites { edges { node { id savedAt folder { name } post { __typename } } } } }`},
	{"zoe", `{ blockedUsers { edges { node { handle } } } mutedUsers { edges { node { handle } } } post(id: "post_3") { id } user(handle: "rex") { id } }`},
	{"zoe", `{ inboxBadge { unreadCount } inbox(kinds: [LIKE, REPLY]) { edges { node { kind excerpt occurredAt actors { handle } } } } }`},
	{"zoe", `{ myMerchants { edges { node { name timeZone bills { totalCount edges { node { id revision tradeTime net { amount currency } } } }
		billSummary(from: "2026-05-01", to: "2026-06-30") { rows { date count net { amount currency } } } discrepancies { edges { node { id kind status } } } } } } }`},
	{"ana", `{ searchPosts(query: "数据库", orderBy: NEWEST) { edges { node { id } } } searchUsers(query: "zo") { edges { node { id handle } } } }`},
	{"ana", `{ inboxBadge { unreadCount } history { edges { node { viewedAt } } } myPosts { edges { node { id status likeCount } } } }`},
	{"ana", `{ post(id: "post_3") { replies { edges { node { ... on Post { text author { handle followerCount } } } } } }
		community(slug: "databases") { members { edges { role node { handle } } } posts { edges { node { text } } } } }`},
	{"zoe", `{ mutedWords { phrase } mutedThreads { edges { node { root { __typename } } } } notificationPreferences { kind push }
		user(handle: "old") { attributes posts { edges { node { text publishedAt } } } } }`},
	{"guest", `{ communityInvitations { edges { node { slug } } }
		me { pinnedPost { text contentWarning replyPolicy attributes earlierVersions { edges { node { text replacedAt } } } } } }`},
	{"banned", `{ community(slug: "club") { viewerIsBanned } myPosts(filter: {statuses: [TAKEN_DOWN]}) { edges { node { text } } } myModerationActions { edges { node { id kind isInForce } } } }`},
	{"wei", `{ reports(communityId: "community_1") { edges { node { id reasons reporterCount openedAt } } } post(id: "post_21") { media { status blurhash width } } }`},
	{"kai", `{ myMerchants(first: 1) { edges { node { balances { available { amount currency } } statementImports(first: 2) { edges { node { id side status fileNames rowsWritten } } }
		period(from: "2026-03-01", to: "2026-03-31") { status closedAt totals { provider net { amount } } adjustments { count net { amount } } } } } } }`},
	{"mei", `{ merchant(id: "merchant_1") { bills(filter: {text: "龙井"}, first: 2) { totalCount edges { node { id gross { amount } } } }
		billSummary(from: "2026-04-01", to: "2026-05-31", interval: MONTH) { rows { date kind count net { amount currency } } }
		reconciliations(first: 2) { edges { node { id status billCount tradeCount } } } discrepancies(status: OPEN) { edges { node { id detectedAt } } } } }`},
}
