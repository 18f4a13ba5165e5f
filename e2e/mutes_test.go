package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func TestAMutedPhraseHidesWhatASearchForItFinds(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ana.Follow(ben)
	for _, text := range []string{"CAFÉ au lait", "cafeteria", "au, lait!", "lait au", "数据库设计", "数据在收据库存里", "#Go fast", "go slow", "C# 12", "🍕 now", "ｃａｆｅ"} {
		ben.Post(text)
	}
	app.CatchUp()
	app.StopWorkers()
	all := ana.Feed()
	for phrase, count := range map[string]int{"Cafe": 2, "au lait": 2, "数据库": 1, "#go": 1, "go": 2, "c#": 1, "🍕": 1} {
		found := ana.Find(lo.Ternary(strings.Contains(phrase, " "), `"`+phrase+`"`, phrase))
		require.Len(t, found, count, phrase)
		require.Equal(t, []string{phrase}, ana.MuteWord(phrase, true))
		require.Equal(t, lo.Without(all, found...), ana.Feed(), phrase)
		require.Empty(t, ana.MuteWord(" "+strings.ToUpper(phrase), false))
	}
	ana.MuteWord("spoiler", true)
	first := ana.Do(apptest.FeedQuery).Get("pageInfo.startCursor").Str
	ben.Post("x", V{"contentWarning": "Spoiler"})
	ben.Post("x", V{"media": V{"kind": "IMAGE", "url": "https://example.com/a", "altText": "a spoiler"}})
	shown := []string{ana.Post("my own spoiler"), ben.Post("harmless")}
	require.ElementsMatch(t, append(all, shown...), ana.Feed())
	require.EqualValues(t, 1, ana.Do(`query($since: String!) { newPostCount(since: $since) }`, V{"since": first}).Int())
	require.Equal(t, "phrase", ana.Try(change(`setWordMuted(phrase: "?!", muted: true)`)).Field())
}

func TestAMuteWithdrawsNotificationsAndKeepsNewOnesOut(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	root := ana.Post("my durian")
	ben.Like(root)
	reply, edited := ben.Reply(root, "hello"), ben.Post("@ana harmless")
	ben.Post("@ana durian")
	app.CatchUp()
	stream := ana.Subscribe(nil)
	stream.Next()
	app.StopWorkers()

	ana.MuteWord("durian", true)
	require.JSONEq(t, `["REMOVED", 3]`, stream.Next().Get("[kind,badge.unreadCount]").Raw, "the like of her own post stays")
	ben.Edit(edited, V{"text": "@ana DURIAN"})
	require.Len(t, ana.Inbox(), 3, "one of them a placeholder")
	require.Equal(t, 2, ana.Unread())
	ana.MuteThread(reply, true)
	require.Empty(t, ana.Inbox())
	require.Equal(t, []string{root}, ana.List(`mutedThreads(%s`, "", `node { root { ... on Post { id } } }`, "node.root.id"))
	require.Equal(t, []string{root}, ana.Feed(), "her own post stays")

	ben.Post("@ana more durian")
	ben.Reply(root, "more")
	app.StartWorkers()
	app.CatchUp()
	ana.MuteWord("durian", false)
	ana.MuteThread(root, false)
	require.Empty(t, ana.Inbox(), "undoing a mute restores no notification")
	require.Zero(t, ana.Unread())
}

func TestAMutedWordActsAtOnceOnAnInboxThatNeedsASweep(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ben.PostMany(230, "@ana durian")
	ben.Post("@ana mango")
	app.CatchUp()
	app.StopWorkers()
	ana.MuteWord("durian", true)
	require.Len(t, ana.Inbox(), 1)
	require.Equal(t, 1, ana.Unread())
	app.StartWorkers()
	app.CatchUp()
	ana.MuteWord("durian", false)
	require.Len(t, ana.Inbox(), 1)
}

func TestANotificationWhosePostGainsAMutedWordStaysAsAPlaceholder(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ana.MuteWord("durian", true)
	post := ben.Post("@ana mango")
	app.CatchUp()
	ben.Edit(post, V{"text": "@ana durian"})
	inbox := ana.Inbox()
	require.Len(t, inbox, 1, "since no delta says that it has gone")
	require.NotContains(t, inbox[0].Raw, "durian")
	require.True(t, inbox[0].Get("isRead").Bool())
	require.Zero(t, ana.Unread())
}

func TestMutingTellsNothingOfAHiddenPost(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	post := ben.Post("@ana hello")
	app.CatchUp()
	ben.Edit(post, V{"text": "@ana code 4711", "visibility": "PRIVATE"})
	ana.MuteWord("4711", true)
	require.Len(t, ana.Inbox(), 1, "its placeholder")
}

func TestAMuteEndsAtItsDateWithoutAWorker(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	app.StopWorkers()
	ana.Follow(ben)
	_, thread := ben.Post("durian"), ben.Post("thread")
	until := time.Now().Add(time.Hour).Format(time.RFC3339)
	ana.Do(change(fmt.Sprintf(`setWordMuted(phrase: "durian", muted: true, until: %q)`, until)))
	ana.Do(change(fmt.Sprintf(`setThreadMuted(postId: %q, muted: true, until: %q)`, thread, until)))
	require.Empty(t, ana.Feed())
	// The server then holds facts that will end with no change to tell it so.
	app.Exec(`UPDATE muted_words SET ends_at = now() + interval '1 second'; UPDATE muted_threads SET ends_at = now() + interval '1 second'`)
	app.Eventually("both are back", func() bool { return len(ana.Feed()) == 2 })
	require.JSONEq(t, `{"mutedWords": [], "mutedThreads": {"edges": []}}`, ana.Try(`{ mutedWords { phrase } mutedThreads { edges { cursor } } }`).Get("data").Raw)

	app.Exec(`INSERT INTO muted_words (user_id, folded, phrase) SELECT $1, n, n FROM generate_series(1, 200) n`, ana.Number())
	require.Equal(t, "LIMIT_EXCEEDED", ana.Try(change(`setWordMuted(phrase: "one more", muted: true)`)).Code())
}
