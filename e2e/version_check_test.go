package e2e

import (
	"slices"
	"strconv"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/store/docstore"
)

func TestADeletedPostStaysDeletedInEveryStore(t *testing.T) {
	app, ana := startWithAna(t)
	post := ana.Post("pomelo")
	app.CatchUp()
	require.True(t, ana.At(app.ServeWithFactsOf(ana, post)).Sees(post))
	require.Equal(t, []string{"mongo", "redis", "search"}, app.DerivedStoresHolding("pomelo"))
	published := app.History()[1]
	require.Contains(t, published.Value, "PostPublished")
	require.NotContains(t, published.Value, "pomelo", "events carry no text")

	ana.Delete(post)
	app.CatchUp()
	app.Publish(published)
	app.CatchUp()
	require.Empty(t, app.DerivedStoresHolding("pomelo"))

	// A consumer that read PostgreSQL before the deletion, and writes only now, is stopped by the tombstone.
	for _, table := range []docstore.Table{app.Stores().Mongo.Collection(docstore.Layout{Name: "post_cards"}), app.Stores().Elastic.Index(docstore.Layout{Name: "post_search"}, nil)} {
		stored, err := table.Inspect(t.Context(), []docstore.Ref{{ID: post}})
		require.NoError(t, err)
		deleted := stored[docstore.Ref{ID: post}].Version
		outcomes, err := table.Put(t.Context(), []docstore.Doc{{ID: post, Version: deleted - 1, Body: V{"text": "pomelo"}}, {ID: post, Version: deleted}})
		require.NoError(t, err)
		require.Equal(t, []docstore.Outcome{docstore.StaleIgnored, docstore.NotFoundDelete}, outcomes, table.Layout().Name)
	}
	app.CatchUp()
	require.Empty(t, app.DerivedStoresHolding("pomelo"))
}

func TestRacingFirstWritesKeepTheNewestVersion(t *testing.T) {
	app := apptest.Start(t)
	collection := app.Stores().Mongo.Collection(docstore.Layout{Name: "race"})
	ids := lo.Times(200, strconv.Itoa)
	var writers errgroup.Group
	for version := range int64(4) {
		writers.Go(func() error {
			_, err := collection.Put(t.Context(), xslices.Map(ids, func(id string) docstore.Doc { return docstore.Doc{ID: id, Version: version, Body: V{"v": version}} }))
			return err
		})
	}
	require.NoError(t, writers.Wait())
	kept, _, err := docstore.Get[struct{ V int }](t.Context(), collection, ids...)
	require.NoError(t, err)
	require.Equal(t, slices.Repeat([]struct{ V int }{{3}}, len(ids)), kept)
}
