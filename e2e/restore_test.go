package e2e

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/search"
)

const indexDelayed = `{ searchPosts(query: "anything") { indexDelayed } }`

// reconnect waits until a server has replaced its connections.
func reconnect(viewer *apptest.Person) { viewer.AwaitAnswer(apptest.FeedQuery) }

func savedPosts(viewer *apptest.Person) []string {
	return apptest.Strings("post.id", viewer.Favorites()...)
}

func TestNothingLostInARestoreIsShownAndAllConverges(t *testing.T) {
	for name, restore := range map[string]func(apptest.Backup){"into a new database": apptest.Backup.Replace, "in place": apptest.Backup.LoadInPlaceAndDisconnect} {
		t.Run(name, func(t *testing.T) {
			app, ana, ben, cy := startWithAnaBenAndCy(t)
			ben.Follow(ana)
			edited, twiceEdited, trashed := ana.Post("first"), ana.Post("original"), ana.Post("untouched")
			ben.Save(trashed)
			app.CatchUp()
			backup, other := app.BackUp("postgres"), app.Serve()

			private := ana.Post("lostword", V{"visibility": "PRIVATE"})
			ana.Edit(edited, V{"text": "lostword", "visibility": "PRIVATE"})
			ana.Edit(twiceEdited, V{"text": "lostword @ben"})
			ana.Edit(twiceEdited, V{"text": "lostword again @ben"})
			ana.UpdateProfile(V{"displayName": "lostword"})
			ben.Unsave(trashed)
			ben.Save(twiceEdited)
			ana.Delete(trashed)
			app.CatchUp()
			for _, post := range []string{private, edited, twiceEdited} {
				require.Contains(t, ana.At(other).Open(post).Raw, "lostword")
			}
			require.True(t, ana.At(app.ServeWithFactsOf(ana, twiceEdited)).Sees(twiceEdited))
			require.Equal(t, []string{"mongo", "redis", "search"}, app.DerivedStoresHolding("lostword"))
			lostCursor := ben.Do(apptest.InboxQuery).Get("deltaCursor").Str
			app.StopWorkers()

			restore(backup)
			reconnect(ben)
			reconnect(ben.At(other))
			// The same versions and revisions are reached again.
			fresh := cy.Post("keptword @ben")
			ana.Edit(edited, V{"text": "keptword"})
			ana.UpdateProfile(V{"displayName": "keptname"})
			ben.Save(fresh)
			ben.Save(edited)
			require.NotEqual(t, private, fresh)
			check := func(source string) {
				t.Helper()
				for _, ben := range []*apptest.Person{ben, ben.At(other)} {
					for _, post := range []string{private, edited, twiceEdited} {
						require.Empty(t, ben.SurfacesShowing(post, "lostword"))
					}
					require.Empty(t, ben.Find("lostword"))
					require.Empty(t, ben.FindUsers("lostword"))
					require.JSONEq(t, `["keptword", 2, "keptname"]`, ben.Open(edited).Get("[text,version,author.displayName]").Raw)
					require.Equal(t, []string{edited, fresh, trashed}, savedPosts(ben))
					require.Equal(t, []string{source, source}, apptest.Strings("scan.source", ben.Do(apptest.FavoritesQuery), ben.Do(apptest.InboxQuery)))
					app.Eventually("search says whether it is delayed", func() bool { return ben.Do(indexDelayed).Get("indexDelayed").Bool() == (source == "OWNER") })
				}
			}
			require.Empty(t, ben.Inbox())
			check("OWNER")

			app.StartWorkers()
			app.CatchUp()
			app.AwaitRepairs()
			app.CatchUp()
			check("PROJECTION")
			require.Equal(t, []string{fresh}, apptest.Strings("target.id", ben.Inbox()...))
			require.ElementsMatch(t, []string{fresh, edited}, ben.Find("keptword"))
			require.Equal(t, []string{twiceEdited, trashed}, slices.Concat(ben.Find("original"), ben.Find("untouched")))
			require.Equal(t, []string{"ana"}, ben.FindUsers("keptname"))
			require.Empty(t, app.DerivedStoresHolding("lostword"))
			app.RequireNoDrift()

			require.Equal(t, "SYNC", ben.Subscribe(lostCursor).Next().Get("kind").Str)
			require.Equal(t, "BAD_CURSOR", ben.Try(change(`markAllNotificationsRead(upTo: "`+lostCursor+`")`)).Code())
			require.Equal(t, 1, ben.Unread())
		})
	}
}

