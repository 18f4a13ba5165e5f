package e2e

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

// Guarantee P2: memory, Redis and MongoDB all hold the old card, and none of them is served.
func TestEditsShowWhileTheWorkersAreStopped(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ana.Follow(ben)
	post := ben.Post("@ana first")
	ana.Save(post)
	ben.UpdateProfile(V{"displayName": "Oldname"})
	app.CatchUp()
	ana = ana.At(app.ServeWithFactsOf(ben, post))
	app.Eventually("Redis holds the card", func() bool {
		return slices.Equal(ana.Feed(), []string{post}) && slices.Contains(app.DerivedStoresHolding("first"), "redis")
	})

	app.StopWorkers()
	ben.Edit(post, V{"text": "@ana second"})
	ben.UpdateProfile(V{"displayName": "Newname"})
	for _, ana := range []*apptest.Person{ana, ana.At(app.Serve())} {
		require.ElementsMatch(t, []string{"post", "node", "nodes", "feed", "inbox", "favorites"}, ana.SurfacesShowing(post, "second"))
		require.Equal(t, "Newname", ana.Do(apptest.FeedQuery).Get("edges.0.node.author.displayName").Str)
		require.Empty(t, ana.FindUsers("oldname"))
	}

	app.StartWorkers()
	app.CatchUp()
	require.Equal(t, []string{post}, ana.Find("second"))
	require.Empty(t, app.DerivedStoresHolding("first"), "the cache is invalidated after the write")
}

func TestACardMatchesItsVersionUnderConcurrentEdits(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	post := ben.Post("version 1")
	ana = ana.At(app.Serve())
	const last = 60
	var editing sync.WaitGroup
	defer editing.Wait()
	editing.Go(func() {
		for version := 2; version <= last; version++ {
			ben.Edit(post, V{"text": fmt.Sprint("version ", version)})
		}
	})
	for seen := int64(0); seen < last && !t.Failed(); {
		card := ana.Open(post)
		require.GreaterOrEqual(t, card.Get("version").Int(), seen)
		seen = card.Get("version").Int()
		require.Equal(t, fmt.Sprint("version ", seen), card.Get("text").Str)
	}
}

// Guarantee P3, and P4 once Kafka returns.
func TestOwnWritesShowWhileKafkaIsDown(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	older, restored := ben.Post("older"), ana.Post("restored")
	ben.Like(restored)
	ana.Save(older)
	ana.Delete(restored)
	app.CatchUp()
	ben.Follow(ana)
	app.CatchUp()
	require.NotZero(t, ana.Unread())

	app.Stop("kafka")
	own := ana.Post("durian")
	require.Equal(t, []string{own}, ana.Feed())
	ana.Restore(restored)
	require.Equal(t, []string{own, restored}, ana.Feed())
	ana.Follow(ben)
	require.Equal(t, []string{own, restored, older}, ana.Feed())
	ana.Save(own)
	ana.Unsave(older)
	ana.ReadAll()
	check := func(source string) {
		t.Helper()
		favorites, inbox := ana.Do(apptest.FavoritesQuery), ana.Do(apptest.InboxQuery)
		require.Equal(t, []string{own}, apptest.Strings("edges.#.node.post.id", favorites))
		require.NotContains(t, apptest.Strings("edges.#.node.isRead", inbox), "false")
		require.Equal(t, []string{source, source}, apptest.Strings("scan.source", favorites, inbox))
		require.Zero(t, ana.Unread())
	}
	check("OWNER")

	app.Restore("kafka")
	app.CatchUp()
	check("PROJECTION")
	require.Equal(t, []string{own}, ben.Find("durian"))
}

func TestAnIDThatWasAbsentOpensOnceItIsCreated(t *testing.T) {
	app, ana := startWithAna(t)
	app.StopWorkers()
	anonymous := app.Anonymous().At(app.Serve())
	require.False(t, anonymous.Sees("post_1"))
	ana.PostAs(1, "here I am")
	require.True(t, anonymous.Sees("post_1"))
}

func TestReadsGoOnWithoutRedisAndMongo(t *testing.T) {
	app := apptest.Start(t, apptest.Impatient)
	ana, ben := app.SignUp("ana"), app.SignUp("ben")
	ana.Follow(ben)
	post := ben.Post("@ana guava")
	ana.Save(post)
	app.CatchUp()

	app.Freeze("redis")
	app.Freeze("mongo")
	ana = ana.At(app.Serve())
	for query, source := range map[string]string{apptest.FeedQuery: "PROJECTION", apptest.InboxQuery: "OWNER", apptest.FavoritesQuery: "OWNER"} {
		page := ana.Do(query)
		require.Contains(t, page.Raw, "guava")
		require.Equal(t, source, page.Get("scan.source").Str)
	}
	app.Restore("redis")
	app.Restore("mongo")
}
