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
	deployment.CloseWindows()
	deployment.CatchUp()

	// The last events have left the outbox, and exist only in the broker.
	deployment.StopWorkers()
	kai.Like(own)
	kai.Reply(own, "@ana look")
	var recorded recording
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
	{"mei", `{ merchant(id: "merchant_1") { bills(filter: {text: "龙井"}, first: 2) { totalCount edges { node { id gross { amount } } } }
		billSummary(from: "2026-04-01", to: "2026-05-31", interval: MONTH) { rows { date kind count net { amount currency } } }
		reconciliations(first: 2) { edges { node { id status billCount tradeCount } } } discrepancies(status: OPEN) { edges { node { id detectedAt } } } } }`},
}