func TestARestoreUnderOpenConnectionsCostsAServerOneRetry(t *testing.T) {
	app := apptest.Start(t)
	address, err := url.Parse(app.DatabaseURLs()["postgres"])
	require.NoError(t, err)
	options := address.Query()
	options.Set("pool_max_conns", "1")
	address.RawQuery = options.Encode()
	ana := app.SignUp("ana").At(app.Serve(apptest.Option{"DATABASE_URL": address.String()}))
	post := ana.Post("quince")
	app.CatchUp()
	app.StopWorkers()
	backup := app.BackUp("postgres")
	ana.Edit(post, V{"text": "lostword"})
	require.Equal(t, "lostword", ana.Open(post).Get("text").Str)
	require.Equal(t, []string{post}, ana.Feed())

	backup.LoadInPlace()
	require.Contains(t, []string{"", apptest.Unavailable}, ana.Try(apptest.FeedQuery).Code())
	require.Equal(t, []string{post}, ana.Feed())
	require.Equal(t, "quince", ana.Open(post).Get("text").Str)
	ana.Edit(post, V{"text": "keptword"})
}

func TestARestoreUnderRunningProcessesNeedsNoOperator(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ana.Follow(ben)
	post := ana.Post("guava")
	app.CatchUp()

	// The backup has the like and its event, but not the notification.
	app.StopWorkers()
	ben.Like(post)
	app.Exec(`UPDATE outbox SET sent_at = now() WHERE sent_at IS NULL`)
	backup := app.BackUp("postgres")
	app.Publish(app.History()...)
	app.StartWorkers()
	ben.PostMany(3, "lostword @ana")
	app.CatchUp()
	_, err := app.Stores().Engine().Rebuild(t.Context(), "post_cards", 0, progress.Silent)
	require.NoError(t, err)
	stream := ana.Subscribe(nil)
	require.EqualValues(t, 4, stream.Next().Get("badge.unreadCount").Int())

	backup.Replace()
	require.Equal(t, "SYNC", stream.Next().Get("kind").Str, "a subscriber who is ahead is told to load afresh")
	reconnect(ana)
	app.Eventually("the like notifies again", func() bool { return ana.Unread() == 1 })
	app.CatchUp()
	require.Equal(t, []string{"LIKE"}, apptest.Strings("kind", ana.Inbox()...))
	app.Eventually("no store holds what was lost", func() bool { return len(app.DerivedStoresHolding("lostword")) == 0 })
	collections, err := app.Mongo().ListCollectionNames(t.Context(), bson.M{"name": bson.M{"$regex": "^post_cards"}})
	require.NoError(t, err)
	require.Equal(t, []string{"post_cards_g1"}, collections)
	app.RequireNoDrift()
}

func TestRestoringALaterBackupAfterAnEarlierOneBringsItsPostsBack(t *testing.T) {
	app, ana := startWithAna(t)
	app.CatchUp()
	earlier := app.BackUp("postgres")
	post := ana.Post("medlar")
	app.CatchUp()
	later := app.BackUp("postgres")

	earlier.Replace()
	app.CatchUp()
	require.Empty(t, app.DerivedStoresHolding("medlar"))
	later.Replace()
	app.CatchUp()
	reconnect(ana)
	require.Equal(t, []string{post}, ana.Find("medlar"))
	app.RequireNoDrift()
}

func TestACheckAfterARestartLooksOnlyAtRecentDocuments(t *testing.T) {
	app, ana := startWithAna(t)
	old, recent := ana.Post("old"), ana.Post("recent")
	app.CatchUp()
	app.StopWorkers()
	cards := app.Mongo().Collection("post_cards_g1")
	_, err := cards.UpdateMany(t.Context(), bson.M{"_id": bson.M{"$in": bson.A{old, recent}}}, bson.M{"$set": bson.M{"doc.text": "tampered"}})
	require.NoError(t, err)
	_, err = cards.UpdateByID(t.Context(), old, bson.M{"$inc": bson.M{"writtenAt": -3600_000}})
	require.NoError(t, err)

	app.Exec(`CLUSTER restore_checks USING restore_checks_pkey`) // a new file, and so a new era
	app.StartWorkers()
	app.CatchUp()
	var left []string
	require.NoError(t, cards.Distinct(t.Context(), "_id", bson.M{"doc.text": "tampered"}).Decode(&left))
	require.Equal(t, []string{old}, left)
}

