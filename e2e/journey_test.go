package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func TestAPostReachesEveryScreen(t *testing.T) {
	app := apptest.Start(t)
	mei, omar := app.SignUp("mei"), app.SignUp("omar")
	omar.Follow(mei)
	post := mei.Post("@omar moving to lisbon 数据库设计")
	omar.Save(post)
	app.CatchUp()
	omar.AwaitPool()

	require.ElementsMatch(t, everySurface, omar.SurfacesShowing(post, "lisbon"))
	require.Equal(t, []string{post}, app.Anonymous().Find("数据库"))
	for _, query := range []string{apptest.FeedQuery, apptest.InboxQuery, apptest.FavoritesQuery} {
		require.Equal(t, "PROJECTION", omar.Do(query).Get("scan.source").Str)
	}
	require.Equal(t, []string{"mongo", "search"}, slices.DeleteFunc(app.DerivedStoresHolding("lisbon"), func(store string) bool { return store == "redis" }))
}

var everySurface = []string{"post", "node", "nodes", "feed", "search", "inbox", "favorites"}