func TestARestoreFromAMachineSnapshotIsNoticedToo(t *testing.T) {
	app := apptest.Start(t)
	post := app.SignUp("ana").Post("sorrel")
	app.CatchUp()
	_, err := app.Mongo().Collection("post_cards_g1").UpdateByID(t.Context(), post, bson.M{"$set": bson.M{"doc.text": "lostword"}})
	require.NoError(t, err)
	app.Eventually("the card is checked", func() bool {
		app.Exec(`UPDATE restore_checks SET through = through - interval '1 minute' WHERE name = 'post_cards_g1'`) // as after restoring a snapshot of the machine
		return len(app.DerivedStoresHolding("lostword")) == 0
	})
}

func TestAWriteThatWasHeldUpAcrossARestoreIsUndone(t *testing.T) {
	app, ana := startWithAna(t)
	post := ana.Post("rowan")
	app.CatchUp()
	backup := app.BackUp("postgres")
	app.StopWorkers()
	ana.Edit(post, V{"text": "lostword"})

	frozen := search.NewPosts(app.Stores().Stores).Projection()
	build := frozen.Build
	frozen.Build = func(ctx context.Context, ids []int64, put projections.Put) error {
		return build(ctx, ids, func(docs []docstore.Doc) error {
			backup.Replace()
			app.StartWorkers()
			app.CatchUp()
			return put(docs)
		})
	}
	require.NoError(t, projections.Refresh(t.Context(), app.Stores().Engine(), frozen, []int64{ident.Post.Parse(post)}))
	app.AwaitRepairs()
	app.CatchUp()
	reconnect(ana)
	require.Equal(t, []string{post}, ana.Find("rowan"))
}

func TestARestoreDiscardsWhatAServerRemembersOfAFeed(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ana.Follow(ben)
	app.StopWorkers()
	trashed := ben.Post("deleted, and then not")
	backup := app.BackUp("postgres")
	ben.Delete(trashed)
	kept := ben.Post("lost")
	require.Equal(t, []string{kept}, ana.Feed())

	backup.Replace()
	reconnect(ana)
	require.Equal(t, []string{trashed}, ana.Feed())
}

func TestTheBillIndexFollowsARestoredShard(t *testing.T) {
	app, shop := startWithShop(t)
	app.Record(shop.Bill("revised", V{"description": "tea"}))
	app.CatchUp()
	database := shop.Database(time.May)
	backup := app.BackUp(database)
	app.Record(shop.Bill("revised", V{"revision": 3, "description": "coffee"}), shop.Bill("lost"))
	app.CatchUp()
	require.Len(t, shop.Trades(), 2)
	app.StopWorkers()

	backup.Replace()
	list := func(filter V) string {
		reply := shop.Owner.AwaitAnswer(apptest.BillsQuery, V{"id": shop.ID, "filter": filter})
		return reply.Get("data.merchant.bills.[source,totalCount,edges.#.node.tradeId]").Raw
	}
	app.Eventually("the shard answers", func() bool { return strings.Contains(list(nil), "DATABASE") })
	require.JSONEq(t, `["DATABASE", 1, ["revised"]]`, list(nil))
	require.JSONEq(t, `["DATABASE", 1, ["revised"]]`, list(V{"text": "tea"}))
	app.Stop("search")
	app.Stop(database)
	require.JSONEq(t, `["CACHE", null, ["revised"]]`, list(nil), "the cache of recent bills has forgotten the lost one")
	app.Restore("search")
	app.Restore(database)

	app.StartWorkers()
	app.Eventually("the revision is recorded", func() bool {
		return app.Record(shop.Bill("revised", V{"revision": 2, "description": "cocoa"})).Get("0.outcome").Str != apptest.Unavailable
	})
	app.CatchUp()
	app.AwaitRepairs()
	app.CatchUp()
	require.JSONEq(t, `["SEARCH_INDEX", 1, ["revised"]]`, list(nil))
	require.JSONEq(t, `["SEARCH_INDEX", 1, ["revised"]]`, list(V{"text": "cocoa"}))
	app.RequireNoDrift()
}

func TestANewMerchantDoesNotInheritTheBillsOfOneThatWasLost(t *testing.T) {
	app := apptest.Start(t)
	mei, other := app.SignUp("mei"), app.SignUp("other")
	open := func(owner *apptest.Person) *apptest.Merchant {
		return &apptest.Merchant{ID: owner.Do(`mutation { createMerchant(input: {name: "Shop"}) { merchant { id } } }`).Get("merchant.id").Str, Owner: owner}
	}
	backup := app.BackUp("postgres")
	app.Record(open(mei).Bill("hers"))
	app.CatchUp()

	backup.Replace()
	reconnect(other)
	require.Empty(t, open(other).Trades())
}

func TestAHalfLoadedDatabaseIsAnOutage(t *testing.T) {
	app := apptest.Start(t)
	post := app.SignUp("ana").Post("hello")
	for _, database := range []string{"postgres", "bills-1"} {
		_, afterMarker, found := strings.Cut(app.BackUp(database).Contents(), "dump_is_loaded")
		require.True(t, found)
		require.NotRegexp(t, `TABLE DATA|INDEX|TRIGGER|\d CONSTRAINT`, afterMarker, "a dump loads nothing but foreign keys after the marker")
	}
	app.Exec(`ALTER TABLE restore_checks DROP CONSTRAINT dump_is_loaded`)
	app.Stop("postgres")
	app.Restore("postgres")
	const open = `query($id: ID!) { post(id: $id) { text } }`
	for range 20 { // more than the pool has connections
		require.Equal(t, apptest.Unavailable, app.Anonymous().Try(open, V{"id": post}).Code())
	}
	app.Exec(`ALTER TABLE restore_checks ADD CONSTRAINT dump_is_loaded FOREIGN KEY (name) REFERENCES restore_checks`)
	require.Equal(t, "hello", app.Anonymous().AwaitAnswer(open, V{"id": post}).Get("data.post.text").Str)
}

func TestACheckDoesNotChaseTheDocumentsThatItRewrites(t *testing.T) {
	app := apptest.Provide(t, apptest.Migrated)
	ctx, table := t.Context(), app.Stores().Mongo.Collection(docstore.Layout{Name: "lists"})
	ids := []string{"a", "b", "c", "d"}
	put := func(ids ...string) error {
		_, err := table.Put(ctx, xslices.Map(ids, func(id string) docstore.Doc { return docstore.Doc{ID: id, Body: V{}} }))
		return err
	}
	require.NoError(t, put(ids...))
	written := time.Now().UnixMilli()
	app.Eventually("the clock has moved", func() bool { return time.Now().UnixMilli() > written })
	var visited []string
	require.NoError(t, table.Walk(ctx, time.Now().Add(-time.Hour), 2, func(refs []docstore.Ref) error {
		some := xslices.Map(refs, func(ref docstore.Ref) string { return ref.ID })
		visited = append(visited, some...)
		require.LessOrEqual(t, len(visited), len(ids))
		return put(some...)
	}))
	require.Equal(t, ids, visited)
}

func TestAnEventIsSentThoughItsIDWasClaimedBeforeARestore(t *testing.T) {
	app, ana := startWithAna(t)
	app.CatchUp()
	app.Freeze("kafka")
	ana.Post("lost")
	app.Eventually("the relay has claimed the event", func() bool { return app.Number(`SELECT count(*) FROM outbox WHERE leased_until IS NOT NULL`) > 0 })
	app.Exec(`UPDATE outbox SET created_at = clock_timestamp(), leased_until = NULL,
		envelope = (envelope::jsonb || '{"payloadVersion": 99}')::json WHERE sent_at IS NULL`)
	app.Restore("kafka")
	app.Eventually("the later event arrives, and is parked for its version", func() bool { return app.Number(`SELECT count(*) FROM dead_letters`) > 0 })
}
